"""Which workers are alive. RQ's own heartbeat takes minutes to notice a death, so workers keep this one."""

from dataclasses import dataclass

from core.store import keys
from core.store.codec import decode, encode
from core.store.connection import Client
from core.store.transaction import Transaction, transact

BEAT_SECONDS = 1.5
SILENCE_SECONDS = 6


@dataclass(frozen=True, slots=True)
class WorkerInfo:
    id: str
    host: str
    settings: dict[str, str]  # those that all workers must share
    device: str = ""  # empty while the models load
    weights_id: str = ""


def _heartbeats(client: Client) -> dict[str, bytes | None]:
    ids = sorted(each.decode() for each in client.smembers(keys.WORKERS))
    return dict(zip(ids, client.mget([keys.HEARTBEATS + each for each in ids]), strict=True)) if ids else {}


def alive(client: Client) -> list[WorkerInfo]:
    return [decode(WorkerInfo, data) for data in _heartbeats(client).values() if data]


def anyone(client: Client) -> bool:
    return any(_heartbeats(client).values())


def beat(client: Client, info: WorkerInfo, *, only_if_first: bool = False) -> bool:
    """Say that a worker is alive. With `only_if_first`, of two commands that see no worker only one starts one."""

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
    client.pipeline().srem(keys.WORKERS, worker_id).delete(keys.HEARTBEATS + worker_id).execute()
