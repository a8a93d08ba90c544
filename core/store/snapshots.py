"""Reads all lasting data at one instant, and puts it back."""

import time
from dataclasses import replace

from core.chat.state import Room
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.errors import TuteeError
from core.snapshot import Snapshot
from core.store import keys, logs, work
from core.store.codec import decode, encode
from core.store.connection import Client
from core.store.transaction import Transaction

# One script, so that nothing changes halfway however busy the bots are. Redis serves no one else meanwhile.
_TAKE = """
local personas, logs, rooms = {}, {}, {}
for index, id in ipairs(redis.call('SMEMBERS', KEYS[1])) do
  personas[index], logs[index] = redis.call('GET', ARGV[1] .. id), redis.call('ZRANGE', ARGV[2] .. id, 0, -1)
end
for _, key in ipairs(redis.call('KEYS', ARGV[3] .. '*')) do
  if redis.call('TTL', key) == -1 then rooms[#rooms + 1] = {string.sub(key, #ARGV[3] + 1), redis.call('GET', key)} end
end
return {
  personas, logs, rooms,
  redis.call('GET', KEYS[2]) or '', redis.call('HGETALL', KEYS[3]), redis.call('HGETALL', KEYS[4])
}
"""
_SPARED = (keys.FORMAT, keys.WORKERS, keys.HEARTBEATS, keys.courier(""), keys.seen(""))


def take(client: Client) -> Snapshot:
    fixed = [keys.PERSONAS, keys.OWNER_ACCOUNT, keys.MEMBERS, keys.NOTES]
    found = client.eval(_TAKE, len(fixed), *fixed, keys.persona(""), keys.log(""), keys.ROOMS)
    records, pages, rooms, owner, members, notes = found
    personas = [decode(Persona, data) for data in records]
    return Snapshot(
        personas,
        {persona.id: [decode(Lesson, data) for data in page] for persona, page in zip(personas, pages, strict=True)},
        {name.decode(): decode(Room, data) for name, data in rooms},
        owner.decode(),
        _pairs(members),
        _pairs(notes),
    )


def _pairs(flat: list[bytes]) -> dict[str, str]:
    return {key.decode(): value.decode() for key, value in zip(flat[::2], flat[1::2], strict=True)}


def restore(transaction: Transaction, snapshot: Snapshot, *, overwrite: bool) -> None:
    lasting = (keys.PERSONAS, keys.OWNER_ACCOUNT, keys.MEMBERS)
    if transaction.client.exists(*lasting) and not overwrite:
        raise TuteeError("This Redis holds tutee's data already: add --overwrite to replace all of it.")
    writes = transaction.writes
    for key in transaction.client.scan_iter(f"{keys.PREFIX}*", count=1000):
        if not key.decode().startswith(_SPARED):
            writes.unlink(key)
    epoch = time.time_ns() // 1000  # unlike any that a running worker holds for the same persona
    for persona in snapshot.personas:
        transaction.put(keys.persona(persona.id), replace(persona, epoch=epoch, changes=()))
        writes.sadd(keys.owned(persona.owner), persona.id).sadd(keys.PERSONAS, persona.id)
        if snapshot.logs[persona.id]:
            logs.insert(transaction, persona.id, snapshot.logs[persona.id])
        work.add_learning(transaction, persona.id)
    for name, room in snapshot.rooms.items():
        writes.set(keys.ROOMS + name, encode(room))
    for key, mapping in ((keys.MEMBERS, snapshot.members), (keys.NOTES, snapshot.notes)):
        if mapping:
            writes.hset(key, mapping=mapping)
    if snapshot.owner_account:
        writes.set(keys.OWNER_ACCOUNT, snapshot.owner_account)
