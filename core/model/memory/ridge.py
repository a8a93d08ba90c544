"""Scores the replies of a message's nearest lessons, by kernel ridge regression from messages to replies.

Different wordings of a reply add to its score, but a repeated wording counts little more than once, and what all
lessons share counts for nothing.

Shapes: M neighbours, R replies, D dimensions.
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
from core.model.memory.log import AnswerKey, answer_key

RIDGE = 0.1
PASSED_OVER_COSINE = 0.7  # from this cosine on, a reply that a lesson passed over is wrong for this message too
NEARNESS_WEIGHT, WORDINGS_WEIGHT = 0.41, 0.165


@dataclass(frozen=True, slots=True)
class ScoredReply:
    """A taught reply, with the measures of how well it fits a message."""

    lessons: list[Lesson]  # the lessons that teach the reply, with the nearest first
    cosine: float  # the message's cosine to the nearest of those lessons
    nearness: float  # the higher of `cosine` and the cosine to the mean of those lessons
    score: float  # mostly the regression's value, which is about 1 at the reply's wordings and 0 at others

    @property
    def confidence(self) -> float:
        """The score, less an amount that grows with the number of wordings.

        Many wordings raise the score of any message on their topic, whether or not the reply is right for it.
        """
        return self.score - WORDINGS_WEIGHT * math.log(len(self.lessons))


def score_replies(vector: Tensor, lessons: Sequence[Lesson], neighbours: Tensor) -> list[ScoredReply]:
    """Score each reply of the nearest lessons against a message's vector, and return them with the best first.

    The lessons and their vectors [M, D] must come with the nearest first. A reply is left out if a teacher passed it
    over for a message that is nearer to this one than the reply's own wordings are.
    """
    cosines = neighbours @ vector  # [M]
    gram = _kernel((neighbours @ neighbours.T).fill_diagonal_(1)) + RIDGE * torch.eye(len(lessons))  # [M, M]
    weights = torch.linalg.solve(gram, _kernel(cosines))  # [M]

    rows_of: dict[AnswerKey, list[int]] = defaultdict(list)
    passed_over = set[str]()
    for row, (lesson, cosine) in enumerate(zip(lessons, cosines.tolist(), strict=True)):
        reply = normalized(lesson.reply)
        if answer_key(lesson) in rows_of or reply not in passed_over:
            rows_of[answer_key(lesson)].append(row)
        if cosine >= PASSED_OVER_COSINE:
            passed_over.update(set(map(normalized, lesson.candidates)) - {reply})
    taught = torch.zeros(len(rows_of), len(lessons))  # [R, M]
    for index, rows in enumerate(rows_of.values()):
        taught[index, rows] = 1

    closest = cosines[[rows[0] for rows in rows_of.values()]]  # [R]
    nearness = torch.maximum(closest, normalize(taught @ neighbours) @ vector)  # [R]
    figures = torch.stack([closest, nearness, taught @ weights + NEARNESS_WEIGHT * nearness], dim=1).tolist()
    replies = [
        ScoredReply([lessons[row] for row in rows], *each) for rows, each in zip(rows_of.values(), figures, strict=True)
    ]
    return sorted(replies, key=lambda scored: -scored.score)


def _kernel(cosine: Tensor) -> Tensor:
    return torch.exp(cosine - 1)
