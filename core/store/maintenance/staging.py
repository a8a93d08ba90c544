"""Builds a backup's data beside the data in use, and then replaces the one with the other at once.

A staged key is named like the key that it will become, with the restore's marker somewhere inside. That is also how
`logs.insert` names the keys of a persona whose id starts with the marker, so it builds the staged logs and indexes.

All staged keys expire at one deadline, which a running restore keeps moving. `keys.RESTORING` is always the last to be
moved. While it holds the restore's marker, no staged key can have expired.
"""

import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from pydantic_core import to_json

from core.domain import FORMAT_VERSION
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.errors import TuteeError
from core.formats.backups.entries import Entry, FieldEntry, LessonEntry, OwnerEntry, RoomEntry
from core.store import keys
from core.store.codec import encode
from core.store.connection import Client
from core.store.lessons import logs
from core.store.maintenance import compaction, lasting
from core.store.maintenance.scanning import scan
from core.store.queues import leases, work
from core.store.transaction import (
    RECEIPT_SECONDS,
    WRITE_EVEN_IF_FULL,
    Transaction,
    send_until_answered,
    server_time,
    transact,
)

STAGED_SECONDS = 600  # how long the keys of a restore that was killed stay
RENEW_SECONDS = 120
BATCH_ENTRIES, BATCH_BYTES = 250, 2**18  # in one transaction
_MARKER_START = "~staged~"
_HOLD_DATA = (keys.PERSONAS, keys.OWNER_ACCOUNT, keys.MEMBERS)
# These keys describe the running processes and what they have done, so a restore leaves them alone.
_SPARED = (
    keys.WORKERS,
    keys.HEARTBEATS,
    keys.DISK_FULL,
    keys.COMPACT,
    keys.sender(""),
    keys.bot_fault(""),
    keys.seen(""),
    keys.receipt(""),
)
_OCCUPIED = "This Redis holds tutee's data already: add --overwrite to replace all of it."
_INTERRUPTED = "The restore paused for too long, or another one began. Nothing was changed: run it again."

# The script lists the keys itself, since a chat could add one after any list that was made beforehand.
# The old keys are unlinked first, because RENAME would free a large log on Redis's main thread.
_SWITCH = f"""
local receipt, restoring, compact = KEYS[1], KEYS[2], KEYS[3]
local marker, overwrite, now = ARGV[1], ARGV[2] == '1', ARGV[3]
if redis.call('EXISTS', receipt) == 1 then return 'done' end
if redis.call('GET', restoring) ~= marker then return 'interrupted' end
if not overwrite and redis.call('EXISTS', unpack(KEYS, 4)) > 0 then return 'occupied' end
local call, find, match, sub = redis.call, string.find, string.match, string.sub
local spared, staged, old = {{}}, {{}}, {{}}
for index = 4, #ARGV do spared[ARGV[index]] = true end
for _, key in ipairs(call('KEYS', '{keys.PREFIX}*')) do
  if find(key, marker, 1, true) then
    staged[#staged + 1] = key
  elseif not spared[match(key, '^{keys.PREFIX}[^:]*:?')] then
    old[#old + 1] = key
  end
end
{WRITE_EVEN_IF_FULL}
for first = 1, #old, 1000 do call('UNLINK', unpack(old, first, math.min(first + 999, #old))) end
for _, key in ipairs(staged) do
  local from, to = find(key, marker, 1, true)
  call('PERSIST', key)
  call('RENAME', key, sub(key, 1, from - 1) .. sub(key, to + 1))
end
if overwrite then call('SET', compact, now) end
call('SET', receipt, 1, 'EX', {RECEIPT_SECONDS})
return 'done'
"""


class Staging:
    """One restore. Call `begin`, then `add` for each entry, and end with `switch` or `discard`."""

    def __init__(self, client: Client, *, overwrite: bool) -> None:
        self._client, self._overwrite = client, overwrite
        self._token = secrets.token_hex(6)
        self._marker = f"{_MARKER_START}{self._token}~"
        self._epoch = time.time_ns() // 1000  # differs from any that a running worker holds for the same persona
        self._batch: list[Entry] = []
        self._batch_bytes = self._deadline = 0
        self._renewed = time.monotonic()

    def begin(self) -> None:
        """Take the place of any earlier restore, and free the memory that its keys hold."""
        if not self._overwrite and self._client.exists(*_HOLD_DATA):
            raise TuteeError(_OCCUPIED)
        self._deadline = int(server_time(self._client)) + STAGED_SECONDS
        abandoned = list(self._staged_keys(_MARKER_START))
        transact(self._client, self._claim)
        self._delete(abandoned)

    def add(self, entry: Entry) -> None:
        """Stage an entry, with the next batch. Raises StoreFull if Redis has no room for that batch."""
        self._batch.append(entry)
        self._batch_bytes += len(encode(entry))
        if len(self._batch) >= BATCH_ENTRIES or self._batch_bytes >= BATCH_BYTES:
            self._flush()

    def switch(self) -> None:
        """Replace all of tutee's data with the staged data, in one step that counts once if it is sent again."""
        self._flush()
        names = [keys.receipt(self._token), keys.RESTORING, keys.COMPACT, *_HOLD_DATA]
        result = send_until_answered(
            self._client, _SWITCH, names, [self._marker, int(self._overwrite), time.time(), *_SPARED]
        )
        if result != b"done":
            raise TuteeError(_OCCUPIED if result == b"occupied" else _INTERRUPTED)

    def discard(self) -> None:
        """Delete what has been staged. The claim goes first, so that a switch that is still on its way does nothing."""

        def release(transaction: Transaction) -> None:
            if self._is_claimed(transaction):
                transaction.writes.delete(keys.RESTORING)

        transact(self._client, release)
        self._delete(list(self._staged_keys(self._marker)))

    def _flush(self) -> None:
        if time.monotonic() - self._renewed >= RENEW_SECONDS:
            self._renew()
        self._while_claimed(self._write_batch)
        self._batch, self._batch_bytes = [], 0

    def _write_batch(self, transaction: Transaction) -> None:
        """Write the waiting entries under their staged keys, with the indexes that follow from them."""
        transaction.needs_room = True
        writes, lessons = transaction.writes, defaultdict(list)
        writes.set(self._staged(keys.FORMAT), FORMAT_VERSION)
        for entry in self._batch:
            match entry:
                case LessonEntry(persona_id, lesson):
                    lessons[persona_id].append(lesson)
                case Persona():
                    self._write_persona(transaction, entry)
                case RoomEntry(name, record):
                    writes.set(self._staged(keys.ROOMS + name), to_json(record))
                    if record.get("enabled") or record.get("disabled_by_owner"):
                        writes.sadd(self._staged(keys.GROUPS), keys.ROOMS + name)
                case OwnerEntry(account):
                    writes.set(self._staged(keys.OWNER_ACCOUNT), account)
                case FieldEntry(table, name, value, persona_id):
                    writes.hset(self._staged(lasting.table_key(table, persona_id)), name, value)
                    if table == "inbox":
                        writes.zadd(self._staged(keys.INBOXES), {persona_id: 0})
        for persona_id, its_lessons in lessons.items():
            self._write_lessons(transaction, persona_id, its_lessons)
        written = {command[1] for command, _ in writes.command_stack}
        self._expire([key for key in written if self._marker in key], transaction)

    def _write_persona(self, transaction: Transaction, persona: Persona) -> None:
        record = encode(replace(persona, epoch=self._epoch, changes=()))
        transaction.writes.set(self._staged(keys.persona(persona.id)), record)
        transaction.writes.sadd(self._staged(keys.PERSONAS), persona.id)
        transaction.writes.sadd(self._staged(keys.owned(persona.owner)), persona.id)
        leases.add(transaction, self._staged(keys.PENDING), keys.log(persona.id), work.LEARNING_DELAY)

    def _write_lessons(self, transaction: Transaction, persona_id: str, lessons: Sequence[Lesson]) -> None:
        temporary_id = self._marker + persona_id
        logs.insert(transaction, temporary_id, lessons)
        # The index by teacher has the persona's id in its members, so `logs.insert` wrote to the one that is in use.
        for teacher in {lesson.teacher for lesson in lessons}:
            transaction.writes.srem(keys.taught(teacher), temporary_id)
            transaction.writes.sadd(self._staged(keys.taught(teacher)), persona_id)

    def _renew(self) -> None:
        self._deadline, self._renewed = int(server_time(self._client)) + STAGED_SECONDS, time.monotonic()
        for page in self._staged_keys(self._marker):
            self._while_claimed(partial(self._expire, page))
        self._while_claimed(self._claim)

    def _expire(self, names: Sequence[str | bytes], transaction: Transaction) -> None:
        for key in names:
            transaction.writes.expireat(key, self._deadline)

    def _delete(self, pages: list[list[bytes]]) -> None:
        """Delete staged keys, and have their text taken out of the append-only file."""

        def delete(page: list[bytes], transaction: Transaction) -> None:
            transaction.writes.unlink(*page)
            compaction.request(transaction)

        for page in pages:
            transact(self._client, partial(delete, page))

    def _claim(self, transaction: Transaction) -> None:
        transaction.writes.set(keys.RESTORING, self._marker, exat=self._deadline)

    def _is_claimed(self, transaction: Transaction) -> bool:
        return bool(transaction.read("GET", keys.RESTORING) == self._marker.encode())

    def _while_claimed(self, write: Callable[[Transaction], None]) -> None:
        def body(transaction: Transaction) -> None:
            if not self._is_claimed(transaction):
                raise TuteeError(_INTERRUPTED)
            write(transaction)

        transact(self._client, body)

    def _staged(self, key: str) -> str:
        """Return a key's staged name. The marker comes early, so that no search for rooms or chats finds the key."""
        return keys.PREFIX + self._marker + key.removeprefix(keys.PREFIX)

    def _staged_keys(self, marker: str) -> Iterator[list[bytes]]:
        return scan(self._client, f"{keys.PREFIX}*{marker}*")
