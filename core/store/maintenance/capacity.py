"""Finds out whether the store has room to grow."""

from typing import Literal

from redis.exceptions import OutOfMemoryError, ResponseError

from core.store import keys
from core.store.connection import Client

Shortage = Literal["memory", "disk"]


def shortage(client: Client) -> Shortage | None:
    """Return what the store lacks, or None if it has room. Nothing is changed."""
    try:
        client.set(keys.NEVER_SET, 1, xx=True)  # This sets nothing, but Redis refuses it like any other write.
    except OutOfMemoryError:
        return "memory"
    except ResponseError as error:
        if not str(error).startswith("MISCONF"):  # That is Redis's answer while it cannot write its files.
            raise
        return "disk"
    return "disk" if client.exists(keys.DISK_FULL) else None
