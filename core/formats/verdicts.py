"""What a log says is good to say and what is not, for files that have no place for a change of mind."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.domain.text import normalized

Log = Iterable[tuple[Persona, Lesson]]  # oldest first


def approved(log: Log) -> Iterator[tuple[Persona, Lesson]]:
    """The lessons that are not rejections, and whose reply was not rejected later."""
    entries = list(log)
    last_rejection = {_key(*entry): place for place, entry in enumerate(entries) if entry[1].rejected}
    for place, entry in enumerate(entries):
        if not last_rejection or place > last_rejection.get(_key(*entry), -1):
            yield entry


def preferences(log: Log) -> Iterator[tuple[Persona, Lesson, str]]:
    """Each approved lesson with each candidate that it passed over, and each reply rejected for its message."""
    entries = list(log)
    rejected = defaultdict[tuple[str, str], dict[str, str]](dict)
    for persona, lesson in entries:
        owner, message, reply = _key(persona, lesson)
        if lesson.rejected:
            rejected[owner, message][reply] = lesson.reply
        elif (owner, message) in rejected:
            rejected[owner, message].pop(reply, None)
    for persona, lesson in approved(entries):
        owner, message, reply = _key(persona, lesson)
        worse = {normalized(text): text for text in lesson.candidates if text.strip()} | rejected.get(
            (owner, message), {}
        )
        yield from ((persona, lesson, text) for key, text in worse.items() if key != reply)


def _key(persona: Persona, lesson: Lesson) -> tuple[str, str, str]:
    return persona.id, normalized(lesson.message), normalized(lesson.reply)
