"""Weighs the replies of a message's nearest lessons, by kernel ridge regression from messages to replies.

A reply's wordings add up, but a repeated one counts little more than once, and what all lessons share counts for
nothing. Shapes: M neighbours, R replies, D dimensions.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from core.domain.lessons import Lesson
from core.domain.text import normalized

RIDGE = 0.1
SAME_CASE = 0.7  # the cosine from which a lesson that passed over a reply speaks for this message too
NEARNESS_WEIGHT, WORDINGS_WEIGHT = 0.41, 0.165


@dataclass(frozen=True, slots=True)
class Claim:
    """What speaks for one reply."""

    lessons: list[Lesson]  # those that teach it, the nearest first
    cosine: float  # to the first of them
    nearness: float  # that, or the cosine to their centre if it is higher
    score: float  # mostly the regression's, which is about 1 at its own wordings and 0 at another reply's

    @property
    def confidence(self) -> float:
        """Many wordings raise the score of any message on their topic, right or wrong, so more is asked of them."""
        return self.score - WORDINGS_WEIGHT * math.log(len(self.lessons))


def weigh(vector: Tensor, lessons: Sequence[Lesson], neighbours: Tensor) -> list[Claim]:
    """The highest score first. The lessons and their vectors [M, D] come with the nearest first.

    A reply has no claim if it was passed over for a message that is nearer to this one than its own wordings are.
    """
    cosines = neighbours @ vector  # [M]
    gram = _kernel((neighbours @ neighbours.T).fill_diagonal_(1)) + RIDGE * torch.eye(len(lessons))  # [M, M]
    weights = torch.linalg.solve(gram, _kernel(cosines))  # [M]

    rows_of: dict[str, list[int]] = defaultdict(list)
    passed_over = set[str]()
    for row, (lesson, cosine) in enumerate(zip(lessons, cosines.tolist(), strict=True)):
        if (reply := normalized(lesson.reply)) in rows_of or reply not in passed_over:
            rows_of[reply].append(row)
        if cosine >= SAME_CASE:
            passed_over.update(map(normalized, lesson.candidates))
    taught = torch.zeros(len(rows_of), len(lessons))  # [R, M]
    for index, rows in enumerate(rows_of.values()):
        taught[index, rows] = 1

    closest = cosines[[rows[0] for rows in rows_of.values()]]  # [R]
    nearness = torch.maximum(closest, normalize(taught @ neighbours) @ vector)  # [R]
    figures = torch.stack([closest, nearness, taught @ weights + NEARNESS_WEIGHT * nearness], dim=1).tolist()
    claims = [
        Claim([lessons[row] for row in rows], *each) for rows, each in zip(rows_of.values(), figures, strict=True)
    ]
    return sorted(claims, key=lambda claim: -claim.score)


def _kernel(cosine: Tensor) -> Tensor:
    return torch.exp(cosine - 1)
