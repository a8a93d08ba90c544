"""Chooses where the model runs, in which number format, and on how many threads."""

import logging
from functools import cache

import torch
from joblib import cpu_count

from core.errors import TuteeError

log = logging.getLogger(__name__)


def choose_device(wanted: str) -> torch.device:
    """Return the device that TUTEE_DEVICE names, or for "auto" an NVIDIA card that works, and otherwise the CPU.

    An Apple GPU has to be named. It holds a model in 32 bits, which takes five times the memory of the CPU's kernels.
    """
    cards = torch.cuda.device_count()
    device = torch.device(("cuda" if cards else "cpu") if wanted == "auto" else wanted)
    if (device.type == "cuda" and (device.index or 0) >= cards) or (
        device.type == "mps" and not torch.backends.mps.is_available()
    ):
        raise TuteeError(f"torch finds no {wanted} device on this machine: set TUTEE_DEVICE to auto or cpu.")
    if device.type == "cuda" and (fault := _fault_of(device)):
        if wanted != "auto":
            raise TuteeError(f"torch cannot use {wanted} ({fault}): update the driver, or set TUTEE_DEVICE to cpu.")
        log.warning("torch cannot use the graphics card (%s), so the model runs on the CPU.", fault)
        return torch.device("cpu")
    return device


def _fault_of(card: torch.device) -> str | None:
    """Compute something on a card, and return why that failed. torch also counts cards that are too old for it."""
    try:
        ones = torch.ones(8, 8, device=card)
        (ones @ ones).sum().item()
    except Exception as error:  # torch raises several kinds, and not all of them are a RuntimeError
        return str(error).strip().partition("\n")[0][:200] or type(error).__name__
    return None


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
    """Say whether `core.model.kernels` is meant for this device."""
    return device.type == "cpu"


@cache
def usable_cores() -> int:
    """Return torch's own default number of threads, or fewer if a container's CPU quota allows no more."""
    return int(min(torch.get_num_threads(), cpu_count()))
