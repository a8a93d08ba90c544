"""Holds a persona's lessons with their vectors, and searches them for the replies that fit a message.

Lessons form a group if they have the same message and the same required turn, which is empty unless the message is a
follow-up. `core.domain.standing` says which lessons of a group stand. A message that was taught word for word gets
every reply that stands. The search by similarity sees only a group's newest teaching, and only while that stands.

Shapes: N lessons, D dimensions.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor

from core.domain.lessons import Lesson, Turn
from core.domain.standing import Status, statuses
from core.domain.text import normalized
from core.model.memory.context import SAME_TURN, required_turns, turn_before
from core.model.memory.contrast import differs_in_meaning
from core.model.memory.encoder import Encoder
from core.model.memory.ridge import ScoredReply, score_replies
from core.model.memory.spelling import Speller

SEARCHED = 512  # the most lessons that a search looks at, once they are ranked
NEIGHBOURS = 64  # the most lessons that the regression is fitted to
MAX_WORDINGS = 14  # the most neighbours with the same reply, which leaves room for other replies
MAX_TAUGHT = 2  # the most taught replies in an offer
# docs/learning.md says how the thresholds below were chosen.
SURE_CONFIDENCE = 0.58  # a reply is sure if it reaches this confidence
SURE_NEARNESS = 0.55  # and this nearness
OFFERED_NEARNESS = 0.18  # a reply is offered if it reaches this nearness
# A reply with many wordings is likely to have a near one by chance, so OFFERED_NEARNESS rises with their logarithm.
WORDINGS_MARGIN = 0.05
FEW_LESSONS_MARGIN = 0.19  # is added to both nearness thresholds for a single lesson, and shrinks with more lessons
# One encoder alone finds more texts alike, so being sure takes this much more, times the share that cannot read a text.
UNREADABLE_MARGIN = 0.3
COSINE_TOLERANCE = 0.005  # two cosines in 16 bits count as equal if they differ by less

Key = TypeVar("Key")


@dataclass(frozen=True, slots=True)
class Match:
    """A taught reply that may fit a message, and whether memory is sure that it does."""

    reply: str
    sure: bool
    answer: int = 0
    wording: str = ""  # the taught message that is nearest to the one that was asked
    probability: float = 0.0  # that this answer is the right one
    variants: tuple[int, ...] = ()  # if answers take turns for that wording, all their numbers


class Memory:
    def __init__(self, encoder: Encoder) -> None:
        self.lessons: list[Lesson] = []  # in the log's order; every index below points into this list
        self._encoder, self._speller = encoder, Speller(encoder.familiarity)
        self._vectors = torch.empty(0, encoder.width, dtype=torch.float16)  # [N, D], with room to grow
        # [N]: the number of the lesson that took each one out of the search by similarity. It is infinity for a lesson
        # that is still in it, and minus infinity for a rejection, which never is.
        self._hidden_by = torch.empty(0, dtype=torch.float64)
        self._groups: dict[tuple[str, str], list[int]] = {}  # by normalized message and required turn
        self._newest_teaching: list[int | None] = []  # for each lesson, its group's newest teaching up to that lesson
        self._teachings: dict[str, list[int]] = {}  # by normalized message
        self._rejections: dict[str, list[int]] = {}  # by normalized reply
        self._required_turns: dict[int, str] = {}  # for the follow-ups only
        self._turn_vectors: dict[str, Tensor] = {}  # a required turn is embedded when it is first needed

    def add(self, lessons: Sequence[Lesson], vectors: Tensor) -> None:
        """Append the next lessons of the log, with the vectors [N, D] of their messages."""
        first, end = len(self.lessons), len(self.lessons) + len(lessons)
        if end > len(self._vectors):
            self._vectors, self._hidden_by = _grown(self._vectors, 2 * end), _grown(self._hidden_by, 2 * end)
        self._vectors[first:end], self._hidden_by[first:end] = vectors, math.inf
        self.lessons += lessons
        for index, turn in enumerate(required_turns(lessons, vectors, self._encoder), first):
            if turn:
                self._required_turns[index] = turn
            self._index(index)

    def _index(self, index: int) -> None:
        """Enter a new lesson in the look-up tables, and hide the teaching that it replaces or rejects."""
        lesson = self.lessons[index]
        message, _ = key = self._group_key(index)
        group = self._groups.setdefault(key, [])
        previous = self._newest_teaching[group[-1]] if group else None
        group.append(index)
        self._newest_teaching.append(previous if lesson.rejected else index)
        if lesson.rejected:
            self._hidden_by[index] = -math.inf
            self._rejections.setdefault(normalized(lesson.reply), []).append(index)
        else:
            self._teachings.setdefault(message, []).append(index)
            self._speller.learn(message)
        # Only the new lesson can change the status of the newest teaching, so the rest of the group is not read.
        if previous is not None and (not lesson.rejected or self._statuses([previous, index])[0] is not Status.GIVEN):
            self._hidden_by[previous].clamp_(max=lesson.number)

    def rewind(self, number: int) -> None:
        """Remove the lesson with that number and all later ones, as if they had never been added."""
        count = self.count_before(number)
        for index in reversed(range(count, len(self.lessons))):
            _pop_last(self._groups, self._group_key(index))
            self._newest_teaching.pop()
            self._turn_vectors.pop(self._required_turns.pop(index, ""), None)
            lesson = self.lessons.pop()
            if lesson.rejected:
                _pop_last(self._rejections, normalized(lesson.reply))
            else:
                _pop_last(self._teachings, normalized(lesson.message))
                self._speller.unlearn(lesson.message)
        self._hidden_by[:count].masked_fill_(self._hidden_by[:count] >= number, math.inf)

    def embed(self, message: str) -> Tensor:
        """Return the vector [D] to search by, which is that of the message with its typos corrected."""
        return self._encoder([self._speller.correct(message)])[0]

    def recall(self, message: str, vector: Tensor, context: Sequence[Turn] = ()) -> list[Match]:
        """Return the taught replies that are worth offering, with the best first. Only the first can be sure."""
        turn = turn_before(message, context)
        if normalized(message) not in self._teachings:
            message = self._speller.correct(message)
        exact = self._teachings.get(normalized(message), [])
        cosines = self._cosines(vector)  # [N]
        follow_ups = self._applicable_follow_ups(turn, cosines, exact)
        cosines[[index for index in self._required_turns if index not in follow_ups]] = -math.inf

        ranked = [Match(lesson.reply, sure=True) for lesson in self._standing_teachings(exact, follow_ups)]
        similar = self._similar_replies(vector, self._neighbours(cosines))
        sure = bool(similar) and not ranked and self._is_sure(message, vector, similar)
        ranked += [Match(scored.lessons[0].reply, sure) for scored in similar]
        distinct: dict[str, Match] = {}
        for match in ranked:
            distinct.setdefault(normalized(match.reply), Match(match.reply, match.sure and not distinct))
        return list(distinct.values())[:MAX_TAUGHT]

    def near(self, vector: Tensor, cosine: float, before: float = math.inf) -> Iterator[Lesson]:
        """Yield the teachings that have at least that cosine to a vector, with the nearest first.

        The log is read as it stood before the lesson numbered `before`. Follow-ups are left out.
        """
        cosines = self._cosines(vector, before)
        indices = self._neighbours(cosines.masked_fill(cosines < cosine, -math.inf))
        return (self.lessons[index] for index in indices if index not in self._required_turns)

    def latest(self, before: float = math.inf) -> Iterator[Lesson]:
        """Yield the recent teachings, with the newest first.

        The log is read as it stood before the lesson numbered `before`. Follow-ups are left out.
        """
        count = self.count_before(before)
        recent = reversed(range(max(count - SEARCHED, 0), count))
        visible = (index for index in recent if self._hidden_by[index] >= before)
        return (self.lessons[index] for index in visible if index not in self._required_turns)

    def vector_of(self, lesson: Lesson) -> Tensor:
        """Return the vector [D] of a lesson that has been added."""
        return self._vectors[self.count_before(lesson.number)]

    def count_before(self, number: float) -> int:
        """Count the lessons whose number is lower."""
        return bisect_left(self.lessons, number, key=lambda lesson: lesson.number)

    def _group_key(self, index: int) -> tuple[str, str]:
        return normalized(self.lessons[index].message), self._required_turns.get(index, "")

    def _statuses(self, indices: Sequence[int]) -> list[Status]:
        return statuses([self.lessons[index] for index in indices])

    def _cosines(self, vector: Tensor, before: float = math.inf) -> Tensor:
        """Return the cosines [N] to the lessons before a number, with minus infinity for those hidden by then.

        The product is taken in 16 bits, because most of its time goes into reading the vectors.
        """
        count = self.count_before(before)
        return (self._vectors[:count] @ vector).float().masked_fill(self._hidden_by[:count] < before, -math.inf)

    def _neighbours(self, cosines: Tensor) -> list[int]:
        """Return the indices of the nearest lessons, with the nearest first and at most MAX_WORDINGS for a reply."""
        nearest = cosines.topk(min(SEARCHED, len(cosines)))
        chosen, wordings = list[int](), Counter[str]()
        for index in nearest.indices[nearest.values > -math.inf].tolist():
            wordings[reply := self.lessons[index].reply] += 1
            if wordings[reply] <= MAX_WORDINGS and len(chosen) < NEIGHBOURS:
                chosen.append(index)
        return chosen

    def _applicable_follow_ups(self, turn: str, cosines: Tensor, exact: list[int]) -> dict[int, float]:
        """Find the follow-ups that are near the message and were taught after a turn like this one.

        The result maps each one's index to the cosine between the two turns, or to infinity if they are the same.
        """
        if not (turn and self._required_turns):
            return {}
        near = {*exact, *(cosines >= SURE_NEARNESS).nonzero().flatten().tolist()}
        required = {index: self._required_turns[index] for index in sorted(near & self._required_turns.keys())}
        if not required:
            return {}
        similarity = self._similarity_to_turns(turn, list(dict.fromkeys(required.values())))
        return {index: similarity[other] for index, other in required.items() if similarity[other] >= SAME_TURN}

    def _similarity_to_turns(self, turn: str, others: list[str]) -> dict[str, float]:
        """Return a turn's cosine to each of some required turns, or infinity where the text is the same."""
        new = [other for other in others if other not in self._turn_vectors]
        vectors = self._encoder([turn, *new]).float()
        self._turn_vectors.update(zip(new, vectors[1:], strict=True))
        cosines = (torch.stack([self._turn_vectors[other] for other in others]) @ vectors[0]).tolist()
        return {
            other: math.inf if normalized(other) == normalized(turn) else cosine
            for other, cosine in zip(others, cosines, strict=True)
        }

    def _standing_teachings(self, exact: list[int], follow_ups: dict[int, float]) -> list[Lesson]:
        """Of the teachings for this very message, return each teacher's best one if it stands, with the best first.

        The best is the one that was taught after the most similar turn, and among equals the newest.
        """
        applicable = [index for index in exact if index in follow_ups or index not in self._required_turns]
        by_teacher: dict[str, int] = {}
        for index in sorted(applicable, key=lambda index: (follow_ups.get(index, 0), index), reverse=True):
            by_teacher.setdefault(self.lessons[index].teacher, index)
        status: dict[int, Status] = {}
        for key in set(map(self._group_key, by_teacher.values())):
            status.update(zip(self._groups[key], self._statuses(self._groups[key]), strict=True))
        return [self.lessons[index] for index in by_teacher.values() if status[index] in (Status.GIVEN, Status.STANDS)]

    def _similar_replies(self, vector: Tensor, neighbours: list[int]) -> list[ScoredReply]:
        """Score the neighbours' replies, and return those that are near enough to offer, with the best first."""
        lessons = [self.lessons[index] for index in neighbours]
        least = OFFERED_NEARNESS + _few_lessons_margin(len(self._teachings))
        return [
            scored
            for scored in score_replies(vector.float(), lessons, self._vectors[neighbours].float())
            if scored.nearness >= least + WORDINGS_MARGIN * math.log(len(scored.lessons))
            and not self._is_nearer_to_rejection(vector, scored)
        ]

    def _is_nearer_to_rejection(self, vector: Tensor, scored: ScoredReply) -> bool:
        """Say whether a reply was rejected for a message that is nearer to this one than any it was taught for."""
        of_reply = self._rejections.get(normalized(scored.lessons[0].reply), [])
        rejections = [index for index in of_reply if index not in self._required_turns]
        if not rejections:
            return False
        return float((self._vectors[rejections].float() @ vector.float()).max()) > scored.cosine + COSINE_TOLERANCE

    def _is_sure(self, message: str, vector: Tensor, replies: list[ScoredReply]) -> bool:
        """Say whether the first of the scored replies is certain enough to be given without asking a teacher."""
        best, margin = replies[0], UNREADABLE_MARGIN * self._encoder.unreadable_share(vector)
        wordings = [lesson.message for lesson in best.lessons]
        return (
            best.confidence >= SURE_CONFIDENCE + margin
            and best.nearness
            >= SURE_NEARNESS + margin + _few_lessons_margin(sum(len(each.lessons) for each in replies))
            and not differs_in_meaning(message, wordings, best.cosine, self._encoder)
        )


def _few_lessons_margin(lessons: int) -> float:
    """Return how much nearer a reply must be when there are so few lessons.

    Few lessons cover few messages, and a wrong reply then has no competitor that could outscore it.
    """
    return FEW_LESSONS_MARGIN / math.sqrt(max(lessons, 1))


def _pop_last(table: dict[Key, list[int]], key: Key) -> None:
    """Remove the last index under a key, and the key too if that was its only one."""
    table[key].pop()
    if not table[key]:
        del table[key]


def _grown(rows: Tensor, capacity: int) -> Tensor:
    """Return a copy of a tensor with room for that many rows. The new rows are not initialized."""
    grown = rows.new_empty(capacity, *rows.shape[1:])
    grown[: len(rows)] = rows
    return grown
