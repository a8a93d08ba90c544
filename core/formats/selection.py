"""Chooses the lessons for an export that cannot record a change of mind, which is every format but `jsonl`.

Lessons keep the order of the log. So the reply that the bot gives comes last, and wins when the file is imported.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from core.domain.lessons import Lesson, Turn
from core.domain.personas import Persona
from core.domain.standing import Status, statuses
from core.domain.text import normalized

Entry = tuple[Persona, Lesson]
Log = Iterable[Entry]  # with the oldest first
Positions = list[int]  # indices into a log, in rising order


def sheet_rows(log: Log) -> list[Entry]:
    """Return the taught replies that stand. A sheet has no context, so all lessons for one message are compared."""
    entries = list(log)
    kept = [at for group in _group_by_message(entries) for at in _standing(entries, group, rejected=False)]
    return [entries[at] for at in sorted(kept)]


def training_examples(log: Log) -> list[Entry]:
    """Return the taught replies that stand in their own context."""
    entries = list(log)
    kept = [at for group in _group_by_message(entries) for at, _ in _standing_in_context(entries, group)]
    return [entries[at] for at in sorted(kept)]


def preferences(log: Log) -> Iterator[tuple[Persona, Lesson, str]]:
    """Pair each training example with each candidate that it passed over, and each reply rejected for its message.

    If the reply that the bot gives has nothing to be paired with, the other teachers' replies are left out with it.
    One of them would otherwise win when the file is imported.
    """
    entries = list(log)
    worse_replies: dict[int, list[str]] = {}
    for group in _group_by_message(entries):
        rejected = [entries[at][1].reply for at in _standing(entries, group, rejected=True)]
        for at, winner in _standing_in_context(entries, group):
            if at == winner or _worse_replies(entries[winner][1], rejected):
                worse_replies[at] = _worse_replies(entries[at][1], rejected)
    for at in sorted(worse_replies):
        for reply in worse_replies[at]:
            yield *entries[at], reply


def _worse_replies(lesson: Lesson, rejected: Sequence[str]) -> list[str]:
    """List the lesson's candidates and the rejected replies, once each and without the lesson's own reply."""
    replies = {normalized(text): text for text in (*lesson.candidates, *rejected) if text.strip()}
    replies.pop(normalized(lesson.reply), None)
    return list(replies.values())


def _group_by_message(entries: Sequence[Entry]) -> Iterable[Positions]:
    groups = defaultdict[tuple[str, str], Positions](list)
    for at, (persona, lesson) in enumerate(entries):
        groups[persona.id, normalized(lesson.message)].append(at)
    return groups.values()


def _standing(entries: Sequence[Entry], group: Positions, *, rejected: bool) -> Positions:
    """Return either the rejections or the taught replies that stand, among some lessons for one message."""
    found = zip(group, statuses([entries[at][1] for at in group]), strict=True)
    return [
        at for at, status in found if status in (Status.GIVEN, Status.STANDS) and entries[at][1].rejected == rejected
    ]


def _standing_in_context(entries: Sequence[Entry], group: Positions) -> Iterator[tuple[int, int]]:
    """Yield each taught reply to one message that stands in its context, with the newest one that stands there.

    "Why?" needs another reply after each turn, but a new password replaces the old one whatever was said before it.
    The log tells the two apart, because the bot offers a taught reply only where it applies. So a lesson is compared
    with those in the same context, and with these later ones in any context:

    - a rejection of its reply;
    - a lesson that passed its reply over and, once there is one, its own teacher's latest lesson;
    - a lesson with no context and no offer, such as a row of a sheet, unless both came in one import.
    """
    by_context = defaultdict[tuple[Turn, ...], Positions](list)
    # These four hold the position of the latest such lesson: two by the reply that it objects to, and two by teacher.
    rejection_of: dict[str, int] = {}
    passing_over: dict[str, int] = {}
    taught_by: dict[str, int] = {}
    sheet_row_by: dict[str, int] = {}
    for at in group:
        lesson = entries[at][1]
        by_context[lesson.context].append(at)
        if lesson.rejected:
            rejection_of[normalized(lesson.reply)] = at
            continue
        taught_by[lesson.teacher] = at
        passing_over.update((normalized(reply), at) for reply in _worse_replies(lesson, ()))
        if not (lesson.context or lesson.candidates):
            sheet_row_by[lesson.teacher] = at
    last_sheet_row = max(sheet_row_by.values(), default=0)

    for same_context in by_context.values():
        taught = _standing(entries, same_context, rejected=False)
        for at in taught:
            lesson = entries[at][1]
            reply = normalized(lesson.reply)
            rivals = {taught[-1], rejection_of.get(reply, at)}
            if passing_over.get(reply, at) > at:
                rivals |= {passing_over[reply], taught_by[lesson.teacher]}
            for row in (sheet_row_by.get(lesson.teacher, at), last_sheet_row):
                if entries[row][1].at != lesson.at:  # the lessons of one import share their time
                    rivals.add(row)
            stand = _standing(entries, [at, *sorted(other for other in rivals if other > at)], rejected=False)
            if any(normalized(entries[other][1].reply) == reply for other in stand):
                yield at, stand[-1]
