"""Says which lessons stand. The rules, memory, import and export all ask here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from core.domain.lessons import Lesson
from core.domain.text.plain import normalized


class Status(Enum):
    GIVEN = auto()  # the bot gives this reply; if several are given, they take turns
    STANDS = auto()  # a rejection that holds, or a reply that stays on offer behind a colleague's newer one
    REPLACED = auto()  # the same message has since been taught again
    REVERSED = auto()  # a taught reply that was rejected or detached later, or a rejected one that was taught later


def statuses(lessons: Sequence[Lesson]) -> list[Status]:
    """Give the status of each of the lessons for one message, which come with the oldest first.

    The newest reply is given, together with those that it was added to as a variant. Behind those, each other teacher's
    latest reply stands. Taking a reply away never brings back the one that it replaced, which may be out of date.
    A rejection stands until someone teaches that reply again.
    """
    verdicts: set[tuple[str, bool]] = set()  # of the later lessons: a reply, and whether it was rejected
    teachers: set[str] = set()  # those who gave a later reply that was no variant
    detached, made_variants, given = set[int](), set[int](), set[tuple[int, str]]()
    found = []
    for lesson in reversed(lessons):
        reply, status = normalized(lesson.reply), Status.STANDS
        if lesson.kind == "detachment":
            detached.add(lesson.answer)
        elif lesson.kind == "variant":
            made_variants.add(lesson.answer)
        elif lesson.rejected:
            status = Status.REVERSED if (reply, False) in verdicts else Status.STANDS
            verdicts.add((reply, True))
        else:
            if (reply, True) in verdicts or lesson.answer in detached:
                status = Status.REVERSED
            elif lesson.teacher in teachers or (lesson.answer, lesson.reply) in given:
                status = Status.REPLACED
            elif not teachers:
                status = Status.GIVEN
                given.add((lesson.answer, lesson.reply))
            verdicts.add((reply, False))
            if not (lesson.is_variant or lesson.answer in made_variants):
                teachers.add(lesson.teacher)
            made_variants.discard(lesson.answer)
        found.append(status)
    return found[::-1]


def standing(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Return the replies and rejections that stand among the lessons for one message, with the oldest first."""
    pairs = zip(lessons, statuses(lessons), strict=True)
    return [x for x, status in pairs if status in (Status.GIVEN, Status.STANDS) and (x.is_wording or x.rejected)]


def given(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Return those of the lessons for one message whose replies the bot gives, with the oldest first."""
    return [lesson for lesson, status in zip(lessons, statuses(lessons), strict=True) if status is Status.GIVEN]


def by_message(lessons: Iterable[Lesson]) -> dict[str, list[Lesson]]:
    """Group one persona's lessons by their normalized message, and keep their order."""
    groups = defaultdict(list)
    for lesson in lessons:
        groups[normalized(lesson.message)].append(lesson)
    return groups
