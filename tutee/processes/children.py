"""Starts and stops child processes. Each runs one role of `tutee`, and ends when its parent does."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

REFUSED = 2  # This is the exit code after a TuteeError, when starting again would not help.
GRACE_SECONDS = 5


class Child:
    def __init__(self, role: str, *arguments: str, log_file: Path | None = None, **variables: str) -> None:
        self.role, self.started, self._log_file = role, time.monotonic(), log_file
        output = log_file.open("w") if log_file else None
        # -P keeps the working directory off the import path. A child in its own session does not get the
        # terminal's Ctrl-C, so its parent can stop the processes in the right order.
        command = [sys.executable, "-P", "-m", "tutee", role, "--child", *arguments]
        environment = os.environ | variables
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment, start_new_session=True
        )
        if output:
            output.close()

    def exit_code(self) -> int | None:
        return self._process.poll()

    def last_log_line(self) -> str:
        """Return the last line of the child's log file, or "" if its output went to the screen."""
        lines = self._log_file.read_text(errors="replace").splitlines() if self._log_file else []
        return lines[-1] if lines else ""

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def wait(self) -> None:
        """Wait for the child to end, and kill it if it takes too long.

        Killing a child loses nothing, because all that it confirmed is in Redis.
        """
        try:
            self._process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            pass
        finally:
            self._process.kill()
            self._process.wait()


def follow_parent() -> None:
    """Make this child process stop once its parent is gone.

    The parent holds the other end of the child's standard input, which closes even if the parent is killed.
    """

    def watch() -> None:
        os.read(0, 1)
        stop_main_thread()

    threading.Thread(target=watch, daemon=True).start()


def stop_main_thread() -> None:
    """Send SIGTERM to the main thread, which interrupts whatever the command is waiting for."""
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
