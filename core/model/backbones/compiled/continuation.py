"""Feeds given tokens to the compiled Llama, so that torch can take a gradient of their logits by the voice.

Shapes: B rows, T tokens, L layers that the voice adds to, D width, V vocabulary.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from core.model.backbones.compiled.backward import voice_gradient
from core.model.backbones.compiled.llama import Llama
from core.model.backbones.prompt_cache import Parts
from core.model.voice.hooks import current_voice


@dataclass(slots=True)
class CompiledContinuation:
    """The keys and values of each row. No gradient passes from one call of `feed` back to an earlier one."""

    llama: Llama
    layers: Sequence[nn.Module]  # which tell the voice that `voiced` has set
    rows: list[Parts]
    start: int

    def fork(self, rows: int) -> "CompiledContinuation":
        return replace(self, rows=[list(self.rows[0]) for _ in range(rows)])

    def feed(self, tokens: Tensor) -> Tensor:
        voice, rows = current_voice(self.layers), zip(self.rows, tokens.tolist(), strict=True)
        logits = [_Logits.apply(voice, self.llama, parts, own) for parts, own in rows]  # type: ignore[no-untyped-call]
        return torch.stack(logits)  # [B, T, V]


class _Logits(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, voice: Tensor | None, llama: Llama, parts: Parts, tokens: list[int]) -> Tensor:
        """Return the logits [T, V] after each of the tokens, and append their keys and values to the parts."""
        context.llama, context.parts, context.traces = llama, parts, []  # The traces hold only the parts' addresses.
        vectors = None if voice is None else voice.detach()[:, None].expand(-1, len(tokens), -1).numpy()  # [L, T, D]
        part, context.output = llama.read(
            parts, tokens, vectors, context.traces if context.needs_input_grad[0] else None
        )
        parts.append(part)
        return llama.logits(context.output)

    @staticmethod
    def backward(context: Any, by_logits: Tensor) -> tuple[Tensor, None, None, None]:
        gradient = voice_gradient(context.llama, context.traces, context.output, by_logits.contiguous().numpy())
        return torch.from_numpy(gradient), None, None, None
