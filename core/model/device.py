"""Chooses where the model runs, and in which number format."""

import platform

import torch

from core.errors import TuteeError


def choose_device(wanted: str) -> torch.device:
    cards, mps = torch.cuda.device_count(), torch.backends.mps.is_available()
    if wanted == "auto":
        return torch.device("cuda" if cards else "mps" if mps else "cpu")
    device = torch.device(wanted)
    if (device.type == "cuda" and (device.index or 0) >= cards) or (device.type == "mps" and not mps):
        raise TuteeError(f"torch finds no {wanted} device on this machine: set TUTEE_DEVICE to auto or cpu.")
    return device


def fast_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware computes in it. Emulated, it is twice as slow as fp32; fp16 would lose gradients."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def can_compile(device: torch.device) -> bool:
    """Whether numba is installed, and `core.model.kernels` worth importing."""
    return device.type == "cpu" and platform.machine() == "x86_64"
