"""How often each of a persona's answers has been given, and how often askers disliked it."""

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


def note_disliked(transaction: Transaction, persona_id: str, answer: int) -> None:
    transaction.writes.hincrby(keys.given(persona_id), f"{answer}:down")


def totals(client: Client, persona_id: str) -> tuple[dict[int, int], dict[int, int]]:
    """Return how often each answer was given, and how often each was disliked."""
    fields = [(*field.partition(b":")[::2], count) for field, count in client.hgetall(keys.given(persona_id)).items()]
    given, disliked = ({int(answer): int(x) for answer, what, x in fields if what == kind} for kind in (b"", b"down"))
    return given, disliked
