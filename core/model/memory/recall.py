"""A persona's lessons with their vectors, and the search among them.

Shapes: N lessons, M neighbours, D dimensions.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import torch
from torch import Tensor

from core.domain.lessons import Lesson, Turn
from core.domain.text import normalized
from core.model.memory.context import SAME_TURN, anchors, turn_before
from core.model.memory.contrast import contrasts
from core.model.memory.encoder import Encoder
from core.model.memory.ridge import Claim, weigh
from core.model.memory.spelling import Speller

SEARCHED, NEIGHBOURS = 512, 64
MAX_WORDINGS = 14  # of one reply among the neighbours, so that its rivals are heard
MAX_TAUGHT = 2
# docs/learning.md says how these were chosen.
SURE = 0.58  # the confidence from which a reply goes first
NEAR = 0.55  # the nearness that it needs besides
PLAUSIBLE = 0.18  # the nearness from which a reply is offered at all
PER_WORDING = 0.05  # added to that for each e-fold of its wordings, as one of many is bound to be near
DOUBT = 0.19  # added to either nearness where there is one lesson, and less where there are more
TIE = 0.005  # between two cosines in 16 bits
CAUTION = 0.3  # added to SURE and NEAR by the share of silent encoders, as one alone finds more things alike


@dataclass(frozen=True, slots=True)
class Match:
    reply: str
    sure: bool


class Memory:
    def __init__(self, encoder: Encoder) -> None:
        self.lessons: list[Lesson] = []  # in log order; everything below is by index into these
        self._encoder, self._speller = encoder, Speller(encoder.familiarity)
        self._vectors = torch.empty(0, encoder.width, dtype=torch.float16)  # [N, D], with room to grow
        self._replaced_by = torch.empty(0, dtype=torch.float64)  # [N], the number of the lesson that took each's place
        self._by_gist: dict[str, list[int]] = {}
        self._rejections: dict[str, list[int]] = {}  # by the normalized of their reply; none is ever a neighbour
        self._anchors: dict[int, str] = {}  # of the follow-ups: the turn that each hangs on,
        self._anchor_vectors: dict[int, Tensor] = {}  # and its vector, made when a message first comes near

    def add(self, lessons: Sequence[Lesson], vectors: Tensor) -> None:
        first, end = len(self.lessons), len(self.lessons) + len(lessons)
        if end > len(self._vectors):
            self._vectors, self._replaced_by = _grown(self._vectors, 2 * end), _grown(self._replaced_by, 2 * end)
        self._vectors[first:end], self._replaced_by[first:end] = vectors, math.inf
        self.lessons += lessons
        for index, anchor in enumerate(anchors(lessons, vectors, self._encoder), first):
            if anchor:
                self._anchors[index] = anchor
            lesson = self.lessons[index]
            same = self._by_gist.get(message := normalized(lesson.message), [])
            earlier = next((other for other in reversed(same) if self._anchors.get(other, "") == anchor), None)
            if earlier is not None and (
                not lesson.rejected or normalized(self.lessons[earlier].reply) == normalized(lesson.reply)
            ):
                self._replaced_by[earlier].clamp_(max=lesson.number)
            if lesson.rejected:
                self._replaced_by[index] = -math.inf
                self._rejections.setdefault(normalized(lesson.reply), []).append(index)
            else:
                self._by_gist.setdefault(message, []).append(index)
                self._speller.learn(message)

    def rewind(self, number: int) -> None:
        """Be as before that lesson came."""
        count = self.count_before(number)
        while len(self.lessons) > count:
            lesson = self.lessons.pop()
            index, key = (self._rejections, lesson.reply) if lesson.rejected else (self._by_gist, lesson.message)
            index[normalized(key)].pop()
            if not index[normalized(key)]:
                del index[normalized(key)]
            if not lesson.rejected:
                self._speller.unlearn(lesson.message)
            self._anchors.pop(len(self.lessons), None)
            self._anchor_vectors.pop(len(self.lessons), None)
        self._replaced_by[:count].masked_fill_(self._replaced_by[:count] >= number, math.inf)

    def embed(self, message: str) -> Tensor:
        """The vector to recall a message by: that of its likely spelling."""
        return self._encoder([self._speller.mend(message)])[0]

    def recall(self, message: str, vector: Tensor, context: Sequence[Turn] = ()) -> list[Match]:
        """The taught replies worth offering, the best first. Only the first can be sure."""
        turn = turn_before(message, context)
        if normalized(message) not in self._by_gist:
            message = self._speller.mend(message)
        repeats = self._by_gist.get(normalized(message), [])
        cosines = self._cosines(vector)  # [N]
        fits = self._fits(turn, cosines, repeats)
        cosines[[index for index in self._anchors if index not in fits]] = -math.inf
        ranked = [Match(lesson.reply, sure=True) for lesson in self._standing(repeats, fits)]
        claims = self._claims(vector, self._neighbours(cosines))
        sure = bool(claims) and not ranked and self._is_sure(message, vector, claims)
        ranked += [Match(claim.lessons[0].reply, sure) for claim in claims]
        distinct: dict[str, Match] = {}
        for match in ranked:
            distinct.setdefault(normalized(match.reply), Match(match.reply, match.sure and not distinct))
        return list(distinct.values())[:MAX_TAUGHT]

    def near(self, vector: Tensor, cosine: float, before: float = math.inf) -> Iterator[Lesson]:
        """Those at least so near, the nearest first, as the log stood before some lesson. Follow-ups are left out."""
        cosines = self._cosines(vector, before)
        indices = self._neighbours(cosines.masked_fill(cosines < cosine, -math.inf))
        return (self.lessons[index] for index in indices if index not in self._anchors)

    def latest(self, before: float = math.inf) -> Iterator[Lesson]:
        """The same by age, the newest first."""
        indices = reversed(range(count := self.count_before(before)))
        standing = (index for index in indices if self._replaced_by[index] >= before and index not in self._anchors)
        return (self.lessons[index] for index in takewhile(lambda index: index >= count - SEARCHED, standing))

    def vector_of(self, lesson: Lesson) -> Tensor:
        return self._vectors[self.count_before(lesson.number)]

    def count_before(self, number: float) -> int:
        return bisect_left(self.lessons, number, key=lambda lesson: lesson.number)

    def _cosines(self, vector: Tensor, before: float = math.inf) -> Tensor:
        """Minus infinity for a lesson that was replaced by then. In 16 bits, as reading the vectors is the cost."""
        count = self.count_before(before)
        return (self._vectors[:count] @ vector).float().masked_fill(self._replaced_by[:count] < before, -math.inf)

    def _neighbours(self, cosines: Tensor) -> list[int]:
        """The nearest first."""
        nearest = cosines.topk(min(SEARCHED, len(cosines)))
        chosen, wordings = list[int](), Counter[str]()
        for index in nearest.indices[nearest.values > -math.inf].tolist():
            wordings[reply := self.lessons[index].reply] += 1
            if wordings[reply] <= MAX_WORDINGS and len(chosen) < NEIGHBOURS:
                chosen.append(index)
        return chosen

    def _fits(self, turn: str, cosines: Tensor, repeats: list[int]) -> dict[int, float]:
        """Of the follow-ups like a message, those that were taught after a turn like this one, and how like."""
        if not (turn and self._anchors):
            return {}
        near = {*repeats, *(cosines >= NEAR).nonzero().flatten().tolist()}
        if not (indices := sorted(near & self._anchors.keys())):
            return {}
        new = [index for index in indices if index not in self._anchor_vectors]
        vectors = self._encoder([turn, *(self._anchors[index] for index in new)]).float()
        self._anchor_vectors.update(zip(new, vectors[1:], strict=True))
        likeness = (torch.stack([self._anchor_vectors[index] for index in indices]) @ vectors[0]).tolist()
        return {
            index: math.inf if same else like
            for index, like in zip(indices, likeness, strict=True)
            if (same := normalized(self._anchors[index]) == normalized(turn)) or like >= SAME_TURN
        }

    def _standing(self, repeats: list[int], fits: dict[int, float]) -> list[Lesson]:
        """Each teacher's one answer to a message: their latest after the likest turn, or else their latest."""
        applying = [index for index in repeats if index in fits or index not in self._anchors]
        by_teacher: dict[str, Lesson] = {}
        for index in sorted(applying, key=lambda index: (fits.get(index, 0), index), reverse=True):
            by_teacher.setdefault(self.lessons[index].teacher, self.lessons[index])
        return [lesson for lesson in by_teacher.values() if not self._is_overruled(lesson)]

    def _is_overruled(self, lesson: Lesson) -> bool:
        """By a later rejection of its reply, for the same message after the same turn."""
        case = normalized(lesson.message), self._anchors.get(own := self.count_before(lesson.number))
        rejections = self._rejections.get(normalized(lesson.reply), [])
        return any(
            each > own and (normalized(self.lessons[each].message), self._anchors.get(each)) == case
            for each in rejections
        )

    def _claims(self, vector: Tensor, nearest: list[int]) -> list[Claim]:
        """Those worth offering."""
        claims = weigh(vector.float(), [self.lessons[index] for index in nearest], self._vectors[nearest].float())
        least = PLAUSIBLE + _doubt(len(self._by_gist))
        near = (claim for claim in claims if claim.nearness >= least + PER_WORDING * math.log(len(claim.lessons)))
        return [claim for claim in near if not self._is_nearer_to_rejection(vector, claim)]

    def _is_nearer_to_rejection(self, vector: Tensor, claim: Claim) -> bool:
        rejections = [
            each for each in self._rejections.get(normalized(claim.lessons[0].reply), []) if each not in self._anchors
        ]
        return (
            bool(rejections) and float((self._vectors[rejections].float() @ vector.float()).max()) > claim.cosine + TIE
        )

    def _is_sure(self, message: str, vector: Tensor, claims: list[Claim]) -> bool:
        """Of the first claim."""
        best, caution = claims[0], CAUTION * self._encoder.silence(vector)
        return (
            best.confidence >= SURE + caution
            and best.nearness >= NEAR + caution + _doubt(sum(len(claim.lessons) for claim in claims))
            and not contrasts(message, [lesson.message for lesson in best.lessons], best.cosine, self._encoder)
        )


def _doubt(lessons: int) -> float:
    """Few lessons cover few messages, and give a wrong reply no rivals to lose against."""
    return DOUBT / math.sqrt(max(lessons, 1))


def _grown(rows: Tensor, room: int) -> Tensor:
    grown = rows.new_empty(room, *rows.shape[1:])
    grown[: len(rows)] = rows
    return grown
