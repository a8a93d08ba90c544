"""The door to the store, for bots, workers and commands."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from core import metrics
from core.chat import access
from core.chat.events import Event
from core.chat.rules import Outcome
from core.chat.scene import Scene
from core.chat.state import Desk, Library, Posted
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.store import chats, keys, logs, personas, roster
from core.store.codec import decode
from core.store.connection import Client, connect
from core.store.library import StoreLibrary
from core.store.transaction import Transaction, transact
from core.store.work import Work

T = TypeVar("T")


class Store:
    def __init__(self, url: str) -> None:
        self.url = url
        self.client: Client = connect(url)
        self.work = Work(self.client)

    def transact(self, body: Callable[[Transaction], T]) -> T:
        return transact(self.client, body)

    def handle(self, event: Event) -> Outcome | None:
        """Store an event and all that follows from it. Only after this may its platform be acknowledged."""
        outcome = self.transact(lambda transaction: chats.handle(transaction, event))
        metrics.EVENTS.labels(event.place.interface, type(event.what).__name__.lower()).inc()
        return outcome

    def look(self, event: Event, query: Callable[[Scene], T]) -> T:
        """Ask the rules something from a person's point of view, and change nothing."""

        def body(transaction: Transaction) -> T:
            chat = chats.load(transaction, event)
            return query(Scene(chat, event, StoreLibrary(transaction), time.time(), secrets.SystemRandom()))

        return self.transact(body)

    def read(self, query: Callable[[Library], T]) -> T:
        return self.transact(lambda transaction: query(StoreLibrary(transaction)))

    def invite(self) -> str:
        """A new one-time link."""

        def body(transaction: Transaction) -> str:
            invite, link = access.invitation(StoreLibrary(transaction), secrets.token_urlsafe(18))
            chats.apply(transaction, invite)
            return link

        return self.transact(body)

    def posted(self, platform: str, ref: str) -> Posted | None:
        return self.read(lambda library: library.posted(platform, ref))

    def desk(self, key: str) -> Desk | None:
        data = self.client.get(key)
        return decode(Desk, data) if data else None

    def persona(self, persona_id: str) -> Persona | None:
        data = self.client.get(keys.persona(persona_id))
        return decode(Persona, data) if data else None

    def personas(self) -> list[Persona]:
        return sorted(personas.read_all(self.client), key=lambda persona: persona.qualified_name)

    def counts(self, personas: Sequence[Persona]) -> list[int]:
        pipeline = self.client.pipeline(transaction=False)
        for persona in personas:
            pipeline.zcard(keys.log(persona.id))
        return list(pipeline.execute())

    def lessons(self, persona_id: str) -> Iterator[Lesson]:
        persona = self.persona(persona_id)
        return logs.between(self.client, persona) if persona else iter(())

    def workers(self) -> list[roster.WorkerInfo]:
        return roster.alive(self.client)

    def note(self, name: str) -> str:
        return str((self.client.hget(keys.NOTES, name) or b"").decode())

    def set_notes(self, notes: dict[str, str]) -> None:
        self.client.hset(keys.NOTES, mapping=notes)
