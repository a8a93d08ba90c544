"""Commands about the Redis server itself, as opposed to the data in it."""

import time
from enum import Enum, auto

from redis.exceptions import BusyLoadingError, RedisError, ResponseError
from redis.exceptions import TimeoutError as RedisTimeoutError

from core.store import keys
from core.store.connection import Client, is_busy
from core.store.maintenance import compaction

DISK_FULL_SECONDS = 60
MAX_FAILED_REWRITES = 2  # The first failure that is seen may be that of an earlier rewrite.


class ServerState(Enum):
    READY = auto()
    LOADING = auto()  # The server is reading its data from the disk.
    BUSY = auto()  # The server is in a long script, or did not answer in time.
    UNREACHABLE = auto()  # No connection could be made, which does not prove that no server runs.


def state(client: Client) -> ServerState:
    try:
        client.ping()
    except BusyLoadingError:
        return ServerState.LOADING
    except RedisTimeoutError:
        return ServerState.BUSY
    except ResponseError as error:
        return ServerState.BUSY if is_busy(error) else ServerState.READY
    except RedisError:
        return ServerState.UNREACHABLE
    return ServerState.READY


def set_disk_full(client: Client, is_full: bool) -> None:
    """Set or clear the mark that says that the disk is nearly full.

    The mark is renewed only when half of its time has passed, because each renewal is written to that disk.
    """
    if not is_full:
        client.delete(keys.DISK_FULL)
    elif client.ttl(keys.DISK_FULL) < DISK_FULL_SECONDS / 2:
        client.set(keys.DISK_FULL, 1, ex=DISK_FULL_SECONDS)


def clear_workers(client: Client) -> None:
    client.delete(keys.WORKERS)


def finish_rewrite(client: Client) -> bool:
    """Wait for any rewrite of the append-only file that is owed. Return False if it fails, as on a full disk."""
    failures = 0
    while compaction.advance(client, at_once=True):
        while (info := client.info("persistence"))["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]:
            time.sleep(0.02)
        if info["aof_last_bgrewrite_status"] != "ok":
            failures += 1
        if failures == MAX_FAILED_REWRITES:
            return False
    return True


def shut_down(client: Client) -> None:
    client.shutdown()
