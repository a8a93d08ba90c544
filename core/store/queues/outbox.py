"""Messages that wait to be sent: a list for each room, in order."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from core.domain.chats import Posted
from core.domain.outgoing import OutboxEntry, Outgoing, Typing
from core.store import keys
from core.store.codec import decode, encode
from core.store.connection import Client
from core.store.transaction import WRITE_EVEN_IF_FULL, Transaction, script, transact

KEPT_SECONDS = 7 * keys.DAY
LEAD_SECONDS = 5

# Removes the first entry if it is the one that was sent, and returns the entry that is then first.
_NEXT = """
local head = redis.call('LINDEX', KEYS[1], 0)
if head and string.find(head, '{"id":"' .. ARGV[1] .. '"', 1, true) == 1 then redis.call('LPOP', KEYS[1]) end
head = redis.call('LINDEX', KEYS[1], 0)
if not head then redis.call('SREM', KEYS[2], ARGV[2]) end
return head
"""
# redis-py's Lock would do this, but cannot be taken while Redis is full, and people must still be told of that.
_LEAD = f"""
local leader = redis.call('GET', KEYS[1])
if leader and leader ~= ARGV[1] then return 0 end
{WRITE_EVEN_IF_FULL}
if ARGV[2] == '0' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2]) end
return 1
"""


def post(transaction: Transaction, message: Outgoing, persona_id: str) -> None:
    """Add a message to its room's outbox. `persona_id` says whose text it may hold."""
    platform, room = message.place.platform, message.place.room
    key, rooms = keys.outbox(platform, room), keys.outbox_rooms(platform)
    if isinstance(message.content, Typing) and transaction.peek("EXISTS", key):
        return  # it would be stale by its turn, and such signs would pile up while the platform is down
    entry = OutboxEntry(secrets.token_hex(8), persona_id, message)
    transaction.writes.rpush(key, encode(entry)).expire(key, KEPT_SECONDS)
    transaction.writes.sadd(rooms, room).expire(rooms, KEPT_SECONDS).publish(rooms, room)


def rooms_with_messages(client: Client, rooms: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return those of the rooms, each a platform and a room's id, whose outbox is not empty."""
    pipeline = client.pipeline(transaction=False)
    for room in rooms:
        pipeline.exists(keys.outbox(*room))
    return [room for room, exists in zip(rooms, pipeline.execute(), strict=True) if exists]


def edit(transaction: Transaction, platform: str, room: str, change: Callable[[OutboxEntry], OutboxEntry]) -> None:
    """Change a room's unsent messages where they stand. Of two changes to one message, the later holds."""
    key = keys.outbox(platform, room)
    for index, data in enumerate(transaction.client.lrange(key, 0, -1)):
        if (changed := change(entry := decode(OutboxEntry, data))) != entry:
            transaction.expect(data, "LINDEX", key, index)
            transaction.writes.lset(key, index, encode(changed))


def delete(transaction: Transaction, platform: str, room: str) -> None:
    transaction.writes.delete(keys.outbox(platform, room)).srem(keys.outbox_rooms(platform), room)


def posted(client: Client, platform: str, ref: str) -> Posted | None:
    data = client.get(keys.posted(platform, ref))
    return decode(Posted, data) if data else None


class Outbox:
    """One platform's outboxes, as its sender uses them."""

    def __init__(self, client: Client, platform: str) -> None:
        self._client, self._platform = client, platform

    def rooms(self) -> list[str]:
        """Return the rooms that have something to send."""
        return [room.decode() for room in self._client.smembers(keys.outbox_rooms(self._platform))]

    def has_messages(self, room: str) -> bool:
        return bool(rooms_with_messages(self._client, [(self._platform, room)]))

    def next(self, room: str, sent: str = "") -> OutboxEntry | None:
        """Remove the entry with the id `sent`, and return the next. A room that has none leaves the list of rooms."""
        names = [keys.outbox(self._platform, room), keys.outbox_rooms(self._platform)]
        data = script(self._client, _NEXT)(names, [sent, room])
        return decode(OutboxEntry, data) if data else None

    def note_posted(self, ref: str, where: Posted) -> None:
        """Remember which exchange one of the platform's messages shows, so that a reaction to it can find that."""
        key = keys.posted(self._platform, ref)
        transact(self._client, lambda transaction: transaction.put(key, where, KEPT_SECONDS))

    def posted(self, ref: str) -> Posted | None:
        return posted(self._client, self._platform, ref)

    @contextmanager
    def subscribe(self) -> Iterator[Callable[[float], str | None]]:
        """Give a function that waits up to some seconds for a new message, and returns its room."""
        with self._client.pubsub(ignore_subscribe_messages=True) as subscription:
            subscription.subscribe(keys.outbox_rooms(self._platform))

            def wait(seconds: float) -> str | None:
                announcement = subscription.get_message(timeout=seconds)
                return str(announcement["data"].decode()) if announcement else None

            yield wait

    def has_sender(self) -> bool:
        return bool(self._client.exists(keys.sender(self._platform)))

    def lead(self, sender_id: str, seconds: int = LEAD_SECONDS) -> bool:
        """Become or stay the platform's one sender, and say whether that worked. Zero seconds steps down."""
        return bool(script(self._client, _LEAD)([keys.sender(self._platform)], [sender_id, seconds]))
