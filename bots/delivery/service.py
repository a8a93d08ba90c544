"""Joins one adapter to the application: takes its events, sends its messages and runs its long tasks."""

import logging
import sys
import threading

from bots.adapter import Adapter
from bots.delivery.sender import OutboxSender
from core.app.application import Application
from core.app.chats.rule_run import Outcome
from core.app.errors import StoreError
from core.chat.events import Event

log = logging.getLogger(__name__)
TASKS_AT_ONCE = 3
POLL_SECONDS = 1  # for tasks that another process queued, or left behind when it died
# While a task computes, each read or write of another thread waits this long for Python's lock. The default is 5 ms.
SWITCH_SECONDS = 0.0005


class ChatService:
    def __init__(self, app: Application, platform: str, adapter: Adapter) -> None:
        self._app, self._platform, self._adapter = app, platform, adapter
        self.sender = OutboxSender(app, platform, adapter)
        self._stopping = threading.Event()

    def __enter__(self) -> "ChatService":
        sys.setswitchinterval(SWITCH_SECONDS)
        self.sender.start()
        for _ in range(TASKS_AT_ONCE):
            # Nobody waits for these threads. A task that is cut off stays in its queue, and is run again.
            threading.Thread(target=self._run_tasks, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self.sender.stop()

    def handle(self, event: Event) -> Outcome | None:
        """Store an event. The platform may be acknowledged once this has returned."""
        self.sender.wait_until_offer_is_recorded(event.place, event.person)
        return self._app.events.handle(event)

    def _run_tasks(self) -> None:
        has_work = self._app.events.has_left_work
        while not self._stopping.is_set():
            has_work.clear()
            try:
                while not self._stopping.is_set() and self._app.tasks.run_next(self._platform, self._adapter):
                    self.sender.notify()
            except StoreError:
                pass  # the sender reports that Redis is away
            except Exception:
                log.exception("Running a task failed.")
            has_work.wait(POLL_SECONDS)
