"""The worker process: loads the models once, then runs RQ jobs until it is stopped."""

import logging
import secrets
import socket
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import FrameType

from redis.exceptions import RedisError
from rq.exceptions import StopRequested
from rq.serializers import JSONSerializer
from rq.worker import SimpleWorker

from core.errors import TuteeError
from core.settings import Settings
from core.store import keys
from core.store.connection import connect
from core.store.roster import WorkerInfo
from core.store.store import Store
from workers.heartbeat import Heartbeat
from workers.job import SHIFT

log = logging.getLogger(__name__)
SHIFT_SECONDS = 30  # of one job's going on to further work, well within RQ's timeout


def describe(settings: Settings, worker_id: str = "") -> WorkerInfo:
    # A folder lies at another path on each host, so only its name is compared here, and its contents once loaded.
    shared = {
        "TUTEE_MODEL": Path(settings.model).name,
        "TUTEE_ENCODER": ",".join(Path(name).name for name in settings.encoder),
        "TUTEE_LEARNING": settings.learning,
        "TUTEE_LEARNING_RATE": str(settings.learning_rate or "unset"),
    }
    return WorkerInfo(worker_id or secrets.token_hex(4), socket.gethostname(), shared)


def check_agreement(store: Store, ours: WorkerInfo) -> None:
    """Workers that learn differently would keep undoing each other's checkpoints."""
    for theirs in store.workers():
        for name, value in theirs.settings.items():
            if ours.settings.get(name) != value:
                raise TuteeError(
                    f"A running worker has {name} {value}, and here it is {ours.settings.get(name)}: "
                    "use the same, or stop that worker first."
                )
        if ours.weights_id and theirs.weights_id not in ("", ours.weights_id):
            raise TuteeError(
                "A running worker has other weights under the same model name: give both the same files and "
                "release of tutee, or stop that worker first."
            )


class RQWorker(SimpleWorker):
    """Runs jobs in this process, where the model is: RQ's default would fork, and lose what a job had learned."""

    stopping = False
    max_connection_wait_time = 1.0  # between tries while Redis is away

    def subscribe(self) -> None:
        """RQ's remote commands are of no use here, and their thread can delay a stop by a minute."""

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        self.stopping = True
        super().request_stop(signum, frame)  # type: ignore[no-untyped-call]


class Worker:
    def __init__(self, store: Store, settings: Settings, pulse: Heartbeat) -> None:
        # Importing torch takes seconds, and by now the heartbeat already says that a worker is coming.
        from core.model.shared_models import SharedModels
        from workers.persona_cache import PersonaCache
        from workers.tasks import Tasks

        learner = SharedModels(settings)
        info = replace(pulse.info, device=str(learner.device), weights_id=learner.weights_id)
        check_agreement(store, info)
        pulse.info = info
        self._store, self._pulse = store, pulse
        self._tasks = Tasks(store, PersonaCache(store, learner), settings, learner.device.type)
        pulse.claims = lambda: self._tasks.claims
        self._rq: RQWorker | None = None
        log.info("Worker %s is ready: %s on %s.", info.id, settings.model, info.device)

    def serve(self) -> None:
        """RQ's loop returns on a stop, but also after an error, such as Redis going away."""
        SHIFT.set(self.shift)
        while not self._stopping:
            try:
                self._pulse.beat()
                # A client of its own, as RQ changes the timeout of the one that it is given.
                self._rq = RQWorker([keys.QUEUE], connection=connect(self._store.url), serializer=JSONSerializer)
                self._rq.work(logging_level="WARNING")
            except RedisError as error:
                log.warning("Redis does not answer (%s). Trying again.", type(error).__name__)
            with suppress(StopRequested, RedisError):  # RQ's signal handler is still in place, and may raise either
                time.sleep(0 if self._stopping else 1)

    def shift(self) -> None:
        """Claim and do what is due, until nothing is left."""
        end = time.monotonic() + SHIFT_SECONDS
        try:
            while not self._stopping and time.monotonic() < end and self._tasks.take_turn():
                pass
        except RedisError as error:  # RQ would store its message, which may quote a user
            log.warning("Redis failed during a task (%s).", type(error).__name__)

    @property
    def _stopping(self) -> bool:
        return bool(self._rq and self._rq.stopping)


def run(store: Store, settings: Settings, worker_id: str = "") -> None:
    info = describe(settings, worker_id)
    check_agreement(store, info)
    with Heartbeat(store, info) as pulse:
        Worker(store, settings, pulse).serve()
