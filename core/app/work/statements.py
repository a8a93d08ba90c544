"""Gives a worker what the person behind a request has said before, and keeps the vectors that it makes of that."""

from collections.abc import Mapping
from contextlib import suppress

from core.app.work.requests import ClaimedRequest
from core.errors import StoreFull
from core.store import statements
from core.store.store import Store


class Statements:
    def __init__(self, store: Store) -> None:
        self._store = store

    def read(self, claimed: ClaimedRequest, encoder_id: str) -> dict[str, bytes]:
        """Return each statement with its vectors, the oldest first. One that has none yet has empty bytes."""
        texts = statements.read(self._store.client, claimed.statements_key)
        vectors = statements.read_vectors(self._store.client, claimed.statements_key, encoder_id, texts)
        return {text: vectors.get(text, b"") for text in texts}

    def save_vectors_if_room(self, claimed: ClaimedRequest, encoder_id: str, vectors: Mapping[str, bytes]) -> None:
        with suppress(StoreFull):
            self._store.transact(
                lambda each: statements.save_vectors(each, claimed.statements_key, encoder_id, vectors)
            )
