"""Finds the taught replies that fit a message. This is what makes one lesson stick at once.

Shapes: N lessons, M neighbours, D dimensions.
"""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from core.lessons import Lesson, Turn, gist

NEIGHBOURS = 64
SHARPNESS, RIDGE = 2.0, 0.3
SURE = 0.58  # a reply's score from which it goes first; docs/architecture.md says how these two were chosen
PLAUSIBLE = 0.5  # the similarity of its nearest lesson from which a reply is offered at all
MAX_TAUGHT = 2
EXAMPLES = 3
NEGATION = re.compile(r"\b(?:not|no|never|cannot|dont|doesnt|didnt|isnt|cant|wont)\b|n't\b")


@dataclass(frozen=True, slots=True)
class Match:
    reply: str
    sure: bool


class Memory:
    """A persona's lessons in log order, each with its message's vector."""

    def __init__(self, width: int) -> None:
        self.lessons: list[Lesson] = []
        self._vectors = torch.empty(0, width)  # [N, D], with room to grow
        self._replaced_by = torch.empty(0, dtype=torch.float64)  # [N], the lesson that took each one's place
        self._standing: dict[str, dict[str, int]] = {}  # gist -> teacher -> index of their latest lesson

    def add(self, lessons: Sequence[Lesson], vectors: Tensor) -> None:
        first, end = len(self.lessons), len(self.lessons) + len(lessons)
        if end > len(self._vectors):
            self._vectors = torch.cat([self._vectors[:first], torch.empty(2 * end - first, vectors.shape[1])])
            self._replaced_by = torch.cat([self._replaced_by[:first], torch.full((2 * end - first,), math.inf)])
        self._vectors[first:end] = vectors
        self.lessons += lessons
        for index, lesson in enumerate(lessons, first):
            by_teacher = self._standing.setdefault(gist(lesson.message), {})
            if lesson.teacher in by_teacher:
                self._replaced_by[by_teacher[lesson.teacher]] = lesson.number
            by_teacher[lesson.teacher] = index

    def recall(self, message: str, vector: Tensor) -> list[Match]:
        """The taught replies worth offering, the best first. Only the first can be sure."""
        same = sorted(self._standing.get(gist(message), {}).values(), reverse=True)
        ranked = [Match(self.lessons[index].reply, sure=True) for index in same] + self._similar(message, vector)
        distinct: dict[str, Match] = {}
        for match in ranked:
            distinct.setdefault(gist(match.reply), Match(match.reply, match.sure and not distinct))
        return list(distinct.values())[:MAX_TAUGHT]

    def examples(self, message: str, vector: Tensor, before: float = math.inf) -> tuple[Turn, ...]:
        """Lessons to show the backbone, the nearest last, from the log as it stood before some lesson."""
        turns: dict[str, Turn] = {}
        for index in self._nearest(vector, before)[0].tolist():
            lesson = self.lessons[index]
            if gist(lesson.message) != gist(message):  # that reply is offered anyway, and would only be copied
                turns.setdefault(gist(lesson.reply), Turn(lesson.message, lesson.reply))
            if len(turns) == EXAMPLES:
                break
        return tuple(reversed(turns.values()))

    def vector_of(self, lesson: Lesson) -> Tensor:
        return self._vectors[self.count_before(lesson.number)]

    def count_before(self, number: float) -> int:
        return bisect_left(self.lessons, number, key=lambda lesson: lesson.number)

    def _nearest(self, vector: Tensor, before: float = math.inf) -> tuple[Tensor, Tensor]:
        count = self.count_before(before)
        standing = self._replaced_by[:count] >= before  # [N]
        similarity = (self._vectors[:count] @ vector.float()).masked_fill(~standing, -math.inf)  # [N]
        nearest = similarity.topk(min(NEIGHBOURS, int(standing.sum())))
        return nearest.indices, nearest.values  # [M], [M]

    def _similar(self, message: str, vector: Tensor) -> list[Match]:
        """Kernel ridge regression from messages to replies, among the nearest lessons: wordings add up."""
        indices, similarity = self._nearest(vector)
        neighbours = self._vectors[indices]  # [M, D]
        gram = _kernel((neighbours @ neighbours.T).fill_diagonal_(1)) + RIDGE * torch.eye(len(indices))  # [M, M]
        weights = torch.linalg.solve(gram, _kernel(similarity))  # [M]
        scores: dict[str, float] = defaultdict(float)
        closest: dict[str, Lesson] = {}
        for index, weight, cosine in zip(indices.tolist(), weights.tolist(), similarity.tolist(), strict=True):
            lesson = self.lessons[index]
            scores[lesson.reply] += weight
            if cosine >= PLAUSIBLE:
                closest.setdefault(lesson.reply, lesson)
        return [
            Match(reply, scores[reply] >= SURE and _details(closest[reply].message) == _details(message))
            for reply in sorted(closest, key=scores.__getitem__, reverse=True)
        ]


def _kernel(cosine: Tensor) -> Tensor:
    return torch.exp(SHARPNESS * (cosine - 1))


def _details(message: str) -> tuple[set[str], bool]:
    """What changes a message's meaning but hardly moves its vector: its numbers, and whether it is negated."""
    return set(re.findall(r"\d+", gist(message))), bool(NEGATION.search(gist(message)))
