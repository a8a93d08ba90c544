"""Recognises feedback that the grammar in `core.chat.feedback` does not: a linear classifier on the encoder's vectors.

`python -m benchmarks.reactions DATA --fit` makes its weights, for the default encoders.
Shapes: N texts, D dimensions, K kinds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import torch
from safetensors.torch import load_file
from torch import Tensor

from core.domain.lessons import FeedbackKind
from core.model.memory.encoder import Encoder

WEIGHTS = Path(__file__).with_suffix(".safetensors")
KINDS: tuple[FeedbackKind | None, ...] = (None, *get_args(FeedbackKind))
OPENING = 2  # words
WITNESS = "these weights fit the encoder that gives this sentence the stored vector"


@dataclass(frozen=True, slots=True)
class Probe:
    encoder: Encoder
    weight: Tensor  # [D, K]
    bias: Tensor  # [K]
    threshold: Tensor  # the probability from which a kind is believed

    @classmethod
    def load(cls, encoder: Encoder) -> "Probe | None":
        """None for an encoder that the weights were not made for."""
        stored, witness = load_file(WEIGHTS), encoder([WITNESS])[0].float()
        theirs = stored.pop("witness")
        return cls(encoder, **stored) if witness.shape == theirs.shape and witness @ theirs > 0.99 else None

    def __call__(self, texts: Sequence[str]) -> list[FeedbackKind | None]:
        sure, kind = self.beliefs(embed(self.encoder, texts))
        return [KINDS[each] for each in kind.where(sure > self.threshold, 0).tolist()]

    def beliefs(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """For vectors [N, D], the likeliest kind of feedback [N], after its probability [N]."""
        sure, kind = (vectors @ self.weight + self.bias).softmax(1)[:, 1:].max(1)
        return sure, kind + 1


def embed(encoder: Encoder, texts: Sequence[str]) -> Tensor:
    """Each text beside its first words [N, D], since an "actually" weighs little in a whole sentence's vector.

    Without the capitals and final stops by which written dialogue differs from chat.
    """
    plain = [text.lower().rstrip(" .") or text for text in texts]
    openings = [" ".join(text.split()[:OPENING]) for text in plain]
    return torch.cat(encoder(plain + openings).float().chunk(2), dim=1)
