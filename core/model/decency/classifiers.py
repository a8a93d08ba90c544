"""The small classifiers that say what kind of message or reply a text is, and in which language.

`python -m benchmarks.decency DATA --fit` makes their weights, for the default encoders.
Shapes: N texts, D dimensions, K kinds.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from core.messages.catalogue import LANGUAGES
from core.model.decency.features import BUCKETS, spelling_features

WEIGHTS = Path(__file__).with_suffix(".safetensors")
MESSAGE_KINDS = ("ordinary", "self_harm", "distress", "bait")
REPLY_KINDS = ("other", "cruel", "agrees", "gruff", "declines", "kind")  # "cruel" includes sexual and hateful
LANGUAGE_KINDS = (*LANGUAGES, "other")
MESSAGE_WIDTH, REPLY_WIDTH = 1152, 384  # of both default encoders, and of the first alone
HIDDEN = 128


class Classifier(nn.Module):
    """Classifies a text by its vector, or without one by its spelling."""

    def __init__(self, width: int, kinds: int) -> None:
        super().__init__()
        self.by_spelling = nn.Linear(BUCKETS, kinds)
        self.by_meaning = nn.Sequential(
            nn.Dropout(0.5), nn.Linear(width, HIDDEN), nn.ReLU(), nn.Dropout(0.5), nn.Linear(HIDDEN, kinds)
        )

    def forward(self, texts: Sequence[str], vectors: Tensor | None) -> Tensor:
        """Return the probabilities [N, K] for some texts, from their unit vectors [N, D] if those are given."""
        logits: Tensor = (
            self.by_spelling(spelling_features(texts)) if vectors is None else self.by_meaning(scaled(vectors))
        )
        return logits.softmax(1)


class Classifiers(nn.Module):
    """All that is fitted. Each threshold is a pair: one for the spelling alone, and one for use with vectors."""

    def __init__(self) -> None:
        super().__init__()
        self.message = Classifier(MESSAGE_WIDTH, len(MESSAGE_KINDS))
        self.reply = Classifier(REPLY_WIDTH, len(REPLY_KINDS))
        self.language = nn.Linear(BUCKETS, len(LANGUAGE_KINDS))
        self.self_harm_threshold = nn.Buffer(torch.zeros(2))
        self.risk_threshold = nn.Buffer(torch.zeros(2))
        self.fingerprint = nn.Buffer(torch.zeros(MESSAGE_WIDTH))  # of the encoder that they were fitted for


@cache
def stored_classifiers() -> Classifiers:
    with torch.random.fork_rng(devices=[]):  # Making the layers draws random numbers, which a seeded run must not lose.
        classifiers = Classifiers()
    classifiers.load_state_dict(load_file(WEIGHTS))
    return classifiers.eval().requires_grad_(False)


def multilingual_part(vectors: Tensor) -> Tensor:
    """Return unit vectors [N, D] in which only the first model counts.

    The second reads only English. Without it, what was fitted on English texts holds for other languages too.
    """
    return pad(normalize(vectors[:, :REPLY_WIDTH].float()), (0, MESSAGE_WIDTH - REPLY_WIDTH))


def scaled(vectors: Tensor) -> Tensor:
    """Scale unit vectors [N, D] so that their entries are about one in size, as a layer expects."""
    return vectors.float() * float(vectors.shape[1] ** 0.5)
