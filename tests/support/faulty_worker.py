"""A real `tutee worker` whose main thread can be made to hang, and whose device can be made to break.

Its heartbeat thread goes on in both cases, which is not so under SIGSTOP.
"""

import signal
import sys
import threading
from pathlib import Path

HANG_NOW = signal.SIGUSR1  # makes a worker that is ready hang wherever it is, even while it waits for a job
HANG_FILE = "hang-a-worker"  # if this appears in the working folder, the next worker to start a task hangs in it
BREAK_FILE = "break-a-device"  # likewise, but from then on all that this worker generates fails


def faulty_worker_command(deadline):
    """Return the command for `World.spawn`. The worker takes itself for hung after `deadline` seconds."""
    return [sys.executable, "-P", "-m", "tests.support.faulty_worker", str(deadline)]


def _hang(*_):
    threading.Event().wait()


def _fail(*_):
    raise RuntimeError("CUDA error: an illegal memory access was encountered")


def _take(name):
    """Delete a file, and say whether this process was the one that did."""
    try:
        Path(name).unlink()
    except FileNotFoundError:
        return False
    return True


def main():
    signal.signal(HANG_NOW, signal.SIG_IGN)
    from core.model.backbone_generator import BackboneGenerator
    from tutee import cli
    from workers import watchdog
    from workers.persona_cache import PersonaCache
    from workers.worker import Worker

    watchdog.SHORTEST_DEADLINE, watchdog.SAFETY_FACTOR = float(sys.argv[1]), 0
    serve, get = Worker.serve, PersonaCache.get

    def serve_until_told_to_hang(worker):
        signal.signal(HANG_NOW, _hang)
        serve(worker)

    def get_unless_told_to_fail(cache, persona):
        if _take(HANG_FILE):
            _hang()
        if _take(BREAK_FILE):
            BackboneGenerator.generate = _fail
        return get(cache, persona)

    Worker.serve, PersonaCache.get = serve_until_told_to_hang, get_unless_told_to_fail
    sys.argv[1:] = ["worker"]
    cli.main()


if __name__ == "__main__":
    main()
