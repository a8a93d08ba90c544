"""How often each of a persona's answers has been given."""

from core.store import keys
from core.store.connection import Client
from core.store.transaction import Transaction


def note_given(transaction: Transaction, persona_id: str, answer: int) -> None:
    transaction.writes.hincrby(keys.given(persona_id), answer).hset(
        keys.given(persona_id), f"{answer}:at", transaction.now
    )


def times_given(client: Client, persona_id: str, answer: int) -> tuple[int, float]:
    """Return how often an answer was given, and when it last was."""
    count, at = client.hmget(keys.given(persona_id), [answer, f"{answer}:at"])
    return int(count or 0), float(at or 0)
