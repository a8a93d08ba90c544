"""Child processes: each runs one role of `tutee`, and ends when its parent does."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

REFUSED = 2  # the exit code after a TuteeError: starting again would not help
GRACE_SECONDS = 5


class Child:
    def __init__(self, role: str, *arguments: str, log_file: Path | None = None) -> None:
        self.role, self.started, self._log_file = role, time.monotonic(), log_file
        output = log_file.open("w") if log_file else None
        # -P keeps the working directory off the import path. In its own session, a child is spared the
        # terminal's Ctrl-C, and its parent stops it in good order.
        command = [sys.executable, "-P", "-m", "tutee", role, "--child", *arguments]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
        )
        if output:
            output.close()

    def exit_code(self) -> int | None:
        return self._process.poll()

    def last_words(self) -> str:
        """What it said as it ended, if that went to a file and nobody saw it."""
        lines = self._log_file.read_text(errors="replace").splitlines() if self._log_file else []
        return lines[-1] if lines else ""

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def wait(self) -> None:
        """Killing it loses nothing: all that it confirmed is in Redis."""
        try:
            self._process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            pass
        finally:
            self._process.kill()
            self._process.wait()


def follow_parent() -> None:
    """In a child: stop once the parent is gone, even if it was killed. Its end of our standard input closes."""

    def watch() -> None:
        os.read(0, 1)
        stop_main_thread()

    threading.Thread(target=watch, daemon=True).start()


def stop_main_thread() -> None:
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
