"""Shares one Redis server among all the commands that use a data folder, when no other server is named.

Three locks do that:

- The server process holds a lock on its folder for as long as it lives, so a second server cannot start there,
  whatever the first one answers.
- Every command holds a shared lock on `users.lock`. The command that can make its lock exclusive is the last one,
  and stops the server.
- A command holds `start.lock` while it starts or stops the server.
"""

import errno
import fcntl
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import psutil

from core.app.errors import StoreError
from core.app.server import Server, ServerState
from core.errors import TuteeError
from tutee.processes import disk_space, redis_launch
from tutee.processes.folders import is_folder_locked, lock_file, make_private_folder, try_lock, try_lock_folder

MAX_SOCKET_PATH_BYTES = 103  # This is the limit on macOS, which has the lowest.
WAIT_SECONDS = 60  # A command waits this long for a server that runs but does not answer.
STOP_SECONDS = 5
PAUSE_SECONDS = 0.02


class PrivateRedis:
    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "redis"
        self._socket = self._folder / redis_launch.SOCKET_FILE
        if len(bytes(self._socket)) > MAX_SOCKET_PATH_BYTES:
            raise TuteeError(f"The path {data_dir} is too long for a Unix socket: set TUTEE_DATA_DIR to a shorter one.")
        self.url = f"unix://{quote(str(self._socket))}"
        self._server = Server(self.url)
        self._process: subprocess.Popen[bytes] | None = None
        self._was_ready = False
        self._ran_out_of_space = False  # This is True after restarting a server that a full disk ended.

    def __enter__(self) -> "PrivateRedis":
        make_private_folder(self._folder.parent)
        make_private_folder(self._folder)
        with self._start_lock():
            self._users = (self._folder / "users.lock").open("w")
            fcntl.flock(self._users, fcntl.LOCK_SH)
        try:
            self._wait_until_ready()
        except BaseException:
            self._leave()
            raise
        self._was_ready = True
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """Stop the server if no other command uses it. If a full disk made the command fail, say so."""
        disk_is_the_cause = isinstance(error, StoreError) and (
            self._ran_out_of_space or redis_launch.logged_full_disk(self._folder) or disk_space.is_full(self._folder)
        )
        self._leave()
        if disk_is_the_cause:
            raise disk_space.full_disk_error(self._folder) from None

    def is_running(self) -> bool:
        """Return whether a server runs in the folder, whether or not it answers."""
        return self._is_listening() or (self._folder.is_dir() and is_folder_locked(self._folder))

    def maintain(self) -> None:
        """Start the server unless it runs, and tell the store whether the disk is nearly full."""
        with self._start_lock():
            disk_space.adjust_reserve(self._folder)
            self._start_unless_listening()
        self._server.set_disk_full(disk_space.is_nearly_full(self._folder))

    @contextmanager
    def _start_lock(self) -> Iterator[None]:
        """Hold the lock for starting and stopping, and name a full disk if a write fails in the block."""
        try:
            with lock_file(self._folder / "start.lock"):
                yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise disk_space.full_disk_error(self._folder) from None
            raise

    def _wait_until_ready(self) -> None:
        """Start the server if need be, and wait until it answers. Loading the data may take any time."""
        deadline = time.monotonic() + WAIT_SECONDS
        self.maintain()
        while (state := self._server.state()) is not ServerState.READY:
            if state is ServerState.LOADING:
                deadline = time.monotonic() + WAIT_SECONDS
            elif time.monotonic() > deadline:
                raise self._no_answer_error()
            time.sleep(PAUSE_SECONDS)
            self.maintain()

    def _start_unless_listening(self) -> None:
        """Start a server unless one listens on the socket, but only once every earlier one has left the folder."""
        deadline = time.monotonic() + WAIT_SECONDS
        while not self._is_listening():
            with try_lock_folder(self._folder) as folder_lock:
                if folder_lock is None:
                    # The server has lost its socket, or it has died and a fork of it is still rewriting the file.
                    self._terminate_servers()
                elif not self._server_processes():  # A server that an earlier release started holds no lock.
                    self._ran_out_of_space = self._was_ready and redis_launch.logged_full_disk(self._folder)
                    self._process = redis_launch.launch(self._folder, folder_lock, self._server)
                    self._server.clear_workers()
                    return
            if time.monotonic() > deadline:
                raise self._no_answer_error()
            time.sleep(5 * PAUSE_SECONDS)

    def _leave(self) -> None:
        """Stop using the server, and stop the server itself if no other command uses it."""
        with self._start_lock(), self._users:
            if not try_lock(self._users.fileno()):
                return
            self._server.shut_down()
            deadline = time.monotonic() + STOP_SECONDS
            while is_folder_locked(self._folder):
                if time.monotonic() > deadline:
                    self._terminate_servers()  # The server will end as soon as it is no longer busy.
                    return
                time.sleep(PAUSE_SECONDS)
            if self._process:
                self._process.wait()

    def _is_listening(self) -> bool:
        """Return whether a process listens on the socket. The system answers this even for a stopped process."""
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            return probe.connect_ex(str(self._socket)) in (0, errno.EAGAIN, errno.EINPROGRESS)

    def _server_processes(self) -> list[psutil.Process]:
        """Return the Redis and Valkey processes that work in the folder."""
        folder = str(self._folder.resolve())
        return [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if process.info["cwd"] == folder
            and (process.info["name"] or "").startswith(("redis-server", "valkey-server"))
        ]

    def _terminate_servers(self) -> None:
        """Send SIGTERM to the folder's server, which then writes out its data and ends."""
        for process in self._server_processes():
            with suppress(psutil.Error):
                process.terminate()

    def _no_answer_error(self) -> TuteeError:
        ids = ", ".join(str(process.pid) for process in self._server_processes()) or "unknown"
        return TuteeError(
            f"A Redis server (process {ids}) is using {self._folder} but does not answer, and a second one would "
            "damage the data: wait for it, or end that process and try again."
        )
