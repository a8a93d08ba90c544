"""Joins one adapter to the application: takes its events, sends its messages and runs its long tasks."""

from bots.adapter import Adapter
from bots.delivery.sender import OutboxSender
from bots.delivery.task_process import TaskProcess
from bots.delivery.tasks import TASKS_AT_ONCE, TaskThreads
from core.app.application import Application
from core.app.chats.rule_run import Outcome
from core.chat.events import Event
from core.settings import Settings


class ChatService:
    def __init__(self, app: Application, platform: str, adapter: Adapter, settings: Settings | None = None) -> None:
        """With `settings`, long tasks get a process of their own, as they must where several people are served."""
        self._app = app
        self.sender = OutboxSender(app, platform, adapter)
        self._tasks = (
            TaskProcess(app, platform, adapter, settings)
            if settings
            else TaskThreads(app, platform, [adapter] * TASKS_AT_ONCE, on_done=self.sender.notify)
        )

    def __enter__(self) -> "ChatService":
        self.sender.start()
        self._tasks.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._tasks.stop()
        self.sender.stop()

    def handle(self, event: Event) -> Outcome | None:
        """Store an event. The platform may be acknowledged once this has returned."""
        self.sender.wait_until_offer_is_recorded(event.place, event.person)
        return self._app.events.handle(event)
