"""Adds a voice to the outputs of a torch model's top layers.

Shapes: L voiced layers, B rows, D width, T tokens, V vocabulary.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from core.model.backbones.protocol import Prompt, RowGroup, TrainableBackbone


@contextmanager
def voiced(layers: Sequence[nn.Module], voice: Tensor | None) -> Iterator[None]:
    """Add a voice to the outputs of the top layers while the context is open.

    `voice` is [L, D] if all rows share it, or [L, B, 1, D] if each row has its own. A layer is hooked only once, and
    from then on reads its vector as an input.
    """
    vectors = [] if voice is None else list(zip(layers[-len(voice) :], voice, strict=True))
    for layer, vector in vectors:
        if "voice" not in vars(layer):
            layer.register_forward_hook(_add_voice)
        vars(layer)["voice"] = vector
    try:
        yield
    finally:
        for layer, _ in vectors:
            vars(layer)["voice"] = None


def reply_logits(
    backbone: TrainableBackbone, prompt: Prompt, reply: str, voice: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Return the logits [T, V] that predict each token of a reply under a voice, and those tokens [T]."""
    continuation = backbone.prefill(prompt)
    tokens = torch.tensor([continuation.start, *backbone.encode(reply)], device=backbone.ends.device)  # [1 + T]
    with voiced(backbone.layers, voice):
        return continuation.feed(tokens[None, :-1])[0].float(), tokens[1:]


def current_voice(layers: Sequence[nn.Module]) -> Tensor | None:
    """Return the voice that `voiced` has set, for a backbone that computes without calling its layers' modules."""
    vectors = [vector for layer in layers if (vector := vars(layer).get("voice")) is not None]
    return torch.stack(vectors) if vectors else None


def _add_voice(layer: nn.Module, _inputs: Any, output: Any) -> Any:
    """Add a layer's vector, if it has one now, to its output, or to its first output if it returns several."""
    if (vector := vars(layer)["voice"]) is None:
        return output
    if isinstance(output, tuple):
        return (output[0] + vector.to(output[0].dtype), *output[1:])
    return output + vector.to(output.dtype)


def voices_per_row(groups: Sequence[RowGroup]) -> Tensor | None:
    """Stack the voice of every row as [L, B, D], or return None if the groups have no voice.

    Of the groups that share a backbone, either all have a voice or none has.
    """
    voices = [group.voice.detach() for group in groups if group.voice is not None for _ in range(group.rows)]
    return torch.stack(voices, dim=1) if voices else None
