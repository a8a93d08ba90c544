"""The work that waits for a worker: chats' requests, personas with lessons to learn, and inboxes to review.

An RQ job only tells a worker to look here, so a job that is lost or runs twice does no harm.
"""

from dataclasses import dataclass
from functools import lru_cache

from rq import Queue
from rq.serializers import JSONSerializer

from core.domain.chats import Style
from core.store import keys
from core.store.codec import decode, encode
from core.store.connection import Client
from core.store.queues import leases
from core.store.queues.leases import Claim
from core.store.transaction import Transaction, transact

JOB = "workers.job.work"
JOB_SECONDS = 300  # after which RQ forgets the job of a worker that died
MAX_TRIES = 3
LEARNING_DELAY = 10  # learning queues as if it had come this many seconds later: after offers, but never starved
MAX_JOBS = 16  # each job goes on until nothing is left, so more than one for each idle worker would only be overhead
LOOKUP_STYLES: tuple[Style, ...] = ("lookup", "search")  # the requests that memory alone answers, in milliseconds
_LOGS, _REVIEWS = keys.log(""), keys.review("")
_QUEUES = keys.LOOKUPS, keys.PENDING


@dataclass(frozen=True, slots=True)
class SetAside:
    """An entry in the list of work that was given up, which `tutee status` shows."""

    what: str
    at: float


def persona_of(claim: Claim) -> str | None:
    """Return the id of the persona whose lessons are to be learned, or None if the item is other work."""
    return claim.item.removeprefix(_LOGS) if claim.item.startswith(_LOGS) else None


def persona_to_review(claim: Claim) -> str | None:
    """Return the id of the persona whose inbox is to be reviewed, or None if the item is other work."""
    return claim.item.removeprefix(_REVIEWS) if claim.item.startswith(_REVIEWS) else None


@lru_cache(maxsize=8)
def queue(client: Client) -> Queue:
    """Return the one RQ queue that all workers listen on."""
    return Queue(keys.QUEUE, connection=client, serializer=JSONSerializer)


def _queue_job(transaction: Transaction) -> None:
    jobs = queue(transaction.client)
    if not transaction.has_queued_job and transaction.peek("LLEN", jobs.key) < MAX_JOBS:
        transaction.has_queued_job = True
        jobs.enqueue_call(JOB, timeout=JOB_SECONDS, result_ttl=0, failure_ttl=keys.DAY, pipeline=transaction.writes)


def add_request(transaction: Transaction, state_key: str, style: Style = "offer") -> None:
    """Queue a chat's request. Whoever is working on that chat's earlier request loses their lease."""
    drop(transaction, state_key)
    leases.add(transaction, keys.LOOKUPS if style in LOOKUP_STYLES else keys.PENDING, state_key)
    _queue_job(transaction)


def add_learning(transaction: Transaction, persona_id: str) -> None:
    """Queue the learning of a persona's new lessons, unless that is queued already."""
    leases.add(transaction, keys.PENDING, keys.log(persona_id), LEARNING_DELAY)
    _queue_job(transaction)


def add_review(transaction: Transaction, persona_id: str) -> None:
    """Queue a review of a persona's inbox, unless one is queued already.

    A worker that is reviewing now keeps its lease. Recording its review queues another one if more has come meanwhile.
    """
    leases.add(transaction, keys.PENDING, keys.review(persona_id))
    _queue_job(transaction)


def restart_learning(transaction: Transaction, persona_id: str) -> None:
    """Queue a persona's learning with no tries counted. Whoever is working on it loses their lease."""
    drop(transaction, keys.log(persona_id))
    add_learning(transaction, persona_id)


def drop(transaction: Transaction, item: str) -> None:
    """Take an item out of whichever queue it is in."""
    transaction.writes.zrem(keys.LOOKUPS, item)
    leases.drop(transaction, keys.PENDING, item)


def set_aside(transaction: Transaction, what: str) -> None:
    """Add an entry to the list of work that was given up, which keeps the latest hundred."""
    transaction.writes.lpush(keys.SET_ASIDE, encode(SetAside(what, transaction.now)))
    transaction.writes.ltrim(keys.SET_ASIDE, 0, 99).expire(keys.SET_ASIDE, 7 * keys.DAY)


def depth(transaction: Transaction) -> int:
    """Count the requests and the personas that wait or are being worked on."""
    return sum(int(transaction.peek("ZCARD", name)) for name in _QUEUES)


class Work:
    def __init__(self, client: Client) -> None:
        self._client = client

    def claim(self, most: int) -> list[Claim]:
        """Claim a batch of requests, or one other item. A chat has one item at most, so a flood waits."""
        return leases.claim(self._client, keys.PENDING, most, keys.states())

    def claim_lookups(self, most: int) -> list[Claim]:
        """Claim a batch of the requests that memory alone answers."""
        return leases.claim(self._client, keys.LOOKUPS, most, keys.states())

    def sweep(self) -> None:
        """Queue a job if something is unclaimed and no job is left, as after a pause, a death or a lost job."""
        items = [item for name in _QUEUES for item in self._client.zrange(name, 0, 255)]
        unclaimed = items and None in self._client.mget([keys.lease(item.decode()) for item in items])
        if unclaimed and not queue(self._client).count:
            transact(self._client, _queue_job)

    def is_learning(self, persona_id: str) -> bool:
        return self._client.zscore(keys.PENDING, keys.log(persona_id)) is not None

    def learning(self) -> list[str]:
        """Return the ids of the personas whose learning is queued."""
        items = (item.decode() for item in self._client.zrange(keys.PENDING, 0, -1))
        return [item.removeprefix(_LOGS) for item in items if item.startswith(_LOGS)]

    def waiting_chats(self, platform: str = "") -> dict[str, float]:
        """Return the keys of the chats that wait for candidates, each with the time at which it asked."""
        pending = [each for name in _QUEUES for each in self._client.zrange(name, 0, -1, withscores=True)]
        return {item.decode(): since for item, since in pending if item.startswith(keys.states(platform).encode())}

    def depth(self) -> int:
        return depth(Transaction(self._client))

    def failures(self) -> list[SetAside]:
        """Return the work that was given up, the latest first."""
        return [decode(SetAside, data) for data in self._client.lrange(keys.SET_ASIDE, 0, -1)]
