"""Which workers are alive, and which bots receive nothing.

RQ's own heartbeat takes minutes to notice a death, so workers keep this one.
"""

from dataclasses import dataclass
from typing import Literal

from core.store import keys
from core.store.codec import decode, encode
from core.store.connection import Client
from core.store.transaction import Transaction, transact

BEAT_SECONDS = 1.5
SILENCE_SECONDS = 6
BOT_FAULT_SECONDS = 60  # longer than any wait between two of a bot's tries
FaultKind = Literal["hung", "broken device"]


@dataclass(frozen=True, slots=True)
class WorkerInfo:
    id: str
    host: str
    settings: dict[str, str]  # those that all workers must share
    device: str = ""  # empty while the models load
    weights_id: str = ""
    activity: str = ""  # a slow part of its start, such as a download, with how far that is


@dataclass(frozen=True, slots=True)
class WorkerFault:
    """Why a worker had to exit."""

    worker: str
    host: str
    kind: FaultKind
    at: float


def _heartbeats(client: Client) -> dict[str, bytes | None]:
    ids = sorted(each.decode() for each in client.smembers(keys.WORKERS))
    return dict(zip(ids, client.mget([keys.HEARTBEATS + each for each in ids]), strict=True)) if ids else {}


def alive(client: Client) -> list[WorkerInfo]:
    """Return the workers with a recent heartbeat, including those that are still loading their models."""
    return [decode(WorkerInfo, data) for data in _heartbeats(client).values() if data]


def anyone(client: Client) -> bool:
    """Say whether any worker is alive."""
    return any(_heartbeats(client).values())


def beat(client: Client, info: WorkerInfo, *, only_if_first: bool = False) -> bool:
    """Record that a worker is alive.

    With `only_if_first`, do nothing and return False if another one is. So of two commands that both see no worker,
    only one starts one.
    """

    def body(transaction: Transaction) -> bool:
        if only_if_first:
            transaction.read("SCARD", keys.WORKERS)
        others = _heartbeats(client)
        if only_if_first and any(others.values()):
            return False
        if dead := [each for each, data in others.items() if not data]:
            transaction.writes.srem(keys.WORKERS, *dead)
        transaction.writes.sadd(keys.WORKERS, info.id).set(keys.HEARTBEATS + info.id, encode(info), ex=SILENCE_SECONDS)
        return True

    return transact(client, body)


def leave(client: Client, worker_id: str) -> None:
    """Take a worker off the roster, without waiting for its heartbeat to expire."""
    transact(client, lambda transaction: _remove(transaction, worker_id))


def leave_with_fault(transaction: Transaction, info: WorkerInfo, kind: FaultKind) -> None:
    """Take a worker off the roster, and keep the reason for a day."""
    _remove(transaction, info.id)
    transaction.put(keys.WORKER_FAULT, WorkerFault(info.id, info.host, kind, transaction.now), keys.DAY)


def latest_fault(client: Client) -> WorkerFault | None:
    data = client.get(keys.WORKER_FAULT)
    return decode(WorkerFault, data) if data else None


def _remove(transaction: Transaction, worker_id: str) -> None:
    transaction.writes.srem(keys.WORKERS, worker_id).delete(keys.HEARTBEATS + worker_id)


def set_bot_fault(client: Client, platform: str, why: str) -> None:
    """Record why a platform's bot receives nothing, or with "" that it receives again."""
    if why:
        client.set(keys.bot_fault(platform), why, ex=BOT_FAULT_SECONDS)
    else:
        client.delete(keys.bot_fault(platform))


def bot_fault(client: Client, platform: str) -> str:
    return str((client.get(keys.bot_fault(platform)) or b"").decode())
