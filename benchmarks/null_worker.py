"""A worker whose model costs nothing, which leaves all the rest to be timed."""

import sys

from core.model.protocols import Generator
from core.model.shared_models import Models
from core.settings import load_settings
from tutee.processes.runtime import running
from workers.worker import run

NULL_WORKER = [sys.executable, "-m", "benchmarks.null_worker"]
NULL_WORKER_WITH_MEMORY = [*NULL_WORKER, "--memory"]
REPLIES = ["One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]


class NullGenerator(Generator):
    def generate(self, requests, max_tokens):
        return enumerate(REPLIES[: request.count] for request in requests)


if __name__ == "__main__":
    with running(settings := load_settings()) as app:
        encoders = settings.encoder if "--memory" in sys.argv else ()
        run(app.work, settings, load_models=lambda settings: Models(settings, NullGenerator(), encoders))
