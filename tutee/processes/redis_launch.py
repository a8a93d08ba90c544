"""Starts one server process for the private Redis, and names the cause if it will not start."""

import re
import subprocess
import sys
import time
from pathlib import Path

from core.app.server import DURABLE_SETTINGS, Server, ServerState
from core.errors import TuteeError
from tutee.processes import disk_space, redis_binary, redis_files, redis_repair

SOCKET_FILE = "socket"
LOG_FILE = "redis.log"
PROGRAM_FILE = "program"  # This holds the path of the server program that last opened the data.
SETTINGS = DURABLE_SETTINGS | {
    "port": "0",
    "unixsocket": SOCKET_FILE,
    "unixsocketperm": "600",
    "save": "",
    "aof-load-truncated": "no",  # Redis would otherwise cut the file with no copy, even at a damaged length.
}
_LOGGED_FULL_DISK = re.compile("No space left|quota exceeded|Short write")
_LOGGED_DAMAGE = re.compile("reading the append only file|Unexpected end of file|error in RDB|reading the RDB")


def launch(folder: Path, folder_lock: int, server: Server) -> subprocess.Popen[bytes]:
    """Start a server that inherits `folder_lock`, and return its process once it has loaded the data."""
    redis_files.remove_unfinished_rewrites(folder)
    if disk_space.is_full(folder):
        raise disk_space.full_disk_error(folder)
    note = folder / PROGRAM_FILE
    program = redis_binary.server_path(redis_files.writer(folder), _read(note))
    if ignored := redis_files.ignored_file(folder):
        print(
            f"An older Redis once started beside your data, and what it stored is not loaded. That is in {ignored}: "
            f"to export it, move that file into the folder {folder.name} of an empty TUTEE_DATA_DIR.",
            file=sys.stderr,
        )
    if redis_repair.ends_abruptly(folder):
        redis_repair.repair(folder)
    while not (process := _start(program, folder, folder_lock, server)):
        if logged_full_disk(folder) or disk_space.is_full(folder):
            raise disk_space.full_disk_error(folder)
        log = folder / LOG_FILE
        if not _LOGGED_DAMAGE.search(text := _read(log)):
            raise TuteeError(f"The private Redis did not start: {log} says why.")
        if "unknown command" in text.lower() or not redis_repair.repair(folder):
            raise redis_files.damage_error(folder, f"Redis cannot load it, and {log} says where")
    note.write_text(program)
    return process


def logged_full_disk(folder: Path) -> bool:
    """Return whether the latest server reported that it ran out of disk space."""
    return bool(_LOGGED_FULL_DISK.search(_read(folder / LOG_FILE)))


def _start(program: str, folder: Path, folder_lock: int, server: Server) -> subprocess.Popen[bytes] | None:
    """Run the server and wait until it answers. Return None if it ends before that."""
    command = [program, *(word for name, value in SETTINGS.items() for word in (f"--{name}", value))]
    with (folder / LOG_FILE).open("w") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[folder_lock],
            start_new_session=True,  # Ctrl-C must not reach the server before the last writes do.
        )
    while server.state() in (ServerState.UNREACHABLE, ServerState.LOADING):
        if process.poll() is not None:
            return None
        time.sleep(0.005)
    return process


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""
