"""Vectors and checkpoints: what workers computed from a log, kept so that none computes it again."""

from collections.abc import Sequence

from core.domain.personas import Persona
from core.store import keys
from core.store.connection import Client
from core.store.transaction import Transaction, transact

MAKER = "maker"
RECENT_CHECKPOINTS = 4
CHECKPOINT_BYTES = 64 * 2**20  # for one persona, though two checkpoints are always kept


def worth_keeping(numbers: Sequence[int], room: int) -> set[int]:
    """The newest few, so that Undo is instant, then one for each doubling of age."""
    newest_first = sorted(numbers, reverse=True)
    older = {(newest_first[0] - number).bit_length(): number for number in newest_first[RECENT_CHECKPOINTS:]}
    return set([*newest_first[:RECENT_CHECKPOINTS], *older.values()][:room])


class Caches:
    """Those of one model. What another model made is ignored, and dropped at the first write."""

    def __init__(self, client: Client, encoder_id: str, weights_id: str) -> None:
        self._client, self._encoder, self._weights = client, encoder_id.encode(), weights_id.encode()

    def vectors(self, persona_id: str, numbers: Sequence[int]) -> list[bytes | None]:
        maker, *found = self._client.hmget(keys.vectors(persona_id), [MAKER, *numbers])
        return found if maker == self._encoder else [None] * len(numbers)

    def save_vectors(self, persona: Persona, vectors: dict[int, bytes]) -> None:
        def body(transaction: Transaction) -> None:
            if _is_current(transaction, persona):
                _take_over(transaction, keys.vectors(persona.id), self._encoder)
                transaction.writes.hset(keys.vectors(persona.id), mapping=vectors)

        transact(self._client, body)

    def latest(self, persona_id: str) -> int:
        """The number of the last lesson in the newest checkpoint, or 0."""
        key = keys.checkpoints(persona_id)
        maker, fields = self._client.pipeline().hget(key, MAKER).hkeys(key).execute()
        return max(checkpoint_numbers(fields), default=0) if maker == self._weights else 0

    def checkpoint(self, persona_id: str, number: int) -> bytes | None:
        maker, data = self._client.hmget(keys.checkpoints(persona_id), [MAKER, number])
        return data if maker == self._weights else None

    def save_checkpoint(self, persona: Persona, number: int, data: bytes) -> None:
        """Compare and set: only for the epoch that was read, and only ahead of what is stored."""
        key = keys.checkpoints(persona.id)

        def body(transaction: Transaction) -> None:
            if not _is_current(transaction, persona):
                return
            emptied = _take_over(transaction, key, self._weights)
            stored = [] if emptied else checkpoint_numbers(transaction.read("HKEYS", key))
            if number <= max(stored, default=0):
                return
            transaction.writes.hset(key, number, data)
            if surplus := set(stored) - worth_keeping([*stored, number], max(2, CHECKPOINT_BYTES // len(data))):
                transaction.writes.hdel(key, *surplus)

        transact(self._client, body)


def drop_vectors(transaction: Transaction, persona_id: str, numbers: Sequence[int]) -> None:
    transaction.writes.hdel(keys.vectors(persona_id), *numbers)


def drop_weights_from(transaction: Transaction, persona_id: str, number: int) -> None:
    """Drop the checkpoints that include a lesson."""
    key = keys.checkpoints(persona_id)
    if stale := [each for each in checkpoint_numbers(transaction.read("HKEYS", key)) if each >= number]:
        transaction.writes.hdel(key, *stale)


def drop_all(transaction: Transaction, persona_id: str) -> None:
    transaction.writes.unlink(keys.vectors(persona_id), keys.checkpoints(persona_id))


def checkpoint_numbers(fields: list[bytes]) -> list[int]:
    return [int(field) for field in fields if field.isdigit()]


def _is_current(transaction: Transaction, persona: Persona) -> bool:
    """No lesson has been forgotten since it was read."""
    current = transaction.get(keys.persona(persona.id), Persona)
    return current is not None and current.epoch == persona.epoch


def _take_over(transaction: Transaction, key: str, maker: bytes) -> bool:
    """Empty a cache that another model made, and say whether that was needed."""
    if foreign := bool(transaction.read("HGET", key, MAKER) != maker):
        transaction.writes.unlink(key).hset(key, MAKER, maker)
    return foreign


def progress_of(client: Client, persona_id: str, after: int) -> int:
    """For a progress bar: the lessons after a number that have a vector, plus those that are in a checkpoint."""
    pipeline = client.pipeline().hlen(keys.vectors(persona_id)).zcount(keys.log(persona_id), 0, after)
    vectors, earlier, fields = pipeline.hkeys(keys.checkpoints(persona_id)).execute()
    return int(max(vectors - 1 - earlier, 0) + max(max(checkpoint_numbers(fields), default=0) - after, 0))
