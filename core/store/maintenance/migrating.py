"""Finds the records of format 1 in Redis, and replaces each with its converted form."""

import json
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from core.domain.chats import KEPT_SECONDS, PersonState, Room
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.store import keys, personas
from core.store.codec import decode, encode
from core.store.connection import Client
from core.store.lessons import log_pages, logs
from core.store.maintenance.lasting import scan
from core.store.queues import roster
from core.store.transaction import Transaction, transact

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
        if stored and int(stored) < version:
            transaction.writes.set(keys.MIGRATING, 1)
            return True
        return bool(client.exists(keys.MIGRATING))

    return transact(client, body)


def end(client: Client) -> None:
    client.delete(keys.MIGRATING)


def convert_persona(
    client: Client,
    persona_id: str,
    convert: Callable[[Persona], Persona],
    convert_lesson: Callable[[Mapping[str, object]], Lesson],
) -> None:
    """Convert a persona's lessons a page at a time, and then its record."""

    def convert_page(transaction: Transaction, lines: list[bytes]) -> None:
        records = [json.loads(line) for line in lines]
        changed = [
            (line, new) for line, new in zip(lines, map(convert_lesson, records), strict=True) if encode(new) != line
        ]
        persona = personas.get(transaction, persona_id)
        if not (changed and persona and transaction.read("EXISTS", keys.MIGRATING)):
            return
        logs.rewrite(transaction, persona_id, [(new, new) for _, new in changed])
        if failed := [record["number"] for record in records if record.get("failed")]:
            logs.mark_changed(transaction, persona, failed[0])  # so that the steps that were set aside are taken

    def convert_record(transaction: Transaction) -> None:
        if transaction.read("EXISTS", keys.MIGRATING) and (persona := personas.get(transaction, persona_id)):
            personas.save(transaction, convert(persona))

    if stored := personas.read(client, persona_id):
        for page in log_pages.read(client, persona_id, stored.visible_ranges()):
            transact(client, partial(convert_page, lines=page.split(b"\n")))
        transact(client, convert_record)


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
