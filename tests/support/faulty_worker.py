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
FAULTY_WORKER = [sys.executable, "-P", "-m", "tests.support.faulty_worker"]  # the command for `World.spawn`
_HAS_HUNG = threading.Event()


def _hang(*_):
    _HAS_HUNG.set()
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
    from workers.personas.persona_cache import PersonaCache
    from workers.watchdog import Watchdog
    from workers.worker import Worker

    serve, get, count_down = Worker.serve, PersonaCache.get, Watchdog.count_down

    def count_down_faster_once_hung(watchdog, seconds):
        """Spare the test the wait. A short deadline would instead end a sound worker on a busy machine."""
        return count_down(watchdog, 1000 * seconds if _HAS_HUNG.is_set() else seconds)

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
    Watchdog.count_down = count_down_faster_once_hung
    sys.argv[1:] = ["worker"]
    cli.main()


if __name__ == "__main__":
    main()
