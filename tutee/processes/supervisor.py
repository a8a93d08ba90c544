"""Keeps alive what a command needs: the private Redis, a worker, and for `tutee up` the bots."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from core.app.errors import StoreError
from core.app.work.roster import Roster
from core.errors import TuteeError
from core.model.setup.progress import as_sentences, show_on_terminal
from core.settings import Settings
from tutee.processes.children import REFUSED, Child, stop_main_thread
from tutee.processes.private_redis import PrivateRedis
from workers.worker import describe

log = logging.getLogger(__name__)
# A worker's exit is early if it comes before the worker is ready, and a bot's if it comes within EARLY_SECONDS.
EARLY_SECONDS = 10
MAX_EARLY_EXITS_IN_A_ROW = 4


class Supervisor:
    """Restarts the private Redis and the child processes when they end, and watches the free disk space.

    If one of them cannot be kept alive, the supervisor interrupts the command and raises the reason on exit.
    """

    def __init__(
        self,
        roster: Roster,
        settings: Settings,
        redis: PrivateRedis | None,
        roles: Sequence[str],
        worker_log: Path | None = None,
    ) -> None:
        self._roster, self._settings, self._redis = roster, settings, redis
        self._roles, self._worker_log = roles, worker_log
        self._show_activity = as_sentences(show_on_terminal)
        self._children: dict[str, Child] = {}
        self._early_exits = dict.fromkeys(roles, 0)
        self._worker_id, self._worker_was_ready = "", False
        self._failure: TuteeError | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Supervisor":
        if "worker" in self._roles:
            self._roster.check_agreement(describe(self._settings))
            if not self._roster.alive():
                from tutee.processes.model_choice import check_models

                check_models(self._settings)
        self._start_missing_children()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        for child in self._children.values():
            child.ask_to_stop()
        for child in self._children.values():
            child.wait()
        with suppress(StoreError):
            self._unregister_worker()
        if self._failure:
            raise self._failure from None

    def _watch(self) -> None:
        while not self._stopping.wait(0.5):
            try:
                if self._redis:
                    self._redis.maintain()
                self._start_missing_children()
            except StoreError:
                continue
            except TuteeError as failure:
                self._failure = failure
                if not self._stopping.is_set():
                    stop_main_thread()
                return

    def _start_missing_children(self) -> None:
        workers = self._roster.alive()  # This fails while Redis is away, so that nothing is started in vain.
        self._worker_was_ready |= any(each.id == self._worker_id and each.device for each in workers)
        if self._worker_log and not any(each.device for each in workers):  # Otherwise the worker's log shows this.
            self._show_activity(next((each.activity for each in workers), ""))
        for role in self._roles:
            if (child := self._children.get(role)) and child.exit_code() is not None:
                self._handle_exit(child)
            if role in self._children:
                continue
            if role != "worker":
                self._children[role] = Child(role)
            elif not self._roster.alive():
                info = describe(self._settings)
                # The worker's first heartbeat is sent from here, so that no other command starts a worker too.
                if self._roster.beat(info, only_if_first=True):
                    self._worker_id, self._worker_was_ready = info.id, False
                    self._children[role] = Child(
                        role, "--id", info.id, log_file=self._worker_log, TUTEE_MODEL=self._settings.model
                    )

    def _handle_exit(self, child: Child) -> None:
        """Forget a child that has ended, and raise a TuteeError if starting another would not help."""
        role, code = child.role, child.exit_code()
        if role == "worker":
            self._unregister_worker()
        del self._children[role]
        if code == REFUSED:
            raise TuteeError(child.last_log_line())
        crashed_early = (
            not self._worker_was_ready if role == "worker" else time.monotonic() - child.started < EARLY_SECONDS
        )
        self._early_exits[role] = self._early_exits[role] + 1 if crashed_early else 0
        if self._early_exits[role] >= MAX_EARLY_EXITS_IN_A_ROW:
            raise TuteeError(
                f"The {role} process keeps ending with code {code} as it starts: "
                f"run `tutee doctor`, and then `tutee {role}`, to see why."
            )
        log.warning("The %s process ended with code %s. Starting another.", role, code)

    def _unregister_worker(self) -> None:
        if self._worker_id:
            self._roster.leave(self._worker_id)
