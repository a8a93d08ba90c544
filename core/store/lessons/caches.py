"""Vectors and checkpoints: what workers computed from a log, kept so that none of them computes it again.

Each cache names the model that made it. Another model ignores the cache, and empties it at its first write.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from core.domain.personas import Persona
from core.store import keys
from core.store.connection import Client
from core.store.transaction import Transaction, transact

MAKER = "maker"
SKIP = "skip:"
RECENT_CHECKPOINTS = 4
CHECKPOINT_BYTES = 64 * 2**20  # for one persona, though two checkpoints are always kept


@dataclass(frozen=True, slots=True)
class StoredWeights:
    """The checkpoints that a persona has, and the steps that all of them do without, by their lessons' numbers."""

    checkpoints: frozenset[int] = frozenset()
    skipped: frozenset[int] = frozenset()

    @classmethod
    def from_fields(cls, fields: Sequence[bytes]) -> "StoredWeights":
        skips = [field.removeprefix(SKIP.encode()) for field in fields if field.startswith(SKIP.encode())]
        return cls(_numbers(fields), _numbers(skips))

    def skips_the_same(self, skipped: frozenset[int], last: int) -> bool:
        """Say whether weights that did without the `skipped` steps are right for the lessons up to `last`."""
        return all(number > last for number in self.skipped ^ skipped)


def worth_keeping(numbers: Sequence[int], room: int) -> set[int]:
    """Choose the checkpoints to keep: the newest few, so that Undo is instant, then one for each doubling of age."""
    newest_first = sorted(numbers, reverse=True)
    older = {(newest_first[0] - number).bit_length(): number for number in newest_first[RECENT_CHECKPOINTS:]}
    return set([*newest_first[:RECENT_CHECKPOINTS], *older.values()][:room])


class Caches:
    """The caches of one model. Saving raises `StoreFull` if the store has no room."""

    def __init__(self, client: Client, encoder_id: str, weights_id: str) -> None:
        self._client, self._encoder, self._weights = client, encoder_id.encode(), weights_id.encode()

    def vectors(self, persona_id: str, numbers: Sequence[int]) -> list[bytes | None]:
        """Return the vector of each of some lessons, or None where there is none."""
        maker, *found = self._client.hmget(keys.vectors(persona_id), [MAKER, *numbers])
        return found if maker == self._encoder else [None] * len(numbers)

    def save_vectors(self, persona: Persona, vectors: dict[int, bytes]) -> None:
        """Store vectors by their lessons' numbers, unless a lesson was forgotten since the persona was read."""

        def body(transaction: Transaction) -> None:
            if _is_current(transaction, persona):
                transaction.needs_room = True
                _take_over(transaction, keys.vectors(persona.id), self._encoder)
                transaction.writes.hset(keys.vectors(persona.id), mapping=vectors)

        transact(self._client, body)

    def stored_weights(self, persona_id: str) -> StoredWeights:
        key = keys.checkpoints(persona_id)
        # This is no MULTI, which a Redis without free memory would refuse.
        maker, fields = self._client.pipeline(transaction=False).hget(key, MAKER).hkeys(key).execute()
        return StoredWeights.from_fields(fields if maker == self._weights else [])

    def latest(self, persona_id: str) -> int:
        """Return the number of the last lesson in the newest checkpoint, or 0."""
        return max(self.stored_weights(persona_id).checkpoints, default=0)

    def checkpoint(self, persona_id: str, number: int) -> bytes | None:
        maker, data = self._client.hmget(keys.checkpoints(persona_id), [MAKER, number])
        return data if maker == self._weights else None

    def save_checkpoint(self, persona: Persona, number: int, data: bytes, skipped: frozenset[int]) -> None:
        """Store the weights after lesson `number`, which did without the `skipped` steps.

        Nothing is stored if the log or the steps to skip have changed since, or if a newer checkpoint is there.
        """
        key = keys.checkpoints(persona.id)

        def body(transaction: Transaction) -> None:
            if not _is_current(transaction, persona):
                return
            emptied = _take_over(transaction, key, self._weights)
            stored = StoredWeights() if emptied else _read_weights(transaction, persona.id)
            if number <= max(stored.checkpoints, default=0) or not stored.skips_the_same(skipped, number):
                return
            transaction.needs_room = True
            transaction.writes.hset(key, number, data)
            kept = worth_keeping([*stored.checkpoints, number], max(2, CHECKPOINT_BYTES // len(data)))
            if surplus := stored.checkpoints - kept:
                transaction.writes.hdel(key, *surplus)

        transact(self._client, body)

    def skip_step(self, transaction: Transaction, persona_id: str, number: int) -> None:
        """Have every worker with this model do without a lesson's step, until `retry_skipped_steps`."""
        drop_weights_from(transaction, persona_id, number)
        _take_over(transaction, keys.checkpoints(persona_id), self._weights)
        transaction.writes.hset(keys.checkpoints(persona_id), f"{SKIP}{number}", 1)


def skipped_steps(transaction: Transaction, persona_id: str) -> frozenset[int]:
    """Return the numbers of the lessons whose steps are skipped."""
    return _read_weights(transaction, persona_id).skipped


def retry_skipped_steps(transaction: Transaction, persona_id: str) -> None:
    """Stop skipping any step, and drop the checkpoints that did without one."""
    if skipped := skipped_steps(transaction, persona_id):
        drop_weights_from(transaction, persona_id, min(skipped))


def drop_vectors(transaction: Transaction, persona_id: str, numbers: Sequence[int]) -> None:
    transaction.writes.hdel(keys.vectors(persona_id), *numbers)


def drop_checkpoint(transaction: Transaction, persona_id: str, number: int) -> None:
    transaction.writes.hdel(keys.checkpoints(persona_id), number)


def drop_weights_from(transaction: Transaction, persona_id: str, number: int) -> None:
    """Drop the checkpoints that include a lesson, and stop skipping its step and the later ones."""
    stored = _read_weights(transaction, persona_id)
    fields = [str(each) for each in stored.checkpoints if each >= number]
    fields += [f"{SKIP}{each}" for each in stored.skipped if each >= number]
    if fields:
        transaction.writes.hdel(keys.checkpoints(persona_id), *fields)


def drop_all(transaction: Transaction, persona_id: str) -> None:
    """Drop a persona's caches, and the records of its failures."""
    transaction.writes.unlink(keys.vectors(persona_id), keys.checkpoints(persona_id))
    transaction.writes.hdel(keys.LEARNING_FAILURES, persona_id).hdel(keys.ANSWER_FAILURES, persona_id)


def has_vector(client: Client, persona_id: str, number: int) -> bool:
    return bool(client.hexists(keys.vectors(persona_id), number))


def progress_of(client: Client, persona_id: str, after: int) -> tuple[int, int]:
    """Count the lessons after a number that have a vector, and those that are in a checkpoint."""
    pipeline = client.pipeline(transaction=False).hlen(keys.vectors(persona_id)).zcount(keys.log(persona_id), 0, after)
    vectors, earlier, fields = pipeline.hkeys(keys.checkpoints(persona_id)).execute()
    return max(vectors - 1 - earlier, 0), max(max(_numbers(fields), default=0) - after, 0)


def _numbers(fields: Sequence[bytes]) -> frozenset[int]:
    return frozenset(int(field) for field in fields if field.isdigit())


def _read_weights(transaction: Transaction, persona_id: str) -> StoredWeights:
    return StoredWeights.from_fields(transaction.read("HKEYS", keys.checkpoints(persona_id)))


def _is_current(transaction: Transaction, persona: Persona) -> bool:
    """Say whether the persona's log has only grown since the persona was read."""
    current = transaction.get(keys.persona(persona.id), Persona)
    return current is not None and current.epoch == persona.epoch


def _take_over(transaction: Transaction, key: str, maker: bytes) -> bool:
    """Empty a cache that another model made, and say whether that was needed."""
    if foreign := bool(transaction.read("HGET", key, MAKER) != maker):
        transaction.writes.unlink(key).hset(key, MAKER, maker)
    return foreign
