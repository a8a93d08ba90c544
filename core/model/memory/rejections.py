"""Finds the replies that teachers rejected for a message. A rejection applies at once, with or without a memory."""

from collections.abc import Iterable
from dataclasses import replace

from core.domain.answers import Answers, LogInMemory
from core.domain.lessons import Lesson
from core.domain.standing import Status, statuses


class Rejections:
    def __init__(self) -> None:
        # The changes to answers, and each message's teachings and rejections from its first rejection on. Earlier
        # lessons cannot change a rejection.
        self._log = LogInMemory()
        self.lessons: list[Lesson] = []  # the same lessons, in the log's order

    def add(self, lessons: Iterable[Lesson]) -> None:
        """Take in the next lessons of the log, of any kind."""
        for lesson in lessons:
            follows_rejection = lesson.is_wording and self._log.for_message(lesson.message)
            if lesson.rejected or lesson.changed_answers or follows_rejection:
                self._log.add(lesson)
                self.lessons.append(lesson)

    def of(self, message: str) -> list[Lesson]:
        """Return the rejections that stand for a message, with the oldest first.

        A rejection comes without its hint if a reply was taught after it, since the hint is then no longer needed.
        """
        lessons = list(map(Answers(self._log).current, self._log.for_message(message)))
        last_taught = max((index for index, lesson in enumerate(lessons) if not lesson.rejected), default=-1)
        return [
            lesson if index > last_taught else replace(lesson, hint="")
            for index, (lesson, status) in enumerate(zip(lessons, statuses(lessons), strict=True))
            if lesson.rejected and status is Status.STANDS
        ]
