"""One turn of a worker: claim what is due, do it, and give it back with a pause if that fails."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial

from core import metrics
from core.app.errors import StoreError
from core.app.work.claims import Claim
from core.app.work.services import WorkerServices
from core.errors import StoreFull
from core.model.interruptions import interruptible_by
from core.model.shared_models import Models
from workers.device_check import check_device, is_out_of_memory
from workers.learning import LearningTask
from workers.looking_up import LookupTask
from workers.offers.answering import AnsweringTask
from workers.offers.server_offers import ServerOffers
from workers.personas.persona_cache import PersonaCache
from workers.personas.preloading import Preloading
from workers.reviewing import ReviewTask
from workers.watchdog import Watchdog

log = logging.getLogger(__name__)
BATCH = {"cpu": 8, "mps": 8, "cuda": 32}  # On a CPU, more offers at once would only keep the first one waiting.
LOOKUP_BATCH = 8
INTERRUPTION_SECONDS = 0.02  # for which a task runs before the worker looks for askers again
RETRY_PAUSES = {1: 1.0, 2: 5.0}  # the number of the try that failed -> the seconds until the next
FULL_STORE_PAUSE = 10.0


class Tasks:
    def __init__(self, services: WorkerServices, models: Models, watchdog: Watchdog) -> None:
        self._services, self._claims, self.models, self._watchdog = services, services.claims, models, watchdog
        self._batch = BATCH[models.device.type]
        caches = services.caches(models.encoder_id, models.weights_id)
        self._personas = PersonaCache(models, caches, watchdog.note_progress)
        self._waiting = ServerOffers(watchdog)
        self._answering = AnsweringTask(services, self._personas, models, self._waiting)
        self._learning = LearningTask(services.learning, self._personas, caches)
        self._looking_up = LookupTask(services.requests, self._personas, self._answering)
        self._reviewing = ReviewTask(services, self._personas)
        self.preloading = Preloading(services.learning, self._personas)
        self._next_interruption = 0.0  # by the monotonic clock
        self._store_run = ""  # the run of Redis that the personas were read from

    def continued_with(self, models: Models) -> "Tasks":
        """Return the tasks for other models with the same encoders, which keep what the personas have remembered."""
        tasks = Tasks(self._services, models, self._watchdog)
        tasks._personas.take_over(self._personas)
        return tasks

    def answer_askers(self) -> bool:
        """Do a batch of lookups, and say whether there were any. A failure prompts no check of the backbone."""
        if lookups := self._claims.claim_lookups(LOOKUP_BATCH):
            with self._watchdog.working_on(lookups):
                self._try_task("lookup", lookups, partial(self._look_up, lookups))
        return bool(lookups)

    def take_turn(self) -> bool:
        """Answer the askers who wait, then do the most urgent other task, and return False if nothing is left.

        A `StoreError` is passed on: the leases then run out, and the work is claimed again. `BrokenDevice` is raised
        if a task fails and the model no longer works at all.
        """
        if lookups := self._claims.claim_lookups(LOOKUP_BATCH):
            self._do("lookup", lookups, partial(self._look_up, lookups))
        for offer in self._waiting.take_finished():
            self._do("offer", [offer.claimed.claim], partial(self._answering.finish, offer))
        self._next_interruption = time.monotonic() + INTERRUPTION_SECONDS
        with interruptible_by(self._answer_askers_meanwhile):
            if claims := self._claims.claim(self._batch):
                self._do(*self._task_for(claims))
            elif not lookups:
                self._read_ahead()
                self._waiting.wait(INTERRUPTION_SECONDS)
        return bool(lookups or claims or self._waiting)

    @property
    def waits_for_server(self) -> bool:
        """Whether offers are left that only a further turn can record."""
        return bool(self._waiting)

    def give_back_waiting(self) -> None:
        """Leave the offers that wait for the model server to another worker, with no try counted against them."""
        for claim in self._waiting.cancel_all():
            self._claims.release(claim, counts=False)

    def _task_for(self, claims: Sequence[Claim]) -> tuple[str, Sequence[Claim], Callable[[], None]]:
        """Return the kind of the claimed work, its claims, and the function that does it."""
        if persona_id := self._claims.persona_to_learn(claims[0]):
            return "learning", claims, partial(self._learning.run, claims[0], persona_id)
        if persona_id := self._claims.persona_to_review(claims[0]):
            return "review", claims, partial(self._reviewing.run, claims[0], persona_id)
        return "offer", claims, partial(self._answering.run, claims)

    def _do(self, kind: str, claims: Sequence[Claim], task: Callable[[], None]) -> None:
        if self.models.settings.redis_may_lose_lessons:
            self._drop_personas_after_failover()
        with self._watchdog.working_on(claims):
            if self._try_task(kind, claims, task):
                check_device(self.models)

    def _drop_personas_after_failover(self) -> None:
        """Read every persona anew once Redis may have lost lessons, since new ones then take the same numbers."""
        if (run := self._claims.store_run()) != self._store_run:
            self._personas.clear()
            self._store_run = run

    def _answer_askers_meanwhile(self) -> None:
        """Do a batch of lookups in the middle of another task, unless the last look for them was a moment ago."""
        if time.monotonic() < self._next_interruption:
            return
        self.answer_askers()
        self._next_interruption = time.monotonic() + INTERRUPTION_SECONDS

    def _look_up(self, claims: Sequence[Claim]) -> None:
        with self.models.on_one_thread():
            self._looking_up.run(claims)

    def _try_task(self, kind: str, claims: Sequence[Claim], task: Callable[[], None]) -> bool:
        """Run a task, give its claims back if it fails, and say whether the failure casts doubt on the device."""
        started = time.monotonic()
        try:
            with metrics.TASK_SECONDS.labels(kind).time():
                task()
        except StoreError:
            raise
        except StoreFull as full:
            log.warning("The store has run out of %s, so a task (%s) waits.", full.lacks, kind)
            for claim in claims:
                self._claims.release(claim, pause=FULL_STORE_PAUSE, counts=False)
        except Exception as error:
            metrics.TASK_FAILURES.labels(kind).inc()
            self._give_back(kind, claims, error)
            return not is_out_of_memory(error)
        else:
            if kind != "lookup":  # Many quick lookups would make the watchdog forget how slow an offer is.
                self._watchdog.note_speed((time.monotonic() - started) / len(claims))
        return False

    def _give_back(self, kind: str, claims: Sequence[Claim], error: Exception) -> None:
        """Release the claims of a failed task. A batch that was only too large is not held against its requests."""
        if is_out_of_memory(error) and len(claims) > 1 and kind == "offer":
            self._batch = len(claims) // 2
            log.warning("Out of memory. Going on with batches of %d.", self._batch)
            for claim in claims:
                self._claims.release(claim, counts=False)
        else:
            log.error("Try %d at a task (%s) failed.", claims[0].tries, kind, exc_info=error)
            for claim in claims:
                self._claims.release(claim, pause=RETRY_PAUSES.get(claim.tries, 0))

    def _read_ahead(self) -> None:
        try:
            self._personas.read_ahead()
        except StoreError:
            raise
        except Exception:  # Reading ahead only saves time, so its failure costs nobody a try.
            log.exception("Reading ahead failed.")
            check_device(self.models)
