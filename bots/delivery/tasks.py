"""Runs a platform's long tasks in threads of this process."""

import logging
import threading
from collections.abc import Callable, Iterable

from core.app.application import Application
from core.app.chats.tasks import FileTransfer
from core.app.errors import StoreError

log = logging.getLogger(__name__)
TASKS_AT_ONCE = 3
POLL_SECONDS = 1  # for tasks that another process queued, or left behind when it died


class TaskThreads:
    def __init__(
        self, app: Application, platform: str, transfers: Iterable[FileTransfer], on_done: Callable[[], None]
    ) -> None:
        """There is one thread for each of `transfers`, and `on_done` is called after each task."""
        self._app, self._platform, self._transfers, self._on_done = app, platform, transfers, on_done
        self._stopping = threading.Event()

    def start(self) -> None:
        for transfer in self._transfers:
            # Nobody waits for these threads. A task that is cut off stays in its queue, and is run again.
            threading.Thread(target=self._run, args=(transfer,), daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _run(self, transfer: FileTransfer) -> None:
        has_work = self._app.events.has_left_work
        while not self._stopping.is_set():
            has_work.clear()
            try:
                while not self._stopping.is_set() and self._app.tasks.run_next(self._platform, transfer):
                    self._on_done()
            except StoreError:
                pass  # the sender reports that Redis is away
            except Exception:
                log.exception("Running a task failed.")
            has_work.wait(POLL_SECONDS)
