"""Personas as the command line names them, and importing lessons into one."""

import secrets
import time
from collections.abc import Sequence

from core.chat import imports, managing
from core.chat.events import Person
from core.domain.lessons import Lesson
from core.domain.personas import MAX_PERSONAS, OWNER, Persona, persona_name
from core.errors import TuteeError
from core.store import chats
from core.store import personas as store_personas
from core.store.library import StoreLibrary
from core.store.transaction import Transaction


def find(transaction: Transaction, qualified_name: str, *, create: bool = False) -> Persona:
    """`faq` is the owner's, and `telegram:42/faq` someone else's."""
    owner, _, name = qualified_name.strip().rpartition("/")
    owner, name = owner or OWNER, persona_name(name)
    personas = StoreLibrary(transaction).personas(owner)
    if persona := next((persona for persona in personas if persona.name == name), None):
        return persona
    if not create or not (personas or owner == OWNER):
        names = ", ".join(each.qualified_name for each in personas[:20])
        remedy = f"choose one of {names}" if names else "`tutee chat` or `tutee import` makes one"
        raise TuteeError(f'There is no persona "{qualified_name}": {remedy}.')
    if len(personas) >= MAX_PERSONAS:
        raise TuteeError(f"There are {MAX_PERSONAS} personas already: delete one first.")
    persona = Persona(secrets.token_hex(5), owner, managing.unreserved(name), OWNER, time.time())
    store_personas.save(transaction, persona)
    return persona


def import_lessons(
    transaction: Transaction, qualified_name: str, lessons: Sequence[Lesson], description: str = ""
) -> tuple[Persona, int]:
    """Add those of the lessons that the persona does not have yet, and say how many that was."""
    persona = find(transaction, qualified_name, create=True)
    if persona.locked:
        raise TuteeError(f'"{persona.qualified_name}" is locked: send /persona unlock in a chat that uses it.')
    teacher = Person(persona.owner if persona.creator == persona.owner else OWNER)
    added, effects = imports.take_in(StoreLibrary(transaction), persona, lessons, description, teacher, time.time())
    for effect in effects:
        chats.apply(transaction, effect)
    return persona, added


def undo_import(transaction: Transaction, qualified_name: str) -> int:
    """Forget the lessons of the persona's latest import, and say how many that was."""
    forgotten, effects = imports.undo(StoreLibrary(transaction), find(transaction, qualified_name))
    for effect in effects:
        chats.apply(transaction, effect)
    return forgotten
