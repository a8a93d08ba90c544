"""Runs a bot's long tasks in a child process.

A thread that searches a log or reads a file holds Python's lock nearly all the time, which makes every other chat of
its process wait for a second or more. A file that kills the child also leaves the bot running.

The child's standard input carries its setup and then one byte whenever there is new work, and closes when the bot
ends. Each of the child's threads has a connection of its own, over which it has the bot move files.
"""

import gc
import logging
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from bots.delivery.tasks import POLL_SECONDS, TASKS_AT_ONCE, TaskThreads
from core import log_setup
from core.app.application import Application
from core.app.chats.tasks import FileTransfer
from core.domain.outgoing import Outgoing
from core.domain.places import File
from core.domain.sentences import Refusal, sentence
from core.settings import Settings

log = logging.getLogger(__name__)

NICENESS = 10  # so that on few cores, answering other chats goes before a long task
COLLECT_AFTER = 50_000  # new objects; a large file makes a million, which the default has collected over and over


class TaskProcess:
    """The bot's side, which keeps one child running."""

    def __init__(self, app: Application, platform: str, transfer: FileTransfer, settings: Settings) -> None:
        self._has_work, self._transfer = app.events.has_left_work, transfer
        self._setup = pickle.dumps((app.url, platform, settings))
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._has_work.set()
        self._thread.join()

    def _keep_running(self) -> None:
        while not self._stopping.is_set():
            try:
                exit_code = self._run_child()
            except OSError:
                log.exception("The process for long tasks could not start. Trying again.")
            else:
                if not self._stopping.is_set():
                    log.warning("The process for long tasks ended with code %d. Starting another.", exit_code)
            self._stopping.wait(POLL_SECONDS)

    def _run_child(self) -> int:
        """Start a child, wake it for new work until it ends or the bot stops, and return its exit code."""
        ours, theirs = zip(*(Pipe() for _ in range(TASKS_AT_ONCE)), strict=True)
        handles = [each.fileno() for each in theirs]
        # -P keeps the working directory off the import path. In its own group, the child gets no Ctrl-C.
        command = [sys.executable, "-P", "-m", __name__, *map(str, handles)]
        with subprocess.Popen(command, 0, stdin=subprocess.PIPE, pass_fds=handles, process_group=0) as child:
            os.setpriority(os.PRIO_PROCESS, child.pid, min(os.getpriority(os.PRIO_PROCESS, 0) + NICENESS, 19))
            assert child.stdin
            for our_end, their_end in zip(ours, theirs, strict=True):
                their_end.close()
                threading.Thread(target=self._move_files, args=(our_end,), daemon=True).start()
            with suppress(BrokenPipeError):
                child.stdin.write(self._setup)
                while child.poll() is None and not self._stopping.is_set():
                    if self._has_work.wait(POLL_SECONDS):
                        self._has_work.clear()
                        child.stdin.write(b"!")
            child.kill()
        return child.returncode

    def _move_files(self, connection: "Connection[Any, Any]") -> None:
        """Answer each call of a `RemoteTransfer` with its result and its refusal, of which one is None."""
        with connection, suppress(EOFError, OSError):
            while True:
                connection.send(self._answer(*connection.recv()))

    def _answer(self, method: str, *arguments: object) -> tuple[object, object]:
        try:
            return getattr(self._transfer, method)(*arguments), None
        except Refusal as refusal:
            return None, refusal.sentence
        except Exception:
            log.exception("Moving a file failed.")
            return None, sentence("tasks.file_failed")


class RemoteTransfer:
    """The child's `FileTransfer`, which has the bot do the work."""

    def __init__(self, handle: int) -> None:
        self._connection: Connection[Any, Any] = Connection(handle)

    def download(self, file: File) -> bytes:
        return bytes(self._call("download", file))

    def upload(self, caption: Outgoing, name: str, data: bytes) -> None:
        self._call("upload", caption, name, data)

    def _call(self, *call: object) -> Any:
        try:
            self._connection.send(call)
            result, refusal = self._connection.recv()
        except (EOFError, OSError):  # The bot has died, so the task must stay in its queue for the next one.
            os._exit(0)
        if refusal:
            raise Refusal.of(refusal)
        return result


def main() -> None:
    """Run tasks until the bot closes standard input."""
    gc.set_threshold(COLLECT_AFTER)
    with suppress(EOFError):
        url, platform, settings = pickle.load(sys.stdin.buffer)
        log_setup.configure(settings)
        app, transfers = Application(url), [RemoteTransfer(int(handle)) for handle in sys.argv[1:]]
        TaskThreads(app, platform, transfers, on_done=lambda: None).start()
        while sys.stdin.buffer.read(1):
            app.events.has_left_work.set()


if __name__ == "__main__":
    main()
