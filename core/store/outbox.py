"""Messages that wait to be sent: a list for each room, in order."""

import secrets
from dataclasses import dataclass, replace

from core.chat.effects import Message
from core.chat.erasure import Erasure
from core.chat.state import Posted
from core.store import keys
from core.store.codec import decode, encode
from core.store.connection import Client
from core.store.transaction import Transaction

TTL = 7 * keys.DAY
COURIER_SECONDS = 5

_NEXT = """
local head = redis.call('LINDEX', KEYS[1], 0)
if head and string.find(head, '{"id":"' .. ARGV[1] .. '"', 1, true) == 1 then redis.call('LPOP', KEYS[1]) end
head = redis.call('LINDEX', KEYS[1], 0)
if not head then redis.call('SREM', KEYS[2], ARGV[2]) end
return head
"""
_LEAD = """
local leader = redis.call('GET', KEYS[1])
if leader and leader ~= ARGV[1] then return 0 end
if ARGV[2] == '0' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2]) end
return 1
"""


@dataclass(frozen=True, slots=True)
class OutboxEntry:
    id: str  # first, where _NEXT looks for it
    persona: str  # whose text it may hold
    message: Message


def post(transaction: Transaction, message: Message, persona_id: str) -> None:
    platform, room = message.place.platform, message.place.room
    key = keys.outbox(platform, room)
    if message.typing and transaction.client.exists(key):
        return  # it would be stale by its turn, and pile up while the platform is down
    transaction.writes.rpush(key, encode(OutboxEntry(secrets.token_hex(8), persona_id, message))).expire(key, TTL)
    transaction.writes.sadd(keys.mail(platform), room).expire(keys.mail(platform), TTL)
    transaction.writes.publish(keys.mail(platform), room)


def scrub(transaction: Transaction, platform: str, room: str, persona_id: str, erasure: Erasure) -> None:
    def clean(parcel: OutboxEntry) -> OutboxEntry:
        return replace(parcel, message=erasure.message(parcel.message)) if parcel.persona == persona_id else parcel

    key = keys.outbox(platform, room)
    for index, data in enumerate(transaction.read("LRANGE", key, 0, -1)):
        if (cleaned := clean(entry := decode(OutboxEntry, data))) != entry:
            transaction.writes.lset(key, index, encode(cleaned))


class Outbox:
    """One platform's side."""

    def __init__(self, client: Client, platform: str) -> None:
        self._client, self._platform = client, platform
        self._next, self._lead = client.register_script(_NEXT), client.register_script(_LEAD)

    def rooms(self) -> list[str]:
        return [room.decode() for room in self._client.smembers(keys.mail(self._platform))]

    def has_mail(self, room: str) -> bool:
        return bool(self._client.exists(keys.outbox(self._platform, room)))

    def next(self, room: str, sent: str = "") -> OutboxEntry | None:
        """The first parcel, after taking off the one that was sent. A room that has none leaves the list."""
        data = self._next([keys.outbox(self._platform, room), keys.mail(self._platform)], [sent, room])
        return decode(OutboxEntry, data) if data else None

    def note_reply(self, ref: str, message: Message) -> None:
        """So that a reaction to the platform's message finds its exchange."""
        self._client.set(keys.posted(self._platform, ref), encode(Posted(message.turn, message.place.thread)), ex=TTL)

    def bell(self) -> Client:
        """A subscription that names each room as it gets mail."""
        subscription = self._client.pubsub(ignore_subscribe_messages=True)
        subscription.subscribe(keys.mail(self._platform))
        return subscription

    def has_courier(self) -> bool:
        return bool(self._client.exists(keys.courier(self._platform)))

    def lead(self, courier_id: str, seconds: int = COURIER_SECONDS) -> bool:
        """Become or stay the platform's one courier. Zero seconds steps down."""
        return bool(self._lead([keys.courier(self._platform)], [courier_id, seconds]))
