"""Lets a command wait until workers have learned the lessons that it added."""

import time
from collections.abc import Callable

from core.store.lessons import caches, failures
from core.store.lessons.failures import LearningFailure
from core.store.maintenance import capacity
from core.store.maintenance.capacity import Shortage
from core.store.queues.work import Work
from core.store.store import Store
from core.store.transaction import server_time

__all__ = ["LearningFailure", "LearningProgress"]
POLL_SECONDS = 0.1


class LearningProgress:
    def __init__(self, store: Store) -> None:
        self._store = store

    def now(self) -> float:
        """Return the time by the clock that failures are recorded with."""
        return server_time(self._store.client)

    def wait(self, persona_id: str, *, after: int, count: int, show: Callable[[float], None]) -> Shortage | None:
        """Wait until a persona has nothing left to learn, and call `show` with the share that is done.

        The share is that of the `count` lessons whose numbers follow `after`. Learning waits while the store has no
        room for its results, so then this stops waiting and returns what the store lacks.
        """
        client = self._store.client
        while Work(client).is_learning(persona_id):
            if lacks := capacity.shortage(client):
                return lacks
            # Each lesson counts twice: once for its vector and once for its step.
            show(min(caches.progress_of(client, persona_id, after) / max(2 * count, 1), 1))
            time.sleep(POLL_SECONDS)
        return None

    def failure_since(self, persona_id: str, since: float) -> LearningFailure | None:
        """Return the failure that keeps a persona's learning incomplete, if it happened at `since` or later."""
        failure = self._store.transact(lambda transaction: failures.learning_failure(transaction, persona_id))
        return failure if failure and failure.at >= since else None
