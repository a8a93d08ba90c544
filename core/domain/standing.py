"""Says which lessons stand. The rules, memory, import and export all ask here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from core.domain.lessons import Lesson
from core.domain.text import normalized


class Status(Enum):
    STANDS = auto()
    REPLACED = auto()  # its teacher has since taught the same message again
    REVERSED = auto()  # a taught reply that was rejected later, or a rejected reply that was taught later


def statuses(lessons: Sequence[Lesson]) -> list[Status]:
    """Give the status of each of the lessons for one message, which come with the oldest first.

    Each teacher's latest reply stands, unless someone rejected it afterwards. A rejection stands until someone teaches
    that reply again. Of the replies that stand, the newest is the one that the bot gives.
    """
    later_verdicts: set[tuple[str, bool]] = set()
    later_teachers: set[str] = set()
    found = []
    for lesson in reversed(lessons):
        reply = normalized(lesson.reply)
        if (reply, not lesson.rejected) in later_verdicts:
            found.append(Status.REVERSED)
        elif not lesson.rejected and lesson.teacher in later_teachers:
            found.append(Status.REPLACED)
        else:
            found.append(Status.STANDS)
        later_verdicts.add((reply, lesson.rejected))
        if not lesson.rejected:
            later_teachers.add(lesson.teacher)
    return found[::-1]


def standing(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Return those of the lessons for one message that stand, rejections included, with the oldest first."""
    return [lesson for lesson, status in zip(lessons, statuses(lessons), strict=True) if status is Status.STANDS]


def by_message(lessons: Iterable[Lesson]) -> dict[str, list[Lesson]]:
    """Group one persona's lessons by their normalized message, and keep their order."""
    groups = defaultdict(list)
    for lesson in lessons:
        groups[normalized(lesson.message)].append(lesson)
    return groups
