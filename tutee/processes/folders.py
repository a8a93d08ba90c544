"""Makes private folders, and locks files and folders against other processes."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.errors import TuteeError


def make_private_folder(path: Path) -> Path:
    """Make a folder that only its user can read, unless it exists, and return its path."""
    with suppress(OSError):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (path.is_dir() and os.access(path, os.W_OK)):
        raise TuteeError(
            f"The folder {path} cannot be written to: point TUTEE_DATA_DIR at a folder of your own that has room."
        )
    return path


@contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """Wait for an exclusive lock on a file, and hold it until the block ends."""
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def try_lock_folder(path: Path) -> Iterator[int | None]:
    """Lock a folder without waiting. Yield the descriptor that holds the lock, or None if it is locked already.

    A process that inherits the descriptor keeps the lock after the block, until it and all its forks have ended.
    Unlike a lock file, the folder cannot be deleted while the data in it stays.
    """
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor if try_lock(descriptor) else None
    finally:
        os.close(descriptor)


def is_folder_locked(path: Path) -> bool:
    with try_lock_folder(path) as descriptor:
        return descriptor is None


def try_lock(descriptor: int) -> bool:
    """Take an exclusive lock without waiting, and return whether that succeeded."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
