"""Taking many lessons in at once, from a command or from a file sent to the bot, and taking them back as one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from core.chat.effects import AddLessons, Forget, SavePersona
from core.chat.events import Person
from core.chat.state import Library
from core.domain.lessons import Lesson
from core.domain.personas import MAX_LESSONS, Import, Persona
from core.domain.text import digest, normalized
from core.errors import TuteeError

VOICE_STEPS = 100  # a voice has settled by then, and each step takes a good part of a second
KEPT_IMPORTS = 20  # how many can be undone as one


def take_in(
    library: Library, persona: Persona, lessons: Sequence[Lesson], description: str, by: Person, now: float
) -> tuple[int, list[SavePersona | AddLessons]]:
    """How many of the lessons the persona lacks, and the effects that add those. It keeps a description of its own."""
    had = list(library.newest(persona.id))[::-1]
    if not (new := _unknown(lessons, had)):
        return 0, []
    if (total := len(had) + len(new)) > MAX_LESSONS:
        raise TuteeError(f"A persona holds up to {MAX_LESSONS:,} lessons, and this would make {total:,}.")
    sample = {step * len(new) // VOICE_STEPS for step in range(VOICE_STEPS)}
    numbered = tuple(
        replace(
            lesson,
            teacher=lesson.teacher or by.id,
            teacher_name=lesson.teacher_name if lesson.teacher else by.name,
            at=lesson.at or now,
            number=persona.last + 1 + index,
            # One with a number was exported, and takes the step that it took then, so the voice comes out the same.
            trains=lesson.trains and (lesson.number > 0 or index in sample),
        )
        for index, lesson in enumerate(new)
    )
    description = "" if persona.description else description
    this = Import(numbered[0].number, numbered[-1].number, by.id, digest(description))
    imports = (*persona.imports, this)[-KEPT_IMPORTS:]
    saved = replace(persona, imports=imports, description=persona.description or description)
    return len(new), [SavePersona(saved), AddLessons(persona.id, numbered)]


def tally(added: int, read: int) -> str:
    """What follows the count of new lessons."""
    return f" It had the other {read - added:,} already." if added < read else ""


def undo(library: Library, persona: Persona, first: int | None = None) -> tuple[int, list[SavePersona | Forget]]:
    """How many lessons are left of the import that began at a number, or of the latest, and what forgets them."""
    for each in reversed(persona.imports):
        if first in (None, each.first) and (count := library.count(persona.id, each.first, each.last)):
            description = "" if digest(persona.description) == each.description else persona.description
            imports = tuple(other for other in persona.imports if other != each)
            saved = replace(persona, imports=imports, description=description)
            return count, [SavePersona(saved), Forget(persona.id, each.first, each.last)]
    raise TuteeError(f'"{persona.name}" has no {"such " * bool(first)}import to undo.')


def _unknown(lessons: Sequence[Lesson], had: list[Lesson]) -> list[Lesson]:
    """Those that the log lacks, and those that it has but has since overruled: the file has the last word."""
    spare = Counter((lesson.message, *_verdict(lesson)) for lesson in had)
    new = []
    for lesson in lessons:
        spare[key := (lesson.message, *_verdict(lesson))] -= 1
        if spare[key] < 0:
            new.append(lesson)
    standing = _last_words((*had, *new))
    return new + [
        last for message, last in _last_words(lessons).items() if _verdict(standing[message]) != _verdict(last)
    ]


def _verdict(lesson: Lesson) -> tuple[str, bool]:
    return lesson.reply, lesson.rejected


def _last_words(lessons: Iterable[Lesson]) -> dict[str, Lesson]:
    return {normalized(lesson.message): lesson for lesson in lessons}
