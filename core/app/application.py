"""The one object through which bots, workers and commands reach every use case."""

from functools import cached_property
from typing import TYPE_CHECKING

from core.app import migration
from core.app.chats.events import Events
from core.app.chats.tasks import Tasks
from core.app.forgetting.cleanups import Cleanups
from core.app.health import Health
from core.app.operator import Operator
from core.app.personas import Personas
from core.app.work.progress import LearningProgress
from core.app.work.services import WorkerServices
from core.store import access
from core.store.maintenance import compaction
from core.store.queues import roster
from core.store.queues.outbox import Outbox
from core.store.store import Store

if TYPE_CHECKING:
    from core.app.backups import Backups


class Application:
    def __init__(self, url: str) -> None:
        self.url = url
        self._store = store = Store(url)
        self._cleanups = cleanups = Cleanups(store)
        self.events = Events(store, cleanups)
        self.personas = Personas(store, cleanups)
        self.tasks = Tasks(store, self.events, cleanups, self.personas)
        self.operator = Operator(store, self.events, cleanups)
        self.work = WorkerServices(store)
        self.learning = LearningProgress(store)
        self.health = Health(store)

    @cached_property
    def backups(self) -> "Backups":
        from core.app.backups import Backups  # only two commands need it, and it is slow to import

        return Backups(self._store, self._cleanups.finish)

    def migrate(self) -> None:
        """Bring data of an earlier format up to date. Nothing may use the store before that."""
        migration.run(self._store)

    def outbox(self, platform: str) -> Outbox:
        return Outbox(self._store.client, platform)

    def note(self, name: str) -> str:
        """Return one of the few lasting facts that adapters keep, such as a group's new id, or ""."""
        return access.note(self._store.client, name)

    def set_notes(self, notes: dict[str, str]) -> None:
        self._store.transact(lambda transaction: access.set_notes(transaction, notes))

    def set_invite_link(self, link: str) -> None:
        """Store what stands before the code in an invitation."""
        self.set_notes({access.INVITE_LINK: link})

    def set_admins(self, team: str, person_ids: list[str]) -> None:
        """Store who a team's admins are, as they get the daily note of a helpdesk that has no named teachers."""
        self.set_notes({access.ADMINS + team: " ".join(person_ids)})

    def set_bot_fault(self, platform: str, why: str) -> None:
        """Tell `tutee status` why a bot receives nothing, or with "" that it receives again."""
        roster.set_bot_fault(self._store.client, platform, why)

    def set_advice(self, platform: str, advice: str) -> None:
        """Tell `tutee status` what a bot's set-up lacks."""
        if self.note(access.ADVICE + platform) != advice:
            self.set_notes({access.ADVICE + platform: advice})

    def set_learning(self, learning: str) -> None:
        """Store how the workers learn, which the rules go by when they choose a new persona's kind."""
        if (self.note(access.LEARNING) or "voice") != learning:
            self.set_notes({access.LEARNING: learning})

    def finish_forgetting(self) -> None:
        """Do the clean-ups that nobody holds, and start any rewrite of Redis's file that is owed, as a command ends."""
        while self._cleanups.run_next():
            pass
        compaction.advance(self._store.client, at_once=True)
