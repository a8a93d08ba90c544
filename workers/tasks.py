"""One turn of a worker: claim what is due, do it, and give it back if that fails."""

import logging

import torch
from redis.exceptions import RedisError

from core import metrics
from core.settings import Settings
from core.store import leases, work
from core.store.leases import Claim
from core.store.store import Store
from workers.answering import answer
from workers.learning import learn
from workers.persona_cache import PersonaCache

log = logging.getLogger(__name__)
BATCH = {"cpu": 8, "mps": 8, "cuda": 32}  # offers; on a CPU, more would gain nothing and keep the first waiting


class Tasks:
    def __init__(self, store: Store, classroom: PersonaCache, settings: Settings, device: str) -> None:
        self._store, self._classroom, self._settings = store, classroom, settings
        self.batch = BATCH[device]
        self.claims: list[Claim] = []  # those in hand, whose leases the pulse extends

    def take_turn(self) -> bool:
        """False if nothing was due."""
        if not (claims := self._store.work.claim(self.batch)):
            self._classroom.read_ahead()
            return False
        self.claims, kind = claims, "learning" if work.persona_of(claims[0]) else "offer"
        try:
            with metrics.TASK_SECONDS.labels(kind).time():
                if persona_id := work.persona_of(claims[0]):
                    learn(self._store, self._classroom, claims[0], persona_id)
                else:
                    answer(self._store, self._classroom, self._settings, claims)
        except RedisError:
            raise  # not the work's fault; its leases run out, and the sweep brings it back
        except Exception as error:
            metrics.TASK_FAILURES.labels(kind).inc()
            too_many = isinstance(error, torch.OutOfMemoryError) and len(claims) > 1
            if too_many:
                self.batch = len(claims) // 2
                log.warning("Out of GPU memory. Going on with batches of %d.", self.batch)
            else:
                log.exception("Try %d at a task (%s) failed.", claims[0].tries, kind)
            for claim in claims:
                leases.release(self._store.client, claim, counts=not too_many)
        finally:
            self.claims = []
        return True
