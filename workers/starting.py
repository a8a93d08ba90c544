"""Loads a worker's models. Askers are answered from memory meanwhile, since a backbone can take minutes."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from core.app.errors import StoreError
from core.app.work.services import WorkerServices
from core.model.backbones.loading import BUILDING_A_NETWORK
from core.model.shared_models import Models, SharedModels
from core.settings import Settings
from workers.tasks import Tasks
from workers.watchdog import Watchdog

log = logging.getLogger(__name__)
POLL_SECONDS = 0.05
RETRY_SECONDS = 1.0
# A lookup gives up the interpreter's lock hundreds of times, and by default would wait 5 ms each time to get it back.
SWITCH_SECONDS = 0.0001


def load_while_answering(services: WorkerServices, settings: Settings, watchdog: Watchdog) -> Tasks:
    """Load the encoders and then the backbone, and return the tasks of a worker that has both."""
    if settings.model_url:
        return Tasks(services, Models.with_server(settings), watchdog)
    memory_only = Models.without_backbone(settings)
    tasks = Tasks(services, memory_only, watchdog)
    with _answering_askers(tasks, watchdog):
        models = SharedModels(settings, memory_only)
    return tasks.continued_with(models)


@contextmanager
def _answering_askers(tasks: Tasks, watchdog: Watchdog) -> Iterator[None]:
    """Do lookups on another thread, and between them load helpdesks' new lessons, until the block ends."""
    stopping, usual_interval = threading.Event(), sys.getswitchinterval()

    def answer() -> None:
        pause = 0.0
        while not stopping.wait(pause):
            try:
                with BUILDING_A_NETWORK:
                    pause = 0 if tasks.answer_askers() or tasks.preloading.take_turn() else POLL_SECONDS
            except StoreError as error:
                log.warning("Redis does not answer (%s). Trying again.", type(error).__name__)
                pause = RETRY_SECONDS
            watchdog.drop_deadline()

    thread = threading.Thread(target=answer, name="askers", daemon=True)
    sys.setswitchinterval(SWITCH_SECONDS)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
        sys.setswitchinterval(usual_interval)
