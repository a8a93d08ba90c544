"""The replies that teachers turned down, by message. They hold at once, with or without a memory."""

from collections.abc import Iterable
from dataclasses import replace

from core.domain.lessons import Lesson
from core.domain.text import normalized


class Rejections:
    def __init__(self) -> None:
        self._by_gist: dict[str, list[Lesson]] = {}

    def add(self, lessons: Iterable[Lesson]) -> None:
        """A reply that is taught afterwards is no longer rejected, and makes the hints towards it needless."""
        for lesson in lessons:
            if lesson.rejected:
                self._by_gist.setdefault(normalized(lesson.message), []).append(lesson)
            elif self._by_gist and (earlier := self.of(lesson.message)):
                kept = [
                    replace(each, hint="") for each in earlier if normalized(each.reply) != normalized(lesson.reply)
                ]
                self._by_gist[normalized(lesson.message)] = kept

    def of(self, message: str) -> list[Lesson]:
        """The oldest first."""
        return self._by_gist.get(normalized(message), [])
