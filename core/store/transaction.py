"""Optimistic transactions: read, decide, write it all at once, and start over if anything read has changed."""

import random
import time
from collections.abc import Callable
from typing import Any, TypeVar

from redis.exceptions import WatchError

from core.store.codec import decode, encode
from core.store.connection import Client

T = TypeVar("T")


class Transaction:
    def __init__(self, client: Client, session: Client) -> None:
        self.client = client  # for reads that another watched key vouches for, or that may be a moment old
        self.writes = client.pipeline()  # only collects; `transact` sends them
        self.writes.multi()
        self.nudged = False  # one RQ job is enough for all the work that it adds
        self._session = session
        self._records: dict[str, Any] = {}
        self._changed: dict[str, int | None] = {}  # key -> seconds to live

    def watching(self, *keys: str) -> Client:
        """The client to read these keys with. If one changes before the commit, the transaction starts over."""
        self._session.watch(*keys)
        return self._session

    def prefetch(self, kinds: dict[str, type]) -> None:
        """Several records in one round trip."""
        if missing := [key for key in kinds if key not in self._records]:
            for key, data in zip(missing, self.watching(*missing).mget(missing), strict=True):
                self._records[key] = data and decode(kinds[key], data)

    def get(self, key: str, kind: type[T]) -> T | None:
        """A record, as this transaction has left it so far."""
        self.prefetch({key: kind})
        record: T | None = self._records[key]
        return record

    def put(self, key: str, record: object | None, ttl: int | None = None) -> None:
        """None deletes it."""
        if key not in self._records or self._records[key] != record:
            self._records[key], self._changed[key] = record, ttl

    def edit_list(self, key: str, kind: type[T], edit: Callable[[T], T]) -> None:
        """Change a list's records where they stand. A second edit builds on the first."""
        if key not in self._records:
            self._records[key] = [decode(kind, data) for data in self.watching(key).lrange(key, 0, -1)]
        for index, record in enumerate(self._records[key]):
            if (edited := edit(record)) != record:
                self._records[key][index] = edited
                self.writes.lset(key, index, encode(edited))

    def commit(self) -> None:
        self._session.multi()
        for arguments, options in self.writes.command_stack:
            self._session.execute_command(*arguments, **options)
        for key, ttl in self._changed.items():
            if (record := self._records[key]) is None:
                self._session.delete(key)
            else:
                self._session.set(key, encode(record), ex=ttl)
        self._session.execute()


def transact(client: Client, body: Callable[[Transaction], T]) -> T:
    """Run `body` until its writes commit. A lost reply runs it again too, so it must notice its own earlier run."""
    patience = 0.0
    while True:
        with client.pipeline() as session:
            transaction = Transaction(client, session)
            try:
                result = body(transaction)
                transaction.commit()
            except WatchError:
                time.sleep(random.uniform(0, patience))
                patience = min(patience + 0.001, 0.02)
            else:
                return result
