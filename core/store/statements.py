"""What a person has said to a persona in one chat, with the vectors that workers find it by.

A message only adds to these records, and its transaction reads nothing of them, so their length costs it no time.
"""

from collections.abc import Iterable, Mapping

from core.domain.chats import KEPT_SECONDS, KEPT_STATEMENTS
from core.domain.text.plain import digest
from core.store import chats, keys
from core.store.connection import Client
from core.store.transaction import Transaction, server_time


def add(transaction: Transaction, key: str, text: str, *whose: str) -> None:
    """Keep a statement, and drop the oldest. `whose` are the ids of its persona and its person."""
    now, writes = transaction.now, transaction.writes
    writes.zadd(key, {text: now}).zremrangebyscore(key, 0, now - KEPT_SECONDS)
    writes.zremrangebyrank(key, 0, -KEPT_STATEMENTS - 1).expire(key, KEPT_SECONDS)
    for each in whose:
        chats.track(transaction, keys.stating(each), key)


def read(client: Client, key: str, *, with_expired: bool = False) -> list[str]:
    """Return the statements, the oldest first. An expired one is stored until the next is added."""
    since = 0 if with_expired else server_time(client) - KEPT_SECONDS
    return [text.decode() for text in client.zrangebyscore(key, since, "+inf")]


def are_kept(transaction: Transaction, key: str, texts: Iterable[str]) -> bool:
    """Say whether some statements are all still there, and commit only while that stays so."""
    return all(transaction.read("ZRANK", key, text) is not None for text in texts)


def read_vectors(client: Client, key: str, encoder_id: str, texts: Iterable[str]) -> dict[str, bytes]:
    """Return the vectors that an encoder has made for any of the statements."""
    stored = client.hgetall(keys.statement_vectors(key))
    return {text: data for text in texts if (data := stored.get(_field(encoder_id, text).encode()))}


def save_vectors(transaction: Transaction, key: str, encoder_id: str, vectors: Mapping[str, bytes]) -> None:
    """Store the new vectors of statements that are still kept, and delete all that belong to none."""
    vectors_key, kept = keys.statement_vectors(key), [text.decode() for text in transaction.read("ZRANGE", key, 0, -1)]
    fields = {_field(encoder_id, text): text for text in kept}
    if outdated := [each for each in transaction.client.hkeys(vectors_key) if each.decode() not in fields]:
        transaction.writes.hdel(vectors_key, *outdated)
    if new := {field: vectors[text] for field, text in fields.items() if text in vectors}:
        transaction.needs_room = True
        transaction.writes.hset(vectors_key, mapping=new)
        transaction.writes.expire(vectors_key, max(transaction.client.ttl(key), 1))


def remove(transaction: Transaction, key: str, texts: list[str]) -> None:
    """Delete some statements with their vectors."""
    vectors_key, digests = keys.statement_vectors(key), set(map(digest, texts))
    fields = [each for each in transaction.read("HKEYS", vectors_key) if each.decode().partition(":")[0] in digests]
    transaction.writes.zrem(key, *texts)
    if fields:
        transaction.writes.hdel(vectors_key, *fields)


def tracked(client: Client, whose: str) -> list[str]:
    """Return the keys of all the statements of a person, or to a persona."""
    return chats.tracked(client, keys.stating(whose))


def delete(transaction: Transaction, statement_keys: Iterable[str]) -> None:
    for key in statement_keys:
        transaction.writes.delete(key, keys.statement_vectors(key))


def _field(encoder_id: str, text: str) -> str:
    return f"{digest(text)}:{encoder_id}"
