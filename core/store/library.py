"""The rules' read-only view of the store, inside one transaction.

Every change to a log also changes its persona's record, so watching the record vouches for the log and its indexes.
"""

import math
from collections.abc import Iterator
from typing import Literal

from core.chat.effects import SaveDoubts
from core.chat.state import Doubt, Posted
from core.domain.lessons import Lesson, Tally
from core.domain.personas import Persona
from core.store import keys, logs, roster, sifting
from core.store.codec import decode
from core.store.transaction import Transaction

SAME_MESSAGE = 50  # how many lessons for one message are looked at
INVITE_LINK = "invite-link"  # a note


class StoreLibrary:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction, self._client = transaction, transaction.client
        self._owner_account: str | None = None

    def persona(self, persona_id: str) -> Persona | None:
        return self._transaction.get(keys.persona(persona_id), Persona)

    def personas(self, owner: str) -> list[Persona]:
        ids = [each.decode() for each in self._transaction.client.smembers(keys.owned(owner))]
        self._transaction.prefetch({keys.persona(each): Persona for each in ids})
        return sorted(filter(None, map(self.persona, ids)), key=lambda persona: (persona.created, persona.name))

    def count(self, persona_id: str, first: int = 0, last: float = math.inf) -> int:
        return int(self._client.zcount(keys.log(persona_id), first, last))

    def lesson(self, persona_id: str, number: int) -> Lesson | None:
        return next(
            (decode(Lesson, each) for each in self._client.zrangebyscore(keys.log(persona_id), number, number)), None
        )

    def newest(self, persona_id: str, skip: int = 0) -> Iterator[Lesson]:
        size = 16  # most callers want a few, and /stats wants thousands
        while page := self._client.zrange(keys.log(persona_id), skip, skip + size - 1, desc=True):
            yield from (decode(Lesson, data) for data in page)
            skip, size = skip + size, min(size * 4, 2048)

    def likely_to_hold(self, persona_id: str, terms: list[str]) -> Iterator[Lesson]:
        # Case folding makes "ss" of "ß", which Redis would not find.
        longest = max((sifting.needle(part) for term in terms for part in term.split("ss")), key=len, default=b"")
        return sifting.sift(self._client, persona_id, [longest])

    def lessons_for(self, persona_id: str, message: str) -> list[Lesson]:
        start = logs._message_prefix(message)
        entries = self._client.zrevrangebylex(keys.by_message(persona_id), f"({start}~", f"[{start}", 0, SAME_MESSAGE)
        return list(filter(None, (self.lesson(persona_id, int(entry[len(start) :])) for entry in entries)))

    def posted(self, platform: str, ref: str) -> Posted | None:
        data = self._client.get(keys.posted(platform, ref))
        return decode(Posted, data) if data else None

    def tallies(self, persona_id: str) -> dict[str, Tally]:
        return logs.tallies(self._client, persona_id)

    def doubts(self, persona_id: str) -> tuple[Doubt, ...]:
        saved = self._transaction.get(keys.doubts(persona_id), SaveDoubts)
        return saved.doubts if saved else ()

    def members(self) -> dict[str, str]:
        return {person.decode(): name.decode() for person, name in self._client.hgetall(keys.MEMBERS).items()}

    def is_member(self, person_id: str) -> bool:
        return bool(self._client.hexists(keys.MEMBERS, person_id))

    def owner_account(self) -> str:
        if self._owner_account is None:
            self._owner_account = (self._client.get(keys.OWNER_ACCOUNT) or b"").decode()
        return self._owner_account

    def invitation(self, digest: str) -> Literal["owner", "member"] | None:
        key = keys.invitation(digest)
        role = self._transaction.client.get(key)
        self._owner_account = None  # read it again, now that it is watched
        return None if role is None else "owner" if role == b"owner" else "member"

    def invite_link(self) -> str:
        return str((self._client.hget(keys.NOTES, INVITE_LINK) or b"").decode())

    def has_workers(self) -> bool:
        return roster.anyone(self._client)

    def waiting(self) -> int:
        return int(self._client.zcard(keys.PENDING))

    def recent_acts(self, person_id: str) -> int:
        return int(self._client.get(keys.acts(person_id)) or 0)
