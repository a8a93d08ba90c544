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
OPENING_WORDS = 2  # the number of first words that get a vector of their own


@dataclass(frozen=True, slots=True)
class Probe:
    """A linear classifier that says which kind of feedback a text is, if any."""

    encoder: Encoder
    weight: Tensor  # [D, K]
    bias: Tensor  # [K]
    threshold: Tensor  # a kind is accepted above this probability

    @classmethod
    def load(cls, encoder: Encoder) -> "Probe | None":
        """Load the stored weights, or return None if they were fitted for another encoder."""
        stored = load_file(WEIGHTS)
        return cls(encoder, **stored) if encoder.has_fingerprint(stored.pop("witness")) else None

    def __call__(self, texts: Sequence[str]) -> list[FeedbackKind | None]:
        """Return each text's kind of feedback, or None where no kind passes the threshold."""
        probability, kind = self.predict(embed(self.encoder, texts))
        return [KINDS[each] for each in kind.where(probability > self.threshold, 0).tolist()]

    def predict(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """For vectors [N, D], return the probability [N] of the likeliest kind of feedback, and its index in KINDS."""
        probability, kind = (vectors @ self.weight + self.bias).softmax(1)[:, 1:].max(1)
        return probability, kind + 1


def embed(encoder: Encoder, texts: Sequence[str]) -> Tensor:
    """Return the probe's input [N, D]: the vector of each text, followed by the vector of its first words.

    The first words are added because an opening such as "actually" counts for little in a whole sentence's vector.
    Capitals and final stops are removed, because they mostly tell written dialogue from chat.
    """
    plain = [text.lower().rstrip(" .") or text for text in texts]
    openings = [" ".join(text.split()[:OPENING_WORDS]) for text in plain]
    return torch.cat(encoder(plain + openings).float().chunk(2), dim=1)
