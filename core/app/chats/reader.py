"""The rules' view of the store, inside one transaction."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from core.app.chats.searches import Search, Searches
from core.chat.effects import InvitedAs
from core.domain.answers import Answers
from core.domain.chats import Doubt, History, PersonState, Posted, Room
from core.domain.inbox import Item, Week
from core.domain.lessons import Lesson, Tally
from core.domain.personas import Persona
from core.domain.places import Person, Place
from core.store import access, chats, inbox, personas
from core.store.lessons import logs, usage
from core.store.lessons.index import StoredLog
from core.store.queues import outbox, roster, work
from core.store.transaction import Transaction


class RedisReader:
    """Implements `core.chat.reader.StoreReader`, which says what each method returns."""

    def __init__(self, transaction: Transaction, searches: Searches) -> None:
        self._transaction, self._client, self._searches = transaction, transaction.client, searches
        self._answers: dict[str, Answers] = {}
        # The rules ask these many times for one event.
        self._note = cache(partial(access.note, transaction.client))
        self._inbox = cache(partial(inbox.items, transaction.client))

    def room(self, place: Place) -> Room:
        return chats.room(self._transaction, place)

    def history(self, place: Place) -> History:
        return chats.history(self._transaction, place)

    def state(self, place: Place, person: Person) -> PersonState:
        return chats.state(self._transaction, place, person)

    def posted(self, platform: str, ref: str) -> Posted | None:
        return outbox.posted(self._client, platform, ref)

    def groups(self) -> list[Place]:
        return chats.groups(self._client)

    def persona(self, persona_id: str) -> Persona | None:
        return personas.get(self._transaction, persona_id)

    def personas(self, owner: str) -> list[Persona]:
        return personas.owned_by(self._transaction, owner)

    def count(self, persona: Persona, first: int = 1, last: int | None = None) -> int:
        return logs.count(self._client, persona, first, last)

    def lesson(self, persona: Persona, number: int) -> Lesson | None:
        return next(logs.between(self._client, persona, number, number), None)

    def newest(self, persona: Persona, count: int, skip: int = 0) -> list[Lesson]:
        return logs.newest(self._client, persona, count, skip)

    def search(
        self, persona: Persona, where: Callable[[Lesson], bool], count: int, *, words: str = "", first: int = 1
    ) -> list[Lesson]:
        return self._searches.run(Search(persona, where, count, words, max(first, 1)))

    def lessons_for(self, persona: Persona, message: str) -> list[Lesson]:
        return StoredLog(self._client, persona).for_message(message)

    def answers(self, persona: Persona) -> Answers:
        if persona.id not in self._answers:
            self._answers[persona.id] = Answers(StoredLog(self._client, persona))
        return self._answers[persona.id]

    def answer_numbers(self, persona: Persona, first: int) -> Iterator[int]:
        return StoredLog(self._client, persona).numbers_from(first)

    def times_given(self, persona: Persona, answer: int) -> tuple[int, float]:
        return usage.times_given(self._client, persona.id, answer)

    def usage(self, persona: Persona) -> tuple[dict[int, int], dict[int, int]]:
        return usage.totals(self._client, persona.id)

    def inbox(self, persona: Persona, asker: str = "") -> list[Item]:
        return self._inbox(persona.id, asker and f'"{asker}"')

    def inbox_size(self, persona: Persona) -> int:
        return inbox.size(self._client, persona.id)

    def item(self, persona: Persona, item_id: str) -> Item | None:
        return inbox.item(self._transaction, persona.id, item_id)

    def weeks(self, persona: Persona) -> dict[int, Week]:
        return inbox.weeks(self._client, persona.id)

    def default_for(self, team: str) -> str:
        return personas.default_for(self._transaction, team)

    def admins(self, team: str) -> list[str]:
        return self._note(access.ADMINS + team).split()

    def is_blocked(self, person_id: str) -> bool:
        return access.is_blocked(self._transaction, person_id)

    def tallies(self, persona: Persona) -> dict[str, Tally]:
        return logs.tallies(self._client, persona.id)

    def doubts(self, persona: Persona) -> tuple[Doubt, ...]:
        return chats.doubts(self._transaction, persona.id)

    def members(self) -> list[Person]:
        return access.members(self._client)

    def is_member(self, person_id: str) -> bool:
        return access.is_member(self._transaction, person_id)

    def owner_account(self) -> str:
        return access.owner_account(self._transaction)

    def invitation(self, digest: str) -> InvitedAs | None:
        return access.invitation(self._transaction, digest)

    def invite_link(self) -> str:
        return self._note(access.INVITE_LINK)

    def has_workers(self) -> bool:
        return roster.anyone(self._client)

    def has_memory(self) -> bool:
        return self._note(access.LEARNING) != "paper"

    def waiting(self) -> int:
        return work.depth(self._transaction)

    def recent_acts(self, person_id: str) -> int:
        return chats.recent_acts(self._transaction, person_id)
