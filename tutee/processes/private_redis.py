"""The redis-server that tutee runs for itself when no other is named.

Every command that uses it holds a shared lock on one file. The command that can make its lock exclusive is the
last, and stops the server. A second lock keeps starting and stopping apart.
"""

import asyncio
import fcntl
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_cache_path
from redis.exceptions import BusyLoadingError, RedisError
from redis.exceptions import TimeoutError as RedisTimeoutError

from core.errors import TuteeError
from core.store import compaction, keys
from core.store.connection import SAFE, connect

MAX_SOCKET_PATH = 103  # bytes, on the strictest system


def own_folder(path: Path) -> Path:
    """Made if need be, so that only its user can read it."""
    with suppress(OSError):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (path.is_dir() and os.access(path, os.W_OK)):
        raise TuteeError(f"The folder {path} cannot be written to: point TUTEE_DATA_DIR at a folder of your own.")
    return path


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


class PrivateRedis:
    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "redis"
        self._socket = self._folder / "socket"
        if len(bytes(self._socket)) > MAX_SOCKET_PATH:
            raise TuteeError(f"The path {data_dir} is too long for a Unix socket: set TUTEE_DATA_DIR to a shorter one.")
        self.url = f"unix://{quote(str(self._socket))}"
        self._client = connect(self.url)
        self._process: subprocess.Popen[bytes] | None = None

    def is_running(self) -> bool:
        while True:
            try:
                return bool(self._client.ping())
            except BusyLoadingError:
                time.sleep(0.05)
            except RedisTimeoutError:  # it is there, and a second one would spoil its files
                raise
            except RedisError:
                return False

    def __enter__(self) -> "PrivateRedis":
        own_folder(self._folder.parent)
        self._users = (own_folder(self._folder) / "users.lock").open("w")
        with _locked(self._folder / "start.lock"):
            fcntl.flock(self._users, fcntl.LOCK_SH)
        try:
            self.ensure()
        except BaseException:
            self.__exit__()
            raise
        return self

    def ensure(self) -> None:
        """Start the server unless it runs, as after a crash."""
        with _locked(self._folder / "start.lock"):
            if self.is_running():
                return
            options = SAFE | {"port": "0", "unixsocket": self._socket.name, "unixsocketperm": "600", "save": ""}
            command = [server_path(), *(word for name, value in options.items() for word in (f"--{name}", value))]
            with (self._folder / "redis.log").open("w") as log:
                # In a session of its own, so that Ctrl-C leaves it time to store the last writes.
                self._process = subprocess.Popen(
                    command, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
                )
            while not self.is_running():
                if self._process.poll() is not None:
                    raise TuteeError(f"The private Redis did not start: {self._folder / 'redis.log'} says why.")
                time.sleep(0.005)
            self._client.delete(keys.WORKERS)  # those of the last run; any that lives will say so again

    def __exit__(self, *_: object) -> None:
        with _locked(self._folder / "start.lock"), self._users, suppress(BlockingIOError, RedisError):
            fcntl.flock(self._users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            while compaction.advance(self._client):
                time.sleep(0.05)
            self._client.shutdown()
            if self._process:
                self._process.wait()


def server_path() -> str:
    """The redis-server on PATH, or else conda-forge's, installed into the cache folder on first use."""
    if found := shutil.which("redis-server"):
        return found
    prefix = user_cache_path("tutee", ensure_exists=True) / "redis"
    done = prefix / "installed"
    with _locked(prefix.with_suffix(".lock")):
        if not done.exists():
            print("Installing redis-server from conda-forge. This happens once.", file=sys.stderr)
            try:
                asyncio.run(_install(prefix))
            except Exception as error:  # py-rattler's errors have no base class of their own
                raise TuteeError(
                    f"redis-server could not be installed from conda-forge ({type(error).__name__}): "
                    "check your connection, install it yourself, or set TUTEE_REDIS_URL."
                ) from None
            done.touch()
    return str(prefix / "bin" / "redis-server")


async def _install(prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    packages = await solve(["conda-forge"], ["redis-server >=7"], virtual_packages=VirtualPackage.detect())
    await install(packages, prefix, show_progress=False)
