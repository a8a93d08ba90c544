"""Keeps alive what a command needs: the private Redis, a worker, and for `tutee up` the bots."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from redis.exceptions import RedisError

from core.app.work.roster import Roster
from core.errors import TuteeError
from core.settings import Settings
from core.store import roster
from core.store.store import Store
from tutee.processes.children import REFUSED, Child, stop_main_thread
from tutee.processes.private_redis import PrivateRedis
from workers.worker import describe

log = logging.getLogger(__name__)
MAX_QUICK_DEATHS = 4  # in a row: of a worker before it is ready, or of a bot within QUICK_SECONDS
QUICK_SECONDS = 10


class Supervisor:
    """If a child cannot be kept alive, this interrupts the command, and raises the reason as it ends."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        redis: PrivateRedis | None,
        roles: Sequence[str],
        worker_log: Path | None = None,
    ) -> None:
        self._store, self._settings, self._redis = store, settings, redis
        self._roles, self._worker_log = roles, worker_log
        self._children: dict[str, Child] = {}
        self._quick_deaths = dict.fromkeys(roles, 0)
        self._worker_id, self._worker_was_ready = "", False
        self._failure: TuteeError | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Supervisor":
        if "worker" in self._roles:
            Roster(self._store).check_agreement(describe(self._settings))
            if not self._store.workers():
                fetch_models(self._settings)
        self._check()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        for child in self._children.values():
            child.ask_to_stop()
        for child in self._children.values():
            child.wait()
        with suppress(RedisError):
            self._sign_worker_off()
        if self._failure:
            raise self._failure from None

    def _watch(self) -> None:
        while not self._stopping.wait(0.5):
            try:
                if self._redis:
                    self._redis.ensure()
                self._check()
            except RedisError:
                continue
            except TuteeError as failure:
                self._failure = failure
                if not self._stopping.is_set():
                    stop_main_thread()
                return

    def _check(self) -> None:
        workers = self._store.workers()  # while Redis is away this fails, and nothing is started in vain
        self._worker_was_ready |= any(each.id == self._worker_id and each.device for each in workers)
        for role in self._roles:
            if (child := self._children.get(role)) and child.exit_code() is not None:
                self._bury(child)
            if role in self._children:
                continue
            if role != "worker":
                self._children[role] = Child(role)
            elif not self._store.workers():
                info = describe(self._settings)
                if roster.beat(self._store.client, info, only_if_first=True):  # its first heartbeat, on its behalf
                    self._worker_id, self._worker_was_ready = info.id, False
                    self._children[role] = Child(role, "--id", info.id, log_file=self._worker_log)

    def _bury(self, child: Child) -> None:
        role, code = child.role, child.exit_code()
        if role == "worker":
            self._sign_worker_off()
        del self._children[role]
        if code == REFUSED:
            raise TuteeError(child.last_words())
        crashed_early = (
            not self._worker_was_ready if role == "worker" else time.monotonic() - child.started < QUICK_SECONDS
        )
        self._quick_deaths[role] = self._quick_deaths[role] + 1 if crashed_early else 0
        if self._quick_deaths[role] >= MAX_QUICK_DEATHS:
            raise TuteeError(
                f"The {role} process keeps ending with code {code} as it starts: run `tutee {role}` to see why."
            )
        log.warning("The %s process ended with code %s. Starting another.", role, code)

    def _sign_worker_off(self) -> None:
        if self._worker_id:
            roster.leave(self._store.client, self._worker_id)


def fetch_models(settings: Settings) -> None:
    """In the command that the person is looking at, so that they see the download's progress."""
    from core.model.hub import locate

    locate(settings.model, "TUTEE_MODEL")
    for name in settings.encoder if settings.learning == "voice" else ():
        locate(name, "TUTEE_ENCODER")
