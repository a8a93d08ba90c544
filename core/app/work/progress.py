"""Lets a command wait until workers have learned the lessons that it added."""

import time
from collections.abc import Callable

from core.domain.personas import Persona
from core.store import personas
from core.store.lessons import caches, failures, logs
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

    def wait(self, persona: Persona, *, after: int, count: int, show: Callable[[float], None]) -> Shortage | None:
        """Wait until a persona has nothing left to learn, and call `show` with the share that is done.

        A helpdesk is waited for only until its lessons have their vectors, since its answers need no voice.

        The share is that of the `count` lessons whose numbers follow `after`. Learning waits while the store has no
        room for its results, so then this stops waiting and returns what the store lacks.
        """
        client = self._store.client
        is_helpdesk = persona.kind == "helpdesk"
        while Work(client).is_learning(persona.id) and not (is_helpdesk and self._is_in_memory(persona.id)):
            if lacks := capacity.shortage(client):
                return lacks
            vectors, steps = caches.progress_of(client, persona.id, after)
            show(min((vectors if is_helpdesk else (vectors + steps) / 2) / max(count, 1), 1))
            time.sleep(POLL_SECONDS)
        return None

    def failure_since(self, persona_id: str, since: float) -> LearningFailure | None:
        """Return the failure that keeps a persona's learning incomplete, if it happened at `since` or later."""
        failure = self._store.transact(lambda transaction: failures.learning_failure(transaction, persona_id))
        return failure if failure and failure.at >= since else None

    def _is_in_memory(self, persona_id: str) -> bool:
        """Say whether the newest lesson has its vector. Workers compute the vectors in the order of the log."""
        client = self._store.client
        newest = logs.newest(client, persona, 1) if (persona := personas.read(client, persona_id)) else []
        return all(caches.has_vector(client, persona_id, lesson.number) for lesson in newest)
