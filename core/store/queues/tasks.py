"""Long tasks, such as importing a file: a list for each person in each room, in order.

Each list is one item in its platform's queue, so one person's tasks run one after another and hold up nobody else's.
"""

from core.domain.places import Person, Place
from core.store import keys
from core.store.connection import Client
from core.store.queues import leases
from core.store.queues.leases import Claim
from core.store.transaction import Transaction

KEPT_SECONDS = 7 * keys.DAY


def count(transaction: Transaction, place: Place, person: Person) -> int:
    return int(transaction.read("LLEN", keys.tasks(place, person.id)))


def add(transaction: Transaction, place: Place, person: Person, task: bytes, *, first: bool = False) -> None:
    """Put a task at the end of a person's list, or else `first` in it."""
    key, queue = keys.tasks(place, person.id), keys.task_queue(place.platform)
    leases.add(transaction, queue, key)
    (transaction.writes.lpush if first else transaction.writes.rpush)(key, task)
    transaction.writes.expire(key, KEPT_SECONDS).expire(queue, KEPT_SECONDS)


def claim(client: Client, platform: str) -> tuple[Claim, bytes | None] | None:
    """Claim the list that has waited longest, and return it with its first task, which is None if it has expired."""
    for claimed in leases.claim(client, keys.task_queue(platform)):
        return claimed, client.lindex(claimed.item, 0)
    return None


def finish(transaction: Transaction, claimed: Claim) -> None:
    """Remove a claimed list's first task. If there are more, the list goes to the end of the queue."""
    leases.need(transaction, claimed)
    leases.drop(transaction, claimed.queue, claimed.item)
    transaction.writes.lpop(claimed.item)
    if transaction.read("LLEN", claimed.item) > 1:
        leases.add(transaction, claimed.queue, claimed.item)
        transaction.writes.expire(claimed.queue, KEPT_SECONDS)


def delete(transaction: Transaction, place: Place, person: Person) -> None:
    leases.drop(transaction, keys.task_queue(place.platform), keys.tasks(place, person.id))
    transaction.writes.delete(keys.tasks(place, person.id))


def delete_elsewhere(transaction: Transaction, place: Place, person_id: str) -> None:
    """Delete a person's tasks in every room but this one. Whoever is running one of them loses their lease."""
    queue = keys.task_queue(person_id.partition(":")[0])
    for key in map(bytes.decode, transaction.client.zrange(queue, 0, -1)):
        if key.endswith(f"|{person_id}") and key != keys.tasks(place, person_id):
            leases.drop(transaction, queue, key)
            transaction.writes.delete(key)


def any_pending(client: Client, platform: str) -> bool:
    return bool(client.exists(keys.task_queue(platform)))
