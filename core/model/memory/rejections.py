"""Finds the replies that teachers rejected for a message. A rejection applies at once, with or without a memory."""

from collections.abc import Iterable
from dataclasses import replace

from core.domain.lessons import Lesson
from core.domain.standing import Status, statuses
from core.domain.text import normalized


class Rejections:
    def __init__(self) -> None:
        # Each normalized message's lessons, from its first rejection on. Earlier lessons cannot change a rejection.
        self._by_message: dict[str, list[Lesson]] = {}

    def add(self, lessons: Iterable[Lesson]) -> None:
        """Take in the next lessons of the log, of any kind."""
        for lesson in lessons:
            if lesson.rejected:
                self._by_message.setdefault(normalized(lesson.message), []).append(lesson)
            elif self._by_message and (earlier := self._by_message.get(normalized(lesson.message))):
                earlier.append(lesson)

    def of(self, message: str) -> list[Lesson]:
        """Return the rejections that stand for a message, with the oldest first.

        A rejection comes without its hint if a reply was taught after it, since the hint is then no longer needed.
        """
        lessons = self._by_message.get(normalized(message), [])
        last_taught = max((index for index, lesson in enumerate(lessons) if not lesson.rejected), default=-1)
        return [
            lesson if index > last_taught else replace(lesson, hint="")
            for index, (lesson, status) in enumerate(zip(lessons, statuses(lessons), strict=True))
            if lesson.rejected and status is Status.STANDS
        ]
