"""Decides what a file adds to a persona, and takes that back as one. Chats and the command line both come here."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from core.chat import personas
from core.chat.context import EventContext
from core.chat.effects import Forget
from core.chat.roles import need_owner, need_unlocked
from core.domain.lessons import Lesson
from core.domain.personas import MAX_LESSONS, Import, Persona
from core.domain.places import Person
from core.domain.sentences import Refusal
from core.domain.standing import by_message, standing
from core.domain.text import digest, normalized

VOICE_STEPS = 100  # a voice has settled by then, and each step takes a good part of a second
KEPT_IMPORTS = 20  # how many of the latest imports can be undone as one


@dataclass(frozen=True, slots=True)
class Result:
    persona: Persona
    first: int  # the number of the first new lesson
    added: int
    known: int  # the file's other lessons, which the persona had already


def need_to_import(context: EventContext, persona_id: str) -> Persona:
    if not (persona := personas.find(context, persona_id)):
        raise Refusal("files.persona_gone_before_import")
    need_owner(context, persona, "import")
    if persona.locked and context.place.capabilities.is_local:
        raise Refusal("files.locked", name=persona.qualified_name)
    need_unlocked(context, persona)
    return persona


def importer(context: EventContext, persona: Persona) -> Person:
    """Return whose lessons a file's become. The operator imports into a private persona on its owner's behalf."""
    if not context.place.capabilities.is_local:
        return Person(context.me, context.person.name)
    return Person(persona.owner if persona.creator == persona.owner else context.me)


def select_new(lessons: Sequence[Lesson], log: Iterable[Lesson], by: Person) -> list[Lesson]:
    """Return the lessons that the log lacks, then those that it has overruled, as the file has the last word."""
    had = [Lesson(each.message, each.reply, teacher=each.teacher, kind=each.kind) for each in log]
    unmatched, new = Counter(map(_verdict, had)), []
    for lesson in lessons:
        unmatched[verdict := _verdict(lesson)] -= 1
        if unmatched[verdict] < 0:
            new.append(lesson)
    if len(new) < len(lessons):
        merged = by_message((*had, *new))
        for message, group in by_message(lessons).items():
            if len(merged[message]) > 1:
                new += _overruled(
                    *(standing([_signed(each, by) for each in part]) for part in (group, merged[message]))
                )
    if (total := len(had) + len(new)) > MAX_LESSONS:
        raise Refusal("files.too_many_lessons", limit=MAX_LESSONS, total=total)
    return new


def _verdict(lesson: Lesson) -> tuple[str, str, bool]:
    return lesson.message, lesson.reply, lesson.rejected


def _signed(lesson: Lesson, by: Person) -> Lesson:
    return lesson if lesson.teacher else replace(lesson, teacher=by.id, teacher_name=by.name)


def _overruled(in_file: list[Lesson], in_log: list[Lesson]) -> list[Lesson]:
    """Given what stands for one message in the file and in the log, return what makes the log agree."""
    rejected = {normalized(each.reply) for each in in_log if each.rejected}
    missing = [each for each in in_file if each.rejected and normalized(each.reply) not in rejected]
    wanted, given = ([each for each in lessons if not each.rejected][-1:] for lessons in (in_file, in_log))
    if wanted and [each.reply for each in wanted] != [each.reply for each in given]:
        missing += wanted
    return missing


def numbered(new: Sequence[Lesson], by: Person, first: int, now: float) -> Iterable[Lesson]:
    """Yield the new lessons as they are stored. The voice takes its steps on an even sample of them."""
    sample = {step * len(new) // VOICE_STEPS for step in range(VOICE_STEPS)}
    for index, lesson in enumerate(new):
        yield replace(
            lesson,
            teacher=lesson.teacher or by.id,
            teacher_name=lesson.teacher_name if lesson.teacher else by.name,
            at=lesson.at or now,
            number=first + index,
            # One with a number was exported. It takes the step that it took then, so the voice comes out the same.
            trains=lesson.trains and (lesson.number > 0 or index in sample),
        )


def record(context: EventContext, persona: Persona, done: Import, description: str) -> None:
    """Note a finished import with its persona, which takes the file's description unless it has its own."""
    if description and not persona.description:
        persona = replace(persona, description=description, described_by=done.by)
        done = replace(done, description=digest(description))
    # An import of other teachers' lessons is never dropped from the list, as erasing one of them must know of it.
    latest = (*persona.imports, done)
    older = (each for each in latest[:-KEPT_IMPORTS] if each.has_other_teachers)
    context.save(replace(persona, imports=(*older, *latest[-KEPT_IMPORTS:])))


def find(context: EventContext, persona: Persona, first: int | None = None) -> tuple[Import, int]:
    """Return the import that began at a number, or else the latest, with how many of its lessons are left."""
    for each in reversed(persona.imports):
        if first in (None, each.first) and (count := context.reader.count(persona, each.first, each.last)):
            return each, count
    if first:
        raise Refusal("files.no_such_import", name=persona.name)
    raise Refusal("files.no_import", name=persona.name)


def undo(context: EventContext, persona: Persona, first: int | None = None) -> int:
    """Forget an import's lessons and the description that it gave, and return how many lessons that was."""
    need_owner(context, persona, "undo_import")
    undone, count = find(context, persona, first)
    if digest(persona.description) == undone.description:
        persona = replace(persona, description="", described_by="")
    context.save(replace(persona, imports=tuple(each for each in persona.imports if each != undone)))
    context.do(Forget(persona.id, undone.first, undone.last))
    return count
