"""A persona's log of lessons, and the indexes that are kept in step with it.

Whatever changes the visible part of a log also changes its persona's record. So a transaction that has read the record
need not check what it reads of the log.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from core.domain.lessons import Lesson, Tally
from core.domain.personas import Persona, Removal
from core.store import inbox, keys
from core.store.codec import decode, encode
from core.store.connection import Client
from core.store.lessons import caches, index, log_pages
from core.store.queues import work
from core.store.transaction import Transaction

KEPT_CHANGES = 32  # a reader that has missed more changes than this reads the whole log again


def between(client: Client, persona: Persona, first: int = 1, last: int | None = None) -> Iterator[Lesson]:
    """Yield the visible lessons from one number to another, the oldest first."""
    for page in log_pages.read(client, persona.id, persona.visible_ranges(first, last)):
        yield from log_pages.parse(page)


def count(client: Client, persona: Persona, first: int = 1, last: int | None = None) -> int:
    return sum(client.zcount(keys.log(persona.id), *bounds) for bounds in persona.visible_ranges(first, last))


def size(client: Client, persona_id: str) -> int:
    """Count all the lessons of a log, the hidden ones too."""
    return int(client.zcard(keys.log(persona_id)))


def counts(client: Client, personas: Sequence[Persona]) -> list[int]:
    """Count the visible lessons of many personas in one round trip."""
    ranges, pipeline = [persona.visible_ranges() for persona in personas], client.pipeline(transaction=False)
    for persona, its_ranges in zip(personas, ranges, strict=True):
        for bounds in its_ranges:
            pipeline.zcount(keys.log(persona.id), *bounds)
    replies = iter(pipeline.execute())
    return [sum(next(replies) for _ in its_ranges) for its_ranges in ranges]


def newest(client: Client, persona: Persona, most: int, skip: int = 0) -> list[Lesson]:
    """Return a few visible lessons, the newest first, after skipping some."""
    key, found = keys.log(persona.id), list[bytes]()
    for first, last in reversed(persona.visible_ranges()):
        found += client.zrevrangebyscore(key, last, first, skip, most - len(found))
        skip = skip and max(skip - client.zcount(key, first, last), 0)
    return [decode(Lesson, data) for data in found]


def tallies(client: Client, persona_id: str) -> dict[str, Tally]:
    """Return how many lessons each teacher has in the log. Hidden lessons count until they are deleted."""
    return {teacher.decode(): decode(Tally, data) for teacher, data in client.hgetall(keys.tallies(persona_id)).items()}


def taught_by(transaction: Transaction, teacher: str) -> list[str]:
    """Return the ids of the personas whose logs name a teacher."""
    transaction.read("SCARD", keys.taught(teacher))
    return [each.decode() for each in transaction.client.smembers(keys.taught(teacher))]


def append(transaction: Transaction, persona: Persona, lesson: Lesson) -> None:
    """Add the next lesson to a log, and have a worker learn it."""
    transaction.needs_room = True
    insert(transaction, persona.id, [lesson])
    transaction.put(
        keys.persona(persona.id),
        replace(persona, last=lesson.number, last_answer=max(persona.last_answer, lesson.answer)),
    )
    _queue_work(transaction, persona.id)


def batches(lessons: Iterable[Lesson]) -> Iterator[list[Lesson]]:
    """Divide lessons into batches that are each small enough for one transaction."""
    batch, characters = [], 0
    for lesson in lessons:
        batch.append(lesson)
        characters += len(lesson.message) + len(lesson.reply) + sum(map(len, lesson.candidates))
        if len(batch) == log_pages.MAX_PAGE or characters > log_pages.PAGE_BYTES:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def insert(transaction: Transaction, persona_id: str, lessons: Sequence[Lesson]) -> None:
    """Store a batch of numbered lessons with their index entries."""
    transaction.writes.zadd(keys.log(persona_id), {encode(lesson): lesson.number for lesson in lessons})
    _add_to_indexes(transaction, persona_id, lessons)
    _recount(transaction, persona_id, added=lessons)


def rewrite(transaction: Transaction, persona_id: str, changes: Sequence[tuple[Lesson, Lesson]]) -> None:
    """Replace each old lesson with its new form, which has the same number."""
    _remove_from_indexes(transaction, persona_id, [old for old, _ in changes])
    _add_to_indexes(transaction, persona_id, [new for _, new in changes])
    for _, new in changes:
        transaction.writes.zremrangebyscore(keys.log(persona_id), new.number, new.number)
        transaction.writes.zadd(keys.log(persona_id), {encode(new): new.number})
    if moved := [(old, new) for old, new in changes if old.teacher != new.teacher]:
        _recount(transaction, persona_id, removed=[old for old, _ in moved], added=[new for _, new in moved])


def delete(transaction: Transaction, persona_id: str, lessons: Sequence[Lesson]) -> None:
    """Delete a batch of lessons, with their index entries and vectors."""
    numbers = sorted(lesson.number for lesson in lessons)
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        consecutive = [number for _, number in run]
        transaction.writes.zremrangebyscore(keys.log(persona_id), consecutive[0], consecutive[-1])
    _remove_from_indexes(transaction, persona_id, lessons)
    caches.drop_vectors(transaction, persona_id, numbers)
    _recount(transaction, persona_id, removed=lessons)


def delete_all(transaction: Transaction, persona: Persona, left_to_do: tuple[Removal, ...] = ()) -> None:
    """Delete a whole log with its indexes and caches. `left_to_do` takes the place of the persona's removals."""
    for teacher in transaction.read("HKEYS", keys.tallies(persona.id)):
        transaction.writes.srem(keys.taught(teacher.decode()), persona.id)
    transaction.writes.unlink(keys.log(persona.id), keys.by_message(persona.id), keys.by_answer(persona.id))
    transaction.writes.unlink(keys.tallies(persona.id), keys.given(persona.id))
    caches.drop_all(transaction, persona.id)
    emptied = replace(persona, epoch=persona.epoch + 1, changes=(), removals=left_to_do, imports=())
    transaction.put(keys.persona(persona.id), emptied)


def mark_changed(transaction: Transaction, persona: Persona, number: int) -> None:
    """Store the persona's record with the note that its log has changed from a lesson on, and have it learn again.

    The weights that include that lesson are dropped, and the new epoch tells workers to drop their own.
    """
    caches.drop_weights_from(transaction, persona.id, number)
    changes = (*persona.changes, number)[-KEPT_CHANGES:]
    transaction.put(keys.persona(persona.id), replace(persona, epoch=persona.epoch + 1, changes=changes))
    _queue_work(transaction, persona.id)


def _queue_work(transaction: Transaction, persona_id: str) -> None:
    """Have a worker learn what has changed, and see whether that answers any question that waits."""
    work.add_learning(transaction, persona_id)
    if inbox.has_items(transaction, persona_id):
        work.add_review(transaction, persona_id)


def _add_to_indexes(transaction: Transaction, persona_id: str, lessons: Sequence[Lesson]) -> None:
    for key, members in index.entries(persona_id, lessons).items():
        transaction.writes.zadd(key, dict.fromkeys(members, b"0"))


def _remove_from_indexes(transaction: Transaction, persona_id: str, lessons: Sequence[Lesson]) -> None:
    for key, members in index.entries(persona_id, lessons).items():
        transaction.writes.zrem(key, *members)


def _recount(
    transaction: Transaction, persona_id: str, *, added: Sequence[Lesson] = (), removed: Iterable[Lesson] = ()
) -> None:
    """Update the teachers' tallies. A transaction may do that only once for each teacher of a persona."""
    changes = Counter(lesson.teacher for lesson in added)
    changes.subtract(lesson.teacher for lesson in removed)
    names, key = {lesson.teacher: lesson.teacher_name for lesson in added}, keys.tallies(persona_id)
    for teacher, change in changes.items():
        data = transaction.read("HGET", key, teacher)
        before = decode(Tally, data) if data else Tally("", 0)
        if (total := before.count + change) > 0:
            transaction.writes.hset(key, teacher, encode(Tally(names.get(teacher) or before.name, total)))
            transaction.writes.sadd(keys.taught(teacher), persona_id)
        else:
            transaction.writes.hdel(key, teacher).srem(keys.taught(teacher), persona_id)
