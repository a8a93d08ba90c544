"""The records of conversations: rooms, histories, people's states, and the messages kept for the drill."""

from collections.abc import Callable, Iterator, Sequence

from core.domain.chats import KEPT_SECONDS, Chat, Doubt, Doubts, History, PersonState, Room
from core.domain.places import Person, Place
from core.store import keys
from core.store.codec import decode
from core.store.connection import Client
from core.store.queues import work
from core.store.transaction import Transaction

Record = History | PersonState | Doubts  # those that hold people's text
SEEN_SECONDS = 2 * keys.DAY  # platforms repeat an event for up to a day
PAGE = 100


def is_new_event(transaction: Transaction, platform: str, event_id: str) -> bool:
    """Say whether an event comes for the first time, and note that it has come."""
    key = keys.seen(f"{platform}:{event_id}")
    if transaction.read("EXISTS", key):
        return False
    transaction.writes.set(key, 1, ex=SEEN_SECONDS)
    return True


def count_act(transaction: Transaction, person_id: str) -> None:
    transaction.writes.set(keys.acts(person_id), 0, ex=60, nx=True).incr(keys.acts(person_id))


def recent_acts(transaction: Transaction, person_id: str) -> int:
    return int(transaction.peek("GET", keys.acts(person_id)) or 0)


def load(transaction: Transaction, place: Place, person: Person) -> Chat:
    """Read a chat's three records in one round trip."""
    transaction.read_ahead(*(("GET", key) for key in _keys(place, person)))
    return Chat(room(transaction, place), history(transaction, place), state(transaction, place, person))


def room(transaction: Transaction, place: Place) -> Room:
    return transaction.get(keys.room(place.platform, place.room), Room) or Room()


def history(transaction: Transaction, place: Place) -> History:
    return transaction.get(keys.history(place), History) or History()


def state(transaction: Transaction, place: Place, person: Person) -> PersonState:
    return transaction.get(keys.state(place, person.id), PersonState) or PersonState(place, person)


def read_state(client: Client, key: str) -> PersonState | None:
    """Return a person's state outside any transaction."""
    data = client.get(key)
    return decode(PersonState, data) if data else None


def save(transaction: Transaction, place: Place, after: Chat) -> None:
    """Store what has changed of a chat, and keep the workers' queue in step with its request."""
    person = after.state.person
    before, (room_key, history_key, state_key) = load(transaction, place, person), _keys(place, person)
    if after.room != before.room:
        transaction.put(room_key, after.room, KEPT_SECONDS if place.capabilities.is_local else None)
        if place.gated:
            is_listed = after.room.enabled or after.room.disabled_by_owner
            (transaction.writes.sadd if is_listed else transaction.writes.srem)(keys.GROUPS, room_key)
    if after.history != before.history:
        transaction.put(history_key, after.history, KEPT_SECONDS)
    if (after.history, after.state) != (before.history, before.state):
        transaction.put(state_key, after.state, KEPT_SECONDS)
        request = after.state.open_request  # an inbox can be opened from a chat that uses another persona
        for whose in {after.room.persona, request.persona if request else "", person.id} - {""}:
            track(transaction, whose, state_key, history_key)
        for quoted in (*request.inbox.askers, *request.inbox.authors) if request and request.inbox else ():
            track(transaction, keys.quoting(quoted), state_key)
    old, new = before.state.request, after.state.request
    if new and not (old and old.id == new.id):
        work.add_request(transaction, state_key, new.style)
    elif old and not new:
        work.drop(transaction, state_key)


def delete(transaction: Transaction, place: Place, person: Person) -> None:
    transaction.writes.delete(*_keys(place, person))
    work.drop(transaction, keys.state(place, person.id))


def groups(client: Client) -> list[Place]:
    """Return the gated places that are enabled, or that the owner has disabled."""
    names = sorted(key.decode().removeprefix(keys.ROOMS) for key in client.smembers(keys.GROUPS))
    return [Place(platform, room_id, shared=True, gated=True) for platform, room_id in (n.split("|", 1) for n in names)]


def doubts(transaction: Transaction, persona_id: str) -> tuple[Doubt, ...]:
    saved = transaction.get(keys.doubts(persona_id), Doubts)
    return saved.doubts if saved else ()


def save_doubts(transaction: Transaction, persona_id: str, kept: tuple[Doubt, ...]) -> None:
    """Store a persona's doubts, of which only the first may be new."""
    transaction.put(keys.doubts(persona_id), Doubts(kept) if kept else None, KEPT_SECONDS)
    if kept:
        track(transaction, kept[0].asker, keys.doubts(persona_id))


def track(transaction: Transaction, whose: str, *record_keys: str) -> None:
    """Note which records may hold a persona's or a person's text, so that it can be erased."""
    now, key = transaction.now, keys.tracked(whose)
    transaction.writes.zadd(key, dict.fromkeys(record_keys, now + KEPT_SECONDS))
    transaction.writes.zremrangebyscore(key, 0, now - KEPT_SECONDS).expire(key, 2 * KEPT_SECONDS)


def tracked(client: Client, whose: str) -> list[str]:
    """Return the keys of the records that may hold a persona's or a person's text."""
    return [key.decode() for key in client.zrange(keys.tracked(whose), 0, -1)]


def count_tracked(client: Client, whose: str) -> int:
    return int(client.zcard(keys.tracked(whose)))


def stop_tracking(transaction: Transaction, whose: str) -> None:
    transaction.writes.delete(keys.tracked(whose))


def read_records(client: Client, record_keys: Sequence[str]) -> Iterator[dict[str, Record]]:
    """Yield those of the records that exist, a page at a time, outside any transaction."""
    for first in range(0, len(record_keys), PAGE):
        page = record_keys[first : first + PAGE]
        yield {key: decode(_kind(key), data) for key, data in zip(page, client.mget(page), strict=True) if data}


def edit_record(transaction: Transaction, key: str, edit: Callable[[Record], Record | None]) -> None:
    """Change a record, if it exists. An edit that returns None deletes it."""
    if record := transaction.get(key, _kind(key)):
        edited = edit(record)
        transaction.put(key, None if edited == Doubts(()) else edited, KEPT_SECONDS)


def _kind(key: str) -> type[Record]:
    if key.startswith(keys.states()):
        return PersonState
    return Doubts if key.startswith(keys.doubts("")) else History


def _keys(place: Place, person: Person) -> tuple[str, str, str]:
    return keys.room(place.platform, place.room), keys.history(place), keys.state(place, person.id)
