"""A worker's background thread, which keeps its place on the roster and its leases, and ends it if it hangs."""

import logging
import os
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

from core.app.errors import StoreError
from core.app.work.roster import BEAT_SECONDS, FaultKind, WorkerInfo
from core.app.work.services import WorkerServices
from core.model.setup.progress import as_sentences
from workers.watchdog import Watchdog

log = logging.getLogger(__name__)
FAULT_EXIT_CODE = 3  # Code 2 would tell the supervisor that starting another worker cannot help.


class Heartbeat:
    def __init__(self, services: WorkerServices, info: WorkerInfo) -> None:
        self.info, self.watchdog = info, Watchdog()
        self._services, self._stopping = services, threading.Event()
        self._log_activity = as_sentences(log.info)
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> "Heartbeat":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        with suppress(StoreError):
            self._services.roster.leave(self.info.id)

    def report_activity(self, line: str) -> None:
        """Log how far a slow part of the start is, and have the next heartbeat carry that."""
        self.info = replace(self.info, activity=line)
        self._log_activity(line)

    def beat(self) -> None:
        """Say that the worker is alive, extend its leases, and look after the work that nobody holds."""
        self._services.roster.beat(self.info)
        for claim in self.watchdog.held_claims:
            self._services.claims.extend(claim)
        self._services.learning.retry_failures()
        self._services.claims.maintain()

    def exit_with_fault(self, kind: FaultKind) -> NoReturn:
        """Give the claims to other workers, record the fault, and end the process at once so that it is restarted.

        An orderly exit would wait for the hung thread or the broken device. Nothing is lost, as all is in the store.
        """
        self._stopping.set()
        try:
            self._services.roster.leave_with_fault(self.info, kind)
            for claim in self.watchdog.held_claims:
                self._services.claims.release(claim)
        finally:
            os._exit(FAULT_EXIT_CODE)

    def _run(self) -> None:
        while self.watchdog.count_down(BEAT_SECONDS):
            try:
                self.beat()
            except StoreError as error:
                log.warning("Redis is away or full (%s). Trying again.", type(error).__name__)
            except Exception:  # Without this thread, the worker would lose every lease and never notice a hang.
                log.exception("A heartbeat failed.")
            if self._stopping.wait(BEAT_SECONDS):
                return
        frame = sys._current_frames().get(threading.main_thread().ident or 0)
        log.error("The worker has hung, and exits. It was here:\n%s", "".join(traceback.format_stack(frame)))
        self.exit_with_fault("hung")
