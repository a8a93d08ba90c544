"""The size of model that TUTEE_MODEL=auto means for this installation. It is chosen once, and backups hold it."""

from core.store import access, keys
from core.store.store import Store
from core.store.transaction import Transaction

FIRST_DEFAULT = "small"  # Data from before there was a choice has no note of it, and had this size by default.


class ModelChoice:
    def __init__(self, store: Store) -> None:
        self._store = store

    def stored(self) -> str | None:
        """Return the chosen size, or None if the choice is still open."""
        return self._store.transact(_stored)

    def settle(self, size: str) -> str:
        """Store a size unless one is stored already, and return the one that holds."""

        def body(transaction: Transaction) -> str:
            if stored := _stored(transaction):
                return stored
            access.set_notes(transaction, {access.MODEL: size})
            return size

        return self._store.transact(body)


def _stored(transaction: Transaction) -> str | None:
    if note := transaction.read("HGET", keys.NOTES, access.MODEL):
        return None if note.decode() == access.NOT_CHOSEN else note.decode()
    return FIRST_DEFAULT if transaction.read("GET", keys.FORMAT) else None
