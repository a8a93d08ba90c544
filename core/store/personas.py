"""Personas' records, and the lists of them for each owner."""

from collections.abc import Iterator
from dataclasses import replace

from core.domain.personas import Persona
from core.store import inbox, keys
from core.store.codec import decode
from core.store.connection import Client
from core.store.lessons import logs
from core.store.transaction import Transaction

PAGE = 1000
_OF_THE_LOG = ("last", "last_answer", "epoch", "changes", "removals")


def get(transaction: Transaction, persona_id: str) -> Persona | None:
    return transaction.get(keys.persona(persona_id), Persona)


def read(client: Client, persona_id: str) -> Persona | None:
    """Return a persona's record outside any transaction."""
    data = client.get(keys.persona(persona_id))
    return decode(Persona, data) if data else None


def read_all(client: Client, mentioning: str = "") -> Iterator[Persona]:
    """Yield every persona, or only those whose record holds some text, such as a person's id."""
    ids = [each.decode() for each in client.smembers(keys.PERSONAS)]
    for first in range(0, len(ids), PAGE):
        records = client.mget(map(keys.persona, ids[first : first + PAGE]))
        yield from (decode(Persona, data) for data in records if data and mentioning.encode() in data)


def owned_by(transaction: Transaction, owner: str) -> list[Persona]:
    """Return an owner's personas, the oldest first."""
    ids = [each.decode() for each in transaction.client.smembers(keys.owned(owner))]
    transaction.expect(len(ids), "SCARD", keys.owned(owner))
    transaction.read_ahead(*(("GET", keys.persona(each)) for each in ids))
    found = filter(None, (get(transaction, each) for each in ids))
    return sorted(found, key=lambda persona: (persona.created, persona.name))


def save(transaction: Transaction, persona: Persona) -> None:
    """Store a new or changed persona. The fields that describe its log keep their stored values."""
    if before := get(transaction, persona.id):
        persona = replace(persona, **{name: getattr(before, name) for name in _OF_THE_LOG})
    if not before or before.owner != persona.owner:
        if before:
            transaction.writes.srem(keys.owned(before.owner), persona.id)
        transaction.writes.sadd(keys.owned(persona.owner), persona.id).sadd(keys.PERSONAS, persona.id)
    transaction.put(keys.persona(persona.id), persona)


def default_for(transaction: Transaction, team: str) -> str:
    """Return the id of the persona that was assigned to a team. That persona may have been deleted since."""
    return str((transaction.read("HGET", keys.DEFAULTS, team) or b"").decode())


def set_default(transaction: Transaction, team: str, persona_id: str) -> None:
    transaction.writes.hset(keys.DEFAULTS, team, persona_id)


def delete(transaction: Transaction, persona: Persona) -> None:
    logs.delete_all(transaction, persona)
    inbox.delete(transaction, persona.id)
    transaction.put(keys.persona(persona.id), None)
    transaction.writes.srem(keys.owned(persona.owner), persona.id).srem(keys.PERSONAS, persona.id)
