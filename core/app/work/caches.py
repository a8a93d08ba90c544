"""A persona's log and caches, as a worker with one model reads and writes them."""

from collections.abc import Iterator
from contextlib import suppress

from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.errors import StoreFull
from core.store.lessons import caches, logs
from core.store.lessons.caches import Caches
from core.store.queues import work
from core.store.store import Store
from core.store.transaction import Transaction


class ModelCaches(Caches):
    def __init__(self, store: Store, encoder_id: str, weights_id: str) -> None:
        super().__init__(store.client, encoder_id, weights_id)
        self._store = store

    def lessons_after(self, persona: Persona, number: int) -> Iterator[Lesson]:
        """Yield the persona's lessons after a number, the oldest first."""
        return logs.between(self._store.client, persona, number + 1)

    def save_vectors_if_room(self, persona: Persona, vectors: dict[int, bytes]) -> None:
        """Store vectors by their lessons' numbers, unless the store is full. A missing one is computed again."""
        with suppress(StoreFull):
            self.save_vectors(persona, vectors)

    def replace_damaged_checkpoint(self, persona_id: str, number: int) -> None:
        """Drop a checkpoint, and queue the learning that makes it again from the log."""

        def body(transaction: Transaction) -> None:
            caches.drop_checkpoint(transaction, persona_id, number)
            work.add_learning(transaction, persona_id)

        self._store.transact(body)
