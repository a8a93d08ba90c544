"""Finds out whether a worker's model still works, and how slow it is."""

import time

import torch

from core.model.backbones.protocol import Prompt
from core.model.protocols import GenerationRequest
from core.model.shared_models import Models

TRIAL_TOKENS = 4


class BrokenDevice(Exception):
    """The model fails even on a trivial prompt, so only a new process can help."""


def time_trial_offer(models: Models) -> float:
    """Generate the start of a reply to a trivial prompt, and return an estimate of the seconds for a whole offer."""
    if models.server:  # The worker never waits for a server, and a new process would not repair one.
        return 0.0
    started = time.monotonic()
    list(models.generator.generate([GenerationRequest(Prompt("Hello"), count=1)], TRIAL_TOKENS))
    return (time.monotonic() - started) * models.settings.max_tokens / TRIAL_TOKENS


def check_device(models: Models) -> None:
    """Raise `BrokenDevice` if a trial offer fails, unless it fails for lack of memory, which may pass."""
    try:
        time_trial_offer(models)
    except Exception as error:
        if not is_out_of_memory(error):
            raise BrokenDevice from error


def is_out_of_memory(error: Exception) -> bool:
    """Say whether an error comes from a lack of memory. On a CPU or an Apple GPU, torch has no class for that."""
    has_wording = isinstance(error, RuntimeError) and any(
        words in str(error) for words in ("out of memory", "can't allocate memory")
    )
    return has_wording or isinstance(error, MemoryError | torch.OutOfMemoryError)
