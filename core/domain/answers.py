"""Answers, as they follow from a log. An answer is a taught reply as one thing, with a number and many wordings.

Nothing about an answer is stored apart from its lessons. Its text is that of its latest edit, or else of its first
lesson, so forgetting a lesson undoes it. A lesson's own `reply` is only what the answer said at that time.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Protocol

from core.domain.lessons import Lesson
from core.domain.standing import given, standing
from core.domain.text.formatting import Formatting
from core.domain.text.phrases import is_general_reply, is_listed_follow_up
from core.domain.text.plain import normalized


class LogIndex(Protocol):
    """Finds the lessons of one log. The store reads them from Redis, and `LogInMemory` holds them all."""

    def for_message(self, message: str) -> Sequence[Lesson]:
        """Return the lessons for a message, the oldest first."""

    def changes_of(self, answer: int) -> Sequence[Lesson]:
        """Return an answer's edits, retirements and merges in either direction, the oldest first."""

    def wordings_of(self, answer: int) -> Iterator[Lesson]:
        """Yield the lessons that taught an answer for some message, the oldest first."""

    def with_text(self, text: str) -> Iterator[Lesson]:
        """Yield the lessons that gave an answer this very text, the newest first."""


@dataclass(frozen=True, slots=True)
class Answer:
    number: int
    text: str
    formatting: Formatting
    is_retired: bool  # until it is edited again
    origin: Lesson  # the first lesson that is left of it
    changes: tuple[Lesson, ...]  # its edits and retirements, and the merges of other answers into it


class Answers:
    """The answers of one log. It remembers what it has looked up, so `reset` must follow any change to the log."""

    def __init__(self, log: LogIndex) -> None:
        self.log = log
        self._answers: dict[int, Answer | None] = {}

    def reset(self) -> None:
        self._answers.clear()

    def get(self, number: int) -> Answer | None:
        """Return an answer, or the one that it was merged into. Return None if nothing is left of it."""
        if number not in self._answers:
            self._answers[number] = self._read(number) if number else None
        return self._answers[number]

    def _read(self, number: int) -> Answer | None:
        """Work an answer out from its first wording and its changes."""
        changes = self.log.changes_of(number)
        if merge := next((each for each in changes if each.merged == number), None):
            return self.get(merge.answer)
        first_wording = next(self.log.wordings_of(number), None)
        with_text = [each for each in (first_wording, *changes) if each and each.kind != "retirement"]
        if not with_text:
            return None
        origin = min(with_text, key=lambda lesson: lesson.number)
        latest = next((each for each in reversed(changes) if each.kind == "edit"), origin)
        retirement = next((each for each in reversed(changes) if each.kind == "retirement"), None)
        is_retired = bool(retirement and (latest.kind != "edit" or latest.number < retirement.number))
        return Answer(number, latest.reply, latest.formatting, is_retired, origin, tuple(changes))

    def current(self, lesson: Lesson) -> Lesson:
        """Return a lesson with the number and text that its answer has now. A rejection keeps the text it rejected."""
        if lesson.rejected or not (answer := self.get(lesson.answer)):
            return lesson
        if (lesson.answer, lesson.reply, lesson.formatting) == (answer.number, answer.text, answer.formatting):
            return lesson
        return replace(lesson, answer=answer.number, reply=answer.text, formatting=answer.formatting)

    def is_retired(self, lesson: Lesson) -> bool:
        return bool((answer := self.get(lesson.answer)) and answer.is_retired)

    def given_for(self, asked: Lesson, after: Lesson | None = None) -> list[Lesson]:
        """Return the lessons whose answers the bot gives for a lesson's message, as they are now, the oldest first.

        With `after`, return those that it would give if that lesson were added to the log.
        """
        lessons = [*self._same_case(asked), *filter(None, [after])]
        return [each for each in given(lessons) if not self.is_retired(each)]

    def standing_for(self, asked: Lesson) -> list[Lesson]:
        """Return all the replies and rejections that stand for a lesson's message, as they are now."""
        return [each for each in standing(self._same_case(asked)) if each.rejected or not self.is_retired(each)]

    def _same_case(self, asked: Lesson) -> list[Lesson]:
        turn = required_turn(asked)
        return [self.current(each) for each in self.log.for_message(asked.message) if required_turn(each) == turn]

    def wordings(self, answer: Answer) -> Iterator[Lesson]:
        """Yield a lesson for each message that is given this answer, or that would be if it were not retired."""
        seen = set()
        for part in self.with_merged(answer.number):
            for lesson in self.log.wordings_of(part):
                if (case := (normalized(lesson.message), required_turn(lesson))) not in seen:
                    seen.add(case)
                    yield from (each for each in given(self._same_case(lesson)) if each.answer == answer.number)

    def has_been_taught(self, answer: Answer) -> bool:
        """Say whether the log has any lesson that taught this answer, even one that no longer stands."""
        return any(next(self.log.wordings_of(part), None) for part in self.with_merged(answer.number))

    def with_merged(self, number: int) -> Iterator[int]:
        """Yield an answer's number, and those of all answers that were merged into it."""
        yield number
        for change in self.log.changes_of(number):
            if change.merged and change.answer == number:
                yield from self.with_merged(change.merged)

    def answer_to_join(self, lesson: Lesson) -> Answer | None:
        """Return the answer that a new lesson adds a wording to, or None if it starts an answer of its own.

        That is the answer that the lesson names, or else one with the same text. A reply as general as "Yes." is the
        same answer only for the same message, since editing it for one question must not change it for the others.
        """

        def has_the_text(answer: Answer | None) -> bool:
            return bool(answer and (answer.text, answer.formatting) == (lesson.reply, lesson.formatting))

        numbers: Iterable[int] = [each.answer for each in self.given_for(lesson)]
        if not is_general_reply(lesson.reply):
            numbers = chain([lesson.answer], numbers, (each.answer for each in self.log.with_text(lesson.reply)))
        return next((x for x in map(self.get, numbers) if x and has_the_text(x) and not x.is_retired), None)


def required_turn(lesson: Lesson) -> str:
    """Return the turn that a lesson for a plain follow-up, such as "why?", holds after. For any other it is ""."""
    if not (lesson.context and is_listed_follow_up(lesson.message)):
        return ""
    earlier = (turn for turn in reversed(lesson.context) if normalized(turn.message) != normalized(lesson.message))
    return next((f"{normalized(turn.message)} {normalized(turn.reply)}" for turn in earlier), "")


class LogInMemory:
    """A `LogIndex` over lessons that are added in the log's order."""

    def __init__(self, lessons: Iterable[Lesson] = ()) -> None:
        self._by_message: dict[str, list[Lesson]] = defaultdict(list)
        self._changes: dict[int, list[Lesson]] = defaultdict(list)
        self._wordings: dict[int, list[Lesson]] = defaultdict(list)
        self._by_text: dict[str, list[Lesson]] = defaultdict(list)
        for lesson in lessons:
            self.add(lesson)

    def add(self, lesson: Lesson) -> None:
        for lessons in self._lists_with(lesson):
            lessons.append(lesson)

    def remove_newest(self, lesson: Lesson) -> None:
        """Take back the latest `add`, which must have been of this lesson."""
        for lessons in self._lists_with(lesson):
            lessons.pop()

    def numbers(self) -> list[int]:
        """Return the numbers that the lessons name, in rising order. Some may be of merged or retired answers."""
        return sorted(self._wordings.keys() | self._changes.keys())

    def for_message(self, message: str) -> Sequence[Lesson]:
        return self._by_message.get(normalized(message), ())

    def changes_of(self, answer: int) -> Sequence[Lesson]:
        return self._changes.get(answer, ())

    def wordings_of(self, answer: int) -> Iterator[Lesson]:
        return iter(self._wordings.get(answer, ()))

    def with_text(self, text: str) -> Iterator[Lesson]:
        return reversed(self._by_text.get(text, ()))

    def _lists_with(self, lesson: Lesson) -> Iterator[list[Lesson]]:
        if lesson.message:
            yield self._by_message[normalized(lesson.message)]
        if lesson.answer and lesson.is_wording:
            yield self._wordings[lesson.answer]
        if lesson.answer and lesson.holds_answer_text:
            yield self._by_text[lesson.reply]
        yield from (self._changes[number] for number in lesson.changed_answers)
