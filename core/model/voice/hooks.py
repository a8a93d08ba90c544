"""Adds a voice to the outputs of a torch model's top layers.

Shapes: L voiced layers, B rows, D width.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from core.model.backbones.protocol import RowGroup


@contextmanager
def voiced(layers: Sequence[nn.Module], voice: Tensor | None) -> Iterator[None]:
    """`voice` is [L, D] for all rows, or [L, B, 1, D] for each its own."""
    with ExitStack() as hooks:
        if voice is not None:
            for layer, vector in zip(layers[-len(voice) :], voice, strict=True):
                hooks.enter_context(layer.register_forward_hook(partial(_add, vector)))
        yield


def _add(vector: Tensor, _layer: nn.Module, _inputs: Any, output: Any) -> Any:
    if isinstance(output, tuple):
        return (output[0] + vector.to(output[0].dtype), *output[1:])
    return output + vector.to(output.dtype)


def per_row(drafts: Sequence[RowGroup]) -> Tensor | None:
    """[L, B, D]. Drafts that share a backbone all have a voice, or else none has."""
    voices = [draft.voice.detach() for draft in drafts if draft.voice is not None for _ in range(draft.rows)]
    return torch.stack(voices, dim=1) if voices else None
