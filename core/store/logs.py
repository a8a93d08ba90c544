"""Personas and their lesson logs: reading them, and adding to them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.chat.state import Tally
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.domain.text import digest, normalized
from core.store import keys, work
from core.store.codec import decode, encode
from core.store.connection import Client
from core.store.transaction import Transaction

PAGE = 2048


def between(client: Client, persona_id: str, after: int = 0, upto: int | str = "+inf") -> Iterator[Lesson]:
    """Lessons in order, a page at a time."""
    while True:
        page = [decode(Lesson, data) for data in client.zrangebyscore(keys.log(persona_id), f"({after}", upto, 0, PAGE)]
        yield from page
        if len(page) < PAGE:
            return
        after = page[-1].number


def all_personas(client: Client) -> list[Persona]:
    ids = [each.decode() for each in client.smembers(keys.PERSONAS)]
    return [decode(Persona, data) for data in client.mget(map(keys.persona, ids)) if data] if ids else []


def save_persona(transaction: Transaction, persona: Persona) -> None:
    before = transaction.get(keys.persona(persona.id), Persona)
    if before and before.owner != persona.owner:
        transaction.writes.srem(keys.owned(before.owner), persona.id)
    if not before or before.owner != persona.owner:
        list_persona(transaction, persona)
    transaction.put(keys.persona(persona.id), persona)


def list_persona(transaction: Transaction, persona: Persona) -> None:
    transaction.writes.sadd(keys.owned(persona.owner), persona.id).sadd(keys.PERSONAS, persona.id)


def tallies(client: Client, persona_id: str) -> dict[str, Tally]:
    return {teacher.decode(): decode(Tally, data) for teacher, data in client.hgetall(keys.tallies(persona_id)).items()}


def append(transaction: Transaction, persona: Persona, lessons: Sequence[Lesson]) -> None:
    write(transaction, persona.id, lessons, onto=tallies(transaction.client, persona.id))
    transaction.put(keys.persona(persona.id), replace(persona, last=lessons[-1].number))


def write(transaction: Transaction, persona_id: str, lessons: Sequence[Lesson], onto: dict[str, Tally]) -> None:
    """Store numbered lessons with their indexes, and have a worker learn them."""
    for first in range(0, len(lessons), PAGE):
        page = lessons[first : first + PAGE]
        transaction.writes.zadd(keys.log(persona_id), {encode(lesson): lesson.number for lesson in page})
        transaction.writes.zadd(keys.by_message(persona_id), {message_entry(lesson): 0 for lesson in page})
    recount(transaction, persona_id, onto, lessons, +1)
    work.add_learning(transaction, persona_id)


def rewrite(transaction: Transaction, persona_id: str, lesson: Lesson) -> None:
    transaction.writes.zremrangebyscore(keys.log(persona_id), lesson.number, lesson.number)
    transaction.writes.zadd(keys.log(persona_id), {encode(lesson): lesson.number})


def recount(
    transaction: Transaction, persona_id: str, counts: dict[str, Tally], lessons: Sequence[Lesson], sign: int
) -> None:
    names = {lesson.teacher: lesson.teacher_name for lesson in lessons}
    for teacher, change in Counter(lesson.teacher for lesson in lessons).items():
        before = counts.get(teacher, Tally("", 0))
        if count := before.count + sign * change:
            tally = Tally((sign > 0 and names[teacher]) or before.name, count)
            transaction.writes.hset(keys.tallies(persona_id), teacher, encode(tally))
            transaction.writes.sadd(keys.taught(teacher), persona_id)
        else:
            transaction.writes.hdel(keys.tallies(persona_id), teacher).srem(keys.taught(teacher), persona_id)


def message_prefix(message: str) -> str:
    return digest(normalized(message))[:16] + ":"


def message_entry(lesson: Lesson) -> str:
    return f"{message_prefix(lesson.message)}{lesson.number:010}"
