"""A worker's background thread: its heartbeat, its leases, and the sweep for work that was dropped."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from redis.exceptions import RedisError

from core.store import compaction, leases, roster
from core.store.leases import Claim
from core.store.roster import WorkerInfo
from core.store.store import Store

log = logging.getLogger(__name__)


class Heartbeat:
    def __init__(self, store: Store, info: WorkerInfo) -> None:
        self.info = info
        self.claims: Callable[[], list[Claim]] = list
        self._store, self._stopping = store, threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> "Heartbeat":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        with suppress(RedisError):
            roster.leave(self._store.client, self.info.id)

    def beat(self) -> None:
        roster.beat(self._store.client, self.info)
        for claim in self.claims():
            leases.extend(self._store.client, claim)
        self._store.work.sweep()
        compaction.advance(self._store.client)

    def _run(self) -> None:
        while True:
            try:
                self.beat()
            except RedisError as error:
                log.warning("Redis does not answer (%s). Trying again.", type(error).__name__)
            if self._stopping.wait(roster.BEAT_SECONDS):
                return
