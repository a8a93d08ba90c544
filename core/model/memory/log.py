"""Holds a persona's lessons, and keeps track of which of them a search may find.

Lessons form a case if they have the same message and the same required turn, which is empty unless the message is a
follow-up. `core.domain.standing` says which lessons of a case stand. A search by similarity sees at most one lesson of
a case, since answers that take turns for a wording must not compete with each other.

Shapes: N lessons.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor

from core.domain.answers import Answers, LogInMemory, required_turn
from core.domain.lessons import Lesson
from core.domain.standing import Status, statuses
from core.domain.text.plain import normalized

Key = TypeVar("Key")
AnswerKey = int | str


@dataclass(frozen=True, slots=True)
class Case:
    """The replies taught for one message and one required turn, as they are now. Each maps an index to its lesson."""

    given: dict[int, Lesson]  # the oldest first; if there are several, they take turns
    behind: dict[int, Lesson]  # colleagues' replies that stay on offer
    reversed: dict[int, Lesson]  # replies that were rejected for the message, or detached from it


def answer_key(lesson: Lesson) -> AnswerKey:
    """Return what all wordings of a lesson's answer share: its number, or its text if the log numbers no answers."""
    return lesson.answer or normalized(lesson.reply)


class SearchableLog:
    def __init__(self) -> None:
        self.lessons: list[Lesson] = []  # as written, in the log's order; every index points into this list
        self.required_turns: dict[int, str] = {}  # for the follow-ups only
        self._index = LogInMemory()
        self.answers = Answers(self._index)
        self._cases: dict[str, dict[str, list[int]]] = {}  # teachings and rejections, by message and required turn
        self._marks: dict[str, list[int]] = {}  # detachments and variant marks, by message
        self._refusals: dict[AnswerKey, list[int]] = {}  # rejections by reply, and detachments by answer
        self._newest_teaching: list[int | None] = []  # for each lesson, its case's newest teaching up to that lesson
        self._is_searched = torch.empty(0, dtype=torch.bool)  # [N], up to date except for the changed messages
        self._changed_messages: set[str] = set()

    def add(self, lessons: Sequence[Lesson], turns: Sequence[str]) -> None:
        """Append the next lessons of the log, each with the turn that must precede its message, or ""."""
        first, end = len(self.lessons), len(self.lessons) + len(lessons)
        self._is_searched = with_room(self._is_searched, end)
        self._is_searched[first:end] = torch.tensor([lesson.is_wording for lesson in lessons], dtype=torch.bool)
        self.lessons += lessons
        for index, (lesson, turn) in enumerate(zip(lessons, turns, strict=True), first):
            if turn:
                self.required_turns[index] = turn
            self._index.add(lesson)
            self._newest_teaching.append(None)
            self._note_change(lesson)
            if lesson.is_wording or lesson.rejected:
                self._add_to_case(index)
            elif lesson.message:
                self._marks.setdefault(normalized(lesson.message), []).append(index)
            if refused := _refused(lesson):
                self._refusals.setdefault(refused, []).append(index)
        self.answers.reset()

    def rewind(self, number: int) -> None:
        """Remove the lesson with that number and all later ones, as if they had never been added."""
        count = self.count_before(number)
        for index in reversed(range(count, len(self.lessons))):
            lesson = self.lessons[index]
            message = normalized(lesson.message)
            self._note_change(lesson)
            if lesson.is_wording or lesson.rejected:
                _pop_last(self._cases[message], self._turn_key(index))
                if not self._cases[message]:
                    del self._cases[message]
                    self._changed_messages.discard(message)  # or one search would look at all that is added again
            elif lesson.message:
                _pop_last(self._marks, message)
            if refused := _refused(lesson):
                _pop_last(self._refusals, refused)
            self._index.remove_newest(lesson)
            self.required_turns.pop(index, None)
        del self.lessons[count:], self._newest_teaching[count:]
        self.answers.reset()

    def count_before(self, number: int) -> int:
        """Count the lessons whose number is lower."""
        return bisect_left(self.lessons, number, key=lambda lesson: lesson.number)

    def searched(self) -> Tensor:
        """Say for each lesson [N] whether a search sees it."""
        while self._changed_messages:
            for indices in self._cases.get(self._changed_messages.pop(), {}).values():
                self._is_searched[indices] = False
                self._is_searched[list(self.case_of(indices[0]).given)[:1]] = True
        return self._is_searched[: len(self.lessons)]

    def read(self, index: int) -> Lesson:
        """Return a lesson with its answer's present number and text."""
        return self.answers.current(self.lessons[index])

    def newest_teachings(self, message: str) -> list[int]:
        """Return the newest teaching of each of a message's cases, whether or not it stands."""
        newest = (self._newest_teaching[case[-1]] for case in self._cases.get(normalized(message), {}).values())
        return [index for index in newest if index is not None]

    def case_of(self, index: int) -> Case:
        """Return what stands in the case of a teaching or a rejection. Retired answers are left out."""
        message, turn = normalized(self.lessons[index].message), required_turn(self.lessons[index])
        marks = [each for each in self._marks.get(message, ()) if required_turn(self.lessons[each]) == turn]
        lessons = {each: self.read(each) for each in sorted(self._cases[message][self._turn_key(index)] + marks)}
        found: dict[Status, dict[int, Lesson]] = {status: {} for status in Status}
        for (each, lesson), status in zip(lessons.items(), statuses(list(lessons.values())), strict=True):
            if lesson.is_wording and not self.answers.is_retired(lesson):
                found[status][each] = lesson
        return Case(found[Status.GIVEN], found[Status.STANDS], found[Status.REVERSED])

    def refusals_of(self, lesson: Lesson) -> list[int]:
        """Return the rejections of a current lesson's reply and the detachments from its answer, but no follow-up's."""
        keys: list[AnswerKey] = [normalized(lesson.reply), *self.answers.with_merged(lesson.answer)]
        return [index for key in keys for index in self._refusals.get(key, ()) if index not in self.required_turns]

    def _add_to_case(self, index: int) -> None:
        """Enter a new teaching or rejection in its case."""
        lesson = self.lessons[index]
        case = self._cases.setdefault(normalized(lesson.message), {}).setdefault(self._turn_key(index), [])
        previous = self._newest_teaching[case[-1]] if case else None
        case.append(index)
        self._newest_teaching[index] = previous if lesson.rejected else index

    def _note_change(self, lesson: Lesson) -> None:
        """Note the messages whose replies a lesson may change, so that the next search looks at them again.

        The first teaching of a message needs no second look, unless its answer has been changed.
        """
        message = normalized(lesson.message)
        if message in self._cases or self._index.changes_of(lesson.answer):
            self._changed_messages.add(message)
        for number in lesson.changed_answers:
            for part in self.answers.with_merged(number):
                self._changed_messages.update(normalized(each.message) for each in self._index.wordings_of(part))

    def _turn_key(self, index: int) -> str:
        """Return the required turn of a lesson, spelled as `Answers` does where that knows of it too."""
        return required_turn(self.lessons[index]) or self.required_turns.get(index, "")


def with_room(rows: Tensor, count: int) -> Tensor:
    """Return a tensor with these rows that has at least `count` rows. Any new rows are not initialized."""
    if count <= len(rows):
        return rows
    grown = rows.new_empty(2 * count, *rows.shape[1:])
    grown[: len(rows)] = rows
    return grown


def _refused(lesson: Lesson) -> AnswerKey | None:
    """Return the reply that a lesson rejects or the answer that it detaches, if it does either."""
    if lesson.rejected:
        return normalized(lesson.reply)
    return lesson.answer if lesson.kind == "detachment" else None


def _pop_last(table: dict[Key, list[int]], key: Key) -> None:
    """Remove the last index under a key, and the key too if that was its only one."""
    table[key].pop()
    if not table[key]:
        del table[key]
