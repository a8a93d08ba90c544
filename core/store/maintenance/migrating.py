"""Finds the records of format 1 in Redis, and replaces each with its converted form."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from redis.exceptions import RedisError

from core.domain.chats import KEPT_SECONDS, PersonState, Room
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.store import access, keys, personas
from core.store.codec import decode
from core.store.connection import Client
from core.store.lessons import log_pages, logs
from core.store.maintenance.scanning import scan
from core.store.queues import leases, roster
from core.store.queues.leases import Claim
from core.store.transaction import Transaction, transact

if TYPE_CHECKING:
    from core.formats.backups.format_1 import Converter

Json = dict[str, Any]


def stored_format(client: Client) -> int | None:
    stored = client.get(keys.FORMAT)
    return int(stored) if stored else None


def is_in_use(client: Client) -> bool:
    """Say whether a bot or a worker is alive. The sign of one that has just been killed is waited out."""
    deadline = time.monotonic() + roster.SILENCE_SECONDS + 1
    while stored_format(client) == 1 and (roster.anyone(client) or any(scan(client, keys.sender("*")))):
        if time.monotonic() > deadline:
            return True
        time.sleep(0.2)
    return False


def begin(client: Client, version: int) -> bool:
    """Record the present format, and say whether there are records of an earlier one left to convert."""

    def body(transaction: Transaction) -> bool:
        stored = transaction.read("GET", keys.FORMAT)
        if not stored or int(stored) < version:
            transaction.writes.set(keys.FORMAT, version)
        if not stored:  # Only a new installation has its model still to choose.
            transaction.writes.hsetnx(keys.NOTES, access.MODEL, access.NOT_CHOSEN)
        elif int(stored) < version:
            transaction.writes.set(keys.MIGRATING, 1)
            return True
        return is_unfinished(client)

    return transact(client, body)


@contextmanager
def exclusive(client: Client) -> Iterator[Claim]:
    """Wait until no other process is migrating, and keep the others waiting for the block."""
    while not (claim := transact(client, lambda each: leases.claim_item(each, keys.MIGRATIONS, keys.MIGRATING))):
        time.sleep(0.1)
    try:
        with leases.kept_alive(client, claim):
            yield claim
    finally:
        with suppress(RedisError):
            leases.release(client, claim)


def is_unfinished(client: Client) -> bool:
    return bool(client.exists(keys.MIGRATING))


def end(client: Client, claim: Claim) -> None:
    def body(transaction: Transaction) -> None:
        leases.need(transaction, claim)
        leases.drop(transaction, claim.queue, claim.item)
        transaction.writes.delete(keys.MIGRATING)

    transact(client, body)


def convert_persona(client: Client, claim: Claim, stored: Persona, converter: "Converter") -> None:
    """Convert a persona's lessons a page at a time while building its indexes anew, and then convert its record."""

    def drop_indexes(transaction: Transaction) -> None:
        leases.need(transaction, claim)
        transaction.writes.unlink(keys.by_message(stored.id), keys.by_answer(stored.id))

    def write_page(transaction: Transaction, lessons: list[Lesson], first_failed: int) -> None:
        leases.need(transaction, claim)
        logs.rewrite(transaction, stored.id, [(lesson, lesson) for lesson in lessons])
        if first_failed and (persona := personas.get(transaction, stored.id)):
            logs.mark_changed(transaction, persona, first_failed)  # so that the steps that were set aside are taken

    def write_record(transaction: Transaction) -> None:
        leases.need(transaction, claim)
        if persona := personas.get(transaction, stored.id):
            transaction.put(keys.persona(persona.id), converter.persona(persona))

    transact(client, drop_indexes)
    for page in log_pages.read(client, stored.id, stored.visible_ranges()):
        records = [json.loads(line) for line in page.split(b"\n")]
        first_failed = next((record["number"] for record in records if record.get("failed")), 0)
        transact(client, partial(write_page, lessons=list(map(converter.lesson, records)), first_failed=first_failed))
    transact(client, write_record)


def list_groups(client: Client) -> None:
    def add(transaction: Transaction, names: list[bytes]) -> None:
        for key, data in zip(names, client.mget(names), strict=True):
            if data and decode(Room, data).enabled:
                transaction.writes.sadd(keys.GROUPS, key)

    for page in scan(client, f"{keys.ROOMS}*"):
        transact(client, partial(add, names=page))


def convert_states(client: Client, convert: Callable[[Json], PersonState]) -> None:
    def body(transaction: Transaction, key: str) -> None:
        if (data := transaction.read("GET", key)) and _is_format_1(old := json.loads(data)):
            transaction.put(key, convert(old), max(client.ttl(key), 0) or KEPT_SECONDS)

    for page in scan(client, f"{keys.states()}*"):
        for key in page:
            transact(client, partial(body, key=key.decode()))


def convert_outboxes(client: Client, requeue: Callable[[Transaction, Json], None]) -> None:
    def body(transaction: Transaction, key: bytes) -> None:
        entries = [json.loads(data) for data in transaction.read("LRANGE", key, 0, -1)]
        if entries and _is_format_1(entries[0]["message"]):
            transaction.writes.delete(key)
            for entry in entries:
                requeue(transaction, entry)

    for page in scan(client, keys.outbox("*", "*")):
        for key in page:
            transact(client, partial(body, key=key))


def _is_format_1(record: Json) -> bool:
    """Every platform has some capability, and format 1 stored none."""
    return "capabilities" not in record["place"]
