"""Keeps room on the private Redis's disk, so that people can still delete when that disk fills up.

Redis ends as soon as a write to its append-only file fails, and even a deletion is such a write. So the store stops
growing while some room is left, and a reserve file is deleted to make room if something else takes the rest.
"""

import os
import shutil
from pathlib import Path

from core.errors import TuteeError

MB = 2**20
RESERVE_FILE = "reserve"
RESERVE_BYTES = 32 * MB
NEARLY_FULL_BYTES = 64 * MB  # With less free space than this, the store stops growing.
RELEASE_BYTES = 8 * MB  # With less than this, the reserve file is deleted.
MINIMUM_BYTES = 1 * MB  # With less than this, Redis is not started.


def adjust_reserve(folder: Path) -> None:
    """Delete the reserve file if the disk is about to fill up, or make it if there is room for it."""
    reserve, free = folder / RESERVE_FILE, shutil.disk_usage(folder).free
    if free < RELEASE_BYTES:
        reserve.unlink(missing_ok=True)
    elif free >= NEARLY_FULL_BYTES + RESERVE_BYTES and not reserve.exists():
        try:
            _allocate(reserve, RESERVE_BYTES)
        except OSError:
            reserve.unlink(missing_ok=True)


def is_nearly_full(folder: Path) -> bool:
    """Return whether the disk has little room left, or has not had room for the reserve file since it was deleted."""
    return shutil.disk_usage(folder).free < NEARLY_FULL_BYTES or not (folder / RESERVE_FILE).exists()


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < MINIMUM_BYTES


def full_disk_error(folder: Path) -> TuteeError:
    return TuteeError(
        f"The disk that holds {folder} is full: free at least 100 MB there, and try again. "
        "Every confirmed lesson is kept."
    )


def _allocate(path: Path, size: int) -> None:
    with path.open("wb") as file:
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)
        else:  # macOS has no such call.
            file.write(bytes(size))
