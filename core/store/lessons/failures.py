"""Which personas are failing to learn or to answer. Like the caches, none of this is part of a log or a backup."""

from dataclasses import dataclass

from core.store import keys
from core.store.codec import decode, encode
from core.store.connection import Client
from core.store.transaction import Transaction


@dataclass(frozen=True, slots=True)
class LearningFailure:
    """Says that a persona's learning is incomplete because of an error, and when it will be tried again."""

    at: float
    lesson: int | None  # the lesson whose step was skipped last, or None if learning as a whole was given up
    rounds: int  # how many times in a row learning has ended like this
    retry_at: float | None  # None while the retry is under way


def learning_failure(transaction: Transaction, persona_id: str) -> LearningFailure | None:
    data = transaction.read("HGET", keys.LEARNING_FAILURES, persona_id)
    return decode(LearningFailure, data) if data else None


def learning_failures(client: Client) -> dict[str, LearningFailure]:
    """Return the failure of each persona that has one, by the persona's id."""
    stored = client.hgetall(keys.LEARNING_FAILURES)
    return {persona_id.decode(): decode(LearningFailure, data) for persona_id, data in stored.items()}


def put_learning_failure(transaction: Transaction, persona_id: str, failure: LearningFailure | None) -> None:
    """Store a persona's failure, or delete it if `failure` is None."""
    if failure:
        transaction.writes.hset(keys.LEARNING_FAILURES, persona_id, encode(failure))
    else:
        transaction.writes.hdel(keys.LEARNING_FAILURES, persona_id)


def note_apology(transaction: Transaction, persona_id: str) -> None:
    """Record that a persona had no answer to its latest message."""
    transaction.writes.hset(keys.ANSWER_FAILURES, persona_id, transaction.now).expire(keys.ANSWER_FAILURES, keys.DAY)


def note_answer(transaction: Transaction, persona_id: str) -> None:
    """Record that a persona has answered its latest message."""
    transaction.writes.hdel(keys.ANSWER_FAILURES, persona_id)


def apologies(client: Client) -> dict[str, float]:
    """Return the ids of the personas that had no answer to their latest message, each with the time of that."""
    return {persona_id.decode(): float(at) for persona_id, at in client.hgetall(keys.ANSWER_FAILURES).items()}
