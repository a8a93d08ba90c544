"""Predicts how people would rate each candidate, by a score that is linear in its features and in its vector.

The likeliest candidate is mostly the shortest, such as "What?", so a direct reply is chosen by this score instead.
`python -m benchmarks.character.choices --fit` makes the weights, and a persona's teachers shift them by their picks.

Shapes: K candidates, F features, D dimensions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from core.domain.lessons import Lesson
from core.model.backbones.protocol import Prompt
from core.model.choosing.features import WRITING, features, writing_features
from core.model.memory import Memory
from core.model.memory.encoder import Encoder
from core.model.prompts.composing import usual_words

WEIGHTS = Path(__file__).with_suffix(".safetensors")
CURT_SHARE = 0.5  # A reply with less than this share of the persona's usual length is chosen only if all are so short.
RECENT_PICKS = 40
PICKED_RATING = 2.0  # the points by which a picked reply counts as better than those that were passed over
PICK_PENALTY = 5.0  # on the squared weights, so that a few picks change little


@cache
def _stored() -> dict[str, Tensor]:
    return load_file(WEIGHTS)


@dataclass(frozen=True, slots=True)
class Chooser:
    """Chooses for one persona."""

    memory: Memory
    encoder: Encoder

    def best(self, replies: Sequence[str], vectors: Tensor, prompt: Prompt) -> int:
        """Return the index of the best of some replies, which come with the likeliest first and with vectors [K, D]."""
        stored, rows = _stored(), features(replies, vectors, prompt, self.encoder)
        scores = rows @ stored["features"]
        if self.encoder.has_fingerprint(stored["fingerprint"]):
            scores += vectors.float() @ stored["vector"]
        if picks := list(islice((each for each in self.memory.latest() if len(each.candidates) > 1), RECENT_PICKS)):
            scores += rows[:, : len(WRITING)] @ _teachers_taste(picks)
        least_words = CURT_SHARE * usual_words(prompt)
        is_curt = torch.tensor([len(each.split()) < least_words for each in replies])
        return int(scores.masked_fill(is_curt & ~is_curt.all(), -math.inf).argmax())


def _teachers_taste(picks: Sequence[Lesson]) -> Tensor:
    """Return the weights for WRITING that explain which reply the teachers picked, or typed instead.

    People pick the first candidate more often whatever it says. That gets a weight of its own, which is not returned.
    """
    offers, ratings = [], []
    for pick in picks:
        replies = dict.fromkeys((*pick.candidates, pick.reply))
        offers.append(torch.tensor([[*writing_features(each), each == pick.candidates[0]] for each in replies]))
        ratings.append(torch.tensor([PICKED_RATING * (each == pick.reply) for each in replies]))
    return fit_ratings(offers, ratings, PICK_PENALTY)[:-1]


def fit_ratings(offers: Sequence[Tensor], ratings: Sequence[Tensor], penalty: float) -> Tensor:
    """Return the ridge weights [F] that predict, from each offer's rows [K, F], how its ratings [K] differ."""
    rows, targets = (torch.cat([each - each.mean(0) for each in group]) for group in (offers, ratings))
    weights: Tensor = torch.linalg.solve(rows.T @ rows + penalty * torch.eye(rows.shape[1]), rows.T @ targets)
    return weights
