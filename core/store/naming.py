"""Personas as the command line names them, and importing lessons into one."""

import secrets
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from core.errors import TuteeError
from core.lessons import Lesson, gist
from core.personas import MAX_LESSONS, MAX_PERSONAS, OWNER, Persona, persona_name
from core.store import logs
from core.store.library import StoreLibrary
from core.store.transaction import Transaction

IMPORT_STEPS = 100  # a voice has settled by then, and each step takes a good part of a second


def find(transaction: Transaction, qualified_name: str, *, create: bool = False) -> Persona:
    """`faq` is the owner's, and `telegram:42/faq` someone else's."""
    owner, _, name = qualified_name.strip().rpartition("/")
    owner, name = owner or OWNER, persona_name(name)
    personas = StoreLibrary(transaction).personas(owner)
    if persona := next((persona for persona in personas if persona.name == name), None):
        return persona
    if not create or not (personas or owner == OWNER):
        raise TuteeError(f'There is no persona "{qualified_name}": `tutee status` lists those that there are.')
    if len(personas) >= MAX_PERSONAS:
        raise TuteeError(f"There are {MAX_PERSONAS} personas already: delete one first.")
    persona = Persona(secrets.token_hex(5), owner, name, OWNER, time.time())
    logs.save_persona(transaction, persona)
    return persona


def import_lessons(transaction: Transaction, qualified_name: str, lessons: Sequence[Lesson]) -> tuple[Persona, int]:
    """Add those of the lessons that the persona does not have yet, and say how many that was."""
    persona = find(transaction, qualified_name, create=True)
    teacher, now = persona.owner if persona.creator == persona.owner else OWNER, time.time()
    had = list(logs.between(transaction.client, persona.id))
    new = _unknown([replace(each, teacher=each.teacher or teacher, at=each.at or now) for each in lessons], had)
    total = len(had)
    if total + len(new) > MAX_LESSONS:
        raise TuteeError(f"A persona holds up to {MAX_LESSONS:,} lessons, and this would make {total + len(new):,}.")
    if new:
        trainers = [index for index, lesson in enumerate(new) if lesson.trains]
        sample = {trainers[step * len(trainers) // IMPORT_STEPS] for step in range(IMPORT_STEPS) if trainers}
        numbered = [
            replace(lesson, number=persona.last + 1 + index, trains=index in sample) for index, lesson in enumerate(new)
        ]
        logs.append(transaction, persona, numbered)
    return persona, len(new)


def _unknown(lessons: list[Lesson], had: list[Lesson]) -> list[Lesson]:
    """Those that the log lacks, and those that it has but has since replaced: the file has the last word."""
    spare = Counter((lesson.message, lesson.reply) for lesson in had)
    new = []
    for lesson in lessons:
        spare[lesson.message, lesson.reply] -= 1
        if spare[lesson.message, lesson.reply] < 0:
            new.append(lesson)
    standing = {gist(lesson.message): lesson.reply for lesson in (*had, *new)}
    wanted = {gist(lesson.message): lesson for lesson in lessons}
    return new + [lesson for message, lesson in wanted.items() if standing[message] != lesson.reply]
