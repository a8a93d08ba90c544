"""Chooses where the model runs, and in which number format."""

import platform

import torch

from core.errors import TuteeError


def choose_device(wanted: str) -> torch.device:
    """Return the device that TUTEE_DEVICE names, or the best one for "auto". Raise an error if it is absent."""
    cards, mps = torch.cuda.device_count(), torch.backends.mps.is_available()
    if wanted == "auto":
        return torch.device("cuda" if cards else "mps" if mps else "cpu")
    device = torch.device(wanted)
    if (device.type == "cuda" and (device.index or 0) >= cards) or (device.type == "mps" and not mps):
        raise TuteeError(f"torch finds no {wanted} device on this machine: set TUTEE_DEVICE to auto or cpu.")
    return device


def fast_dtype(device: torch.device) -> torch.dtype:
    """Return bf16 if the hardware computes in it, and otherwise fp32.

    Emulated bf16 is twice as slow as fp32, and fp16 would round small gradients to zero.
    """
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def can_compile(device: torch.device) -> bool:
    """Say whether `core.model.kernels` can be imported for this device. numba is installed on x86 only."""
    return device.type == "cpu" and platform.machine() == "x86_64"
