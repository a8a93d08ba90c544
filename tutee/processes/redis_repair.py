"""Repairs an append-only file whose last write was interrupted, and tells that apart from other damage.

Redis confirms a write only once all of it is on the disk, so cutting off an unfinished last write loses nothing that
was confirmed. `redis-check-aof --fix` is not used, because it also cuts off everything after damage in the middle.
"""

import mmap
import os
import re
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tutee.processes import redis_files

_ARGUMENT_COUNT = re.compile(rb"\*(\d{1,10})\r\n")
_ARGUMENT_LENGTH = re.compile(rb"\$(\d{1,10})\r\n")
_UNFINISHED_LINE = re.compile(rb"([*$]\d*\r?)?\0*\Z")
_UNFINISHED_LINE_END = re.compile(rb"\r?\0*\Z")
_LATER_COMMAND = re.compile(rb"\r\n\*\d+\r\n\$\d+\r\n")
# A snapshot ends in this byte and a checksum. If commands follow in the same file, the first is a SELECT.
_SNAPSHOT_END = re.compile(rb"\xff.{8}(?=\*2\r\n\$6\r\nSELECT)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Flaw:
    intact_bytes: int  # This many bytes at the start of the file are whole commands and transactions.
    is_unfinished_write: bool  # The rest is only the beginning of one write, or zeros, or both.


class _UnreadableCommand(Exception):
    def __init__(self, is_unfinished: object) -> None:
        self.is_unfinished = bool(is_unfinished)


def ends_abruptly(folder: Path) -> bool:
    """Return whether the last data file ends otherwise than a command does. Only its last bytes are read.

    This must be asked before Redis starts, because Redis accepts a last value whose end was replaced by zeros.
    """
    files = redis_files.data_files(folder)
    if not files or not (size := files[-1].stat().st_size):
        return False
    with files[-1].open("rb") as file:
        file.seek(max(size - 2, 0))
        return file.read() != b"\r\n"


def repair(folder: Path) -> bool:
    """Cut off an unfinished last write, and return whether there was one. Raise a TuteeError for other damage."""
    files = redis_files.data_files(folder)
    for path in files:
        if not (flaw := _find_flaw(path)):
            continue
        if path != files[-1]:
            raise redis_files.damage_error(folder, f"{path} cannot be read after byte {flaw.intact_bytes}")
        if not flaw.is_unfinished_write:
            raise redis_files.damage_error(
                folder,
                f"{path} cannot be read after byte {flaw.intact_bytes}, and confirmed data may follow",
                "Or, to give up all that was stored after that point, copy the folder and run "
                f"`truncate -s {flaw.intact_bytes}` on that file.",
            )
        copy = _keep_copy(path, folder)
        os.truncate(path, flaw.intact_bytes)
        print(
            "The private Redis's file ended in an unfinished write, as a crash or a power cut leaves. That was cut "
            f"off, and nothing confirmed is lost. The file as it was is kept as {copy}: "
            "delete it once all is well, because forgetting and erasing do not reach it.",
            file=sys.stderr,
        )
        return True
    return False


def _keep_copy(path: Path, folder: Path) -> Path:
    copy = folder / f"{path.name}.before-repair-{time.time_ns()}"
    try:
        with path.open("rb") as source, copy.open("xb") as target:
            shutil.copyfileobj(source, target)
            target.flush()
            os.fsync(target.fileno())
    except OSError:
        copy.unlink(missing_ok=True)
        raise
    return copy


def _find_flaw(path: Path) -> _Flaw | None:
    """Return the first flaw in the commands of a file. A snapshot is skipped, since Redis checks that itself."""
    if path.suffix == ".rdb" or not path.stat().st_size:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if not data[:8].startswith(redis_files.SNAPSHOT_SIGNATURES):
            return _find_flaw_in_commands(data, 0)
        snapshot_end = _SNAPSHOT_END.search(data)
        return _find_flaw_in_commands(data, snapshot_end.end()) if snapshot_end else None


def _find_flaw_in_commands(data: mmap.mmap, position: int) -> _Flaw | None:
    intact_bytes, in_transaction = position, False
    while position < len(data):
        try:
            name, position = _read_command(data, position)
        except _UnreadableCommand as error:
            return _Flaw(intact_bytes, error.is_unfinished)
        if name == b"MULTI" and in_transaction:
            return _Flaw(intact_bytes, is_unfinished_write=False)
        if name in (b"MULTI", b"EXEC"):
            in_transaction = name == b"MULTI"
        if not in_transaction:
            intact_bytes = position
    return _Flaw(intact_bytes, is_unfinished_write=True) if in_transaction else None


def _read_command(data: mmap.mmap, position: int) -> tuple[bytes, int]:
    """Return the name of the command at `position`, and the position after that command."""
    count, position = _read_number(_ARGUMENT_COUNT, data, position)
    name = b""
    for index in range(count):
        length, start = _read_number(_ARGUMENT_LENGTH, data, position)
        end = start + length
        if data[end : end + 2] != b"\r\n":
            # A damaged length can also point past the end of the file, but then other commands follow it.
            nothing_follows = _UNFINISHED_LINE_END.match(data, end) and not _LATER_COMMAND.search(data, start)
            raise _UnreadableCommand(is_unfinished=nothing_follows)
        if index == 0:
            name = data[start:end].upper()
        position = end + 2
    return name, position


def _read_number(line: re.Pattern[bytes], data: mmap.mmap, position: int) -> tuple[int, int]:
    """Return the number in the line at `position`, and the position after that line."""
    if not (found := line.match(data, position)):
        raise _UnreadableCommand(is_unfinished=_UNFINISHED_LINE.match(data, position))
    return int(found[1]), found.end()
