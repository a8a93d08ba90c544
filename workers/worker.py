"""The worker process, which loads the models once and then runs RQ jobs until it is stopped."""

import gc
import logging
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any

from rq.exceptions import StopRequested
from rq.serializers import JSONSerializer
from rq.timeouts import BaseDeathPenalty
from rq.worker import SimpleWorker

from core.app.errors import StoreError
from core.app.work.claims import Claims
from core.app.work.roster import WorkerInfo
from core.app.work.services import WorkerServices
from core.model.setup.progress import reporting_to
from core.settings import Settings
from workers.heartbeat import Heartbeat
from workers.job import JOB_HANDLER
from workers.watchdog import Watchdog

# Importing torch takes seconds. So the modules that need it are imported only once the heartbeat has started.
if TYPE_CHECKING:
    from core.model.shared_models import Models
    from workers.tasks import Tasks

log = logging.getLogger(__name__)
SECONDS_PER_JOB = 30  # for which one job goes on to further work
WAIT_FOR_JOB_SECONDS = 5
RQ_HEARTBEAT_SECONDS = 60  # RQ keeps its record of a worker for six minutes
POLL_SECONDS = 0.2  # between two looks for work while the store is too full for RQ


def describe(settings: Settings, worker_id: str = "") -> WorkerInfo:
    """Return the roster entry for a worker with these settings."""
    # A folder lies at another path on each host, so only its name is compared here, and its contents once loaded.
    shared = {
        "TUTEE_MODEL": Path(settings.model).name,
        "TUTEE_ENCODER": ",".join(Path(name).name for name in settings.encoder),
        "TUTEE_LEARNING": settings.learning,
        "TUTEE_LEARNING_RATE": str(settings.learning_rate or "unset"),
    }
    return WorkerInfo(worker_id or secrets.token_hex(4), socket.gethostname(), shared)


class NoJobTimeout(BaseDeathPenalty):
    """Turns off RQ's fixed timeout, which would cut off a slow model. The watchdog's deadline takes its place."""

    def setup_death_penalty(self) -> None:
        pass

    def cancel_death_penalty(self) -> None:
        pass


class RQWorker(SimpleWorker):
    """Runs jobs in this process, where the model is. RQ's default worker forks, and would lose what a job learned."""

    stopping = False
    max_connection_wait_time = 1.0  # between tries while Redis is away
    death_penalty_class = NoJobTimeout

    def __init__(self, claims: Claims, watchdog: Watchdog) -> None:
        self._watchdog, self._renew_at = watchdog, 0.0
        super().__init__([claims.queue_name], connection=claims.connect_for_rq(), serializer=JSONSerializer)

    @property
    def dequeue_timeout(self) -> int:
        return WAIT_FOR_JOB_SECONDS

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        """Show the watchdog that the main thread is alive. RQ calls this before and after each wait for a job.

        RQ's own record of this worker is renewed only now and then, unless that is part of another write. Each time
        would otherwise keep a job waiting for three writes to disk.
        """
        self._watchdog.note_progress(wait=WAIT_FOR_JOB_SECONDS)
        if pipeline is not None or time.monotonic() >= self._renew_at:
            self._renew_at = time.monotonic() + RQ_HEARTBEAT_SECONDS
            super().heartbeat(timeout, pipeline)

    def subscribe(self) -> None:
        """Do without RQ's remote commands, whose thread can delay a stop by a minute."""

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        self.stopping = True
        super().request_stop(signum, frame)  # type: ignore[no-untyped-call]


class Worker:
    def __init__(self, services: WorkerServices, tasks: "Tasks", heartbeat: Heartbeat) -> None:
        from workers.device_check import time_trial_offer

        self._services, self._heartbeat, self._watchdog = services, heartbeat, heartbeat.watchdog
        self._tasks, models = tasks, tasks.models
        self._rq: RQWorker | None = None
        self._watchdog.trial_seconds = time_trial_offer(models)
        info = replace(heartbeat.info, device=str(models.device), weights_id=models.weights_id)
        services.roster.check_agreement(info)
        services.learning.retry_failures(worker_started=True)
        heartbeat.info = info
        log.info("Worker %s is ready: %s on %s.", info.id, models.settings.model, info.device)

    def serve(self) -> None:
        """Work until a signal stops the worker. RQ's loop also returns after an error, and is then started again."""
        JOB_HANDLER.set(self._work_until_idle)
        while not self._stopping:
            self._watchdog.note_progress()
            pause = 1.0
            try:
                if self._services.claims.is_store_full():  # RQ cannot take a job then, but messages still need answers.
                    self._work_until_idle()
                    pause = POLL_SECONDS
                else:
                    self._heartbeat.beat()
                    self._rq = RQWorker(self._services.claims, self._watchdog)
                    self._rq.work(logging_level="WARNING")
            except StoreError as error:
                log.warning("Redis is away or full (%s). Trying again.", type(error).__name__)
            except StopRequested:
                return
            with suppress(StopRequested, StoreError):  # RQ's signal handler is still in place, and may raise either.
                time.sleep(0 if self._stopping else pause)

    def _work_until_idle(self) -> None:
        """Claim and do what is due, until nothing is left or this job has run for long enough."""
        from workers.device_check import BrokenDevice

        end = time.monotonic() + SECONDS_PER_JOB
        try:
            while not self._stopping and self._tasks.take_turn():
                if time.monotonic() > end and not self._tasks.waits_for_server:
                    break
        except StoreError as error:  # RQ would store the error's message, which may quote a user.
            log.warning("Redis failed during a task (%s).", type(error).__name__)
        except BrokenDevice as error:
            log.error("The model fails even on a trivial prompt, so the worker exits.", exc_info=error.__cause__)
            self._heartbeat.exit_with_fault("broken device")
        finally:
            with suppress(StoreError):
                self._tasks.give_back_waiting()

    @property
    def _stopping(self) -> bool:
        return bool(self._rq and self._rq.stopping)


def run(
    services: WorkerServices,
    settings: Settings,
    worker_id: str = "",
    load_models: Callable[[Settings], "Models"] | None = None,
) -> None:
    """Run a worker in this process until it is stopped. `load_models` replaces the models that the settings name."""
    info = describe(settings, worker_id)
    services.roster.check_agreement(info)
    with Heartbeat(services, info) as heartbeat:
        gc.disable()  # Importing torch and transformers makes a million objects, which all stay.
        from workers.starting import load_while_answering
        from workers.tasks import Tasks

        gc.freeze()
        gc.enable()
        if load_models:
            tasks = Tasks(services, load_models(settings), heartbeat.watchdog)
        else:
            with reporting_to(heartbeat.report_activity):
                tasks = load_while_answering(services, settings, heartbeat.watchdog)
        Worker(services, tasks, heartbeat).serve()
