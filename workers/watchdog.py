"""Tells a worker's heartbeat thread what the main thread is working on, and whether it has hung."""

import faulthandler
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from core.app.work.claims import Claim

SHORTEST_DEADLINE = 60.0  # seconds, which is longer than any wait for Redis
SAFETY_FACTOR = 20  # A claim may take this many times as long as the worker expects it to.
FADING = 0.9  # how much of a slow task still counts after each later one, as it may only have waited for Redis
BACKSTOP_SECONDS = 60
STANDARD_ERROR = 2


class Watchdog:
    """The main thread has a deadline, which moves whenever it reports progress. It has none while the models load."""

    def __init__(self) -> None:
        self.claims: Sequence[Claim] = ()  # those in hand, whose leases the heartbeat extends
        self.waiting_claims: Sequence[Claim] = ()  # those that wait for a model server, which it extends too
        self.trial_seconds = 0.0  # for one offer, as estimated when the worker started
        self._recent_seconds = 0.0  # for one claim, by the slowest of the recent tasks
        self._seconds_left = float("inf")
        self._lock = threading.Lock()

    @property
    def held_claims(self) -> Sequence[Claim]:
        return (*self.claims, *self.waiting_claims)

    def note_speed(self, seconds_per_claim: float) -> None:
        """Take account of how long a task took, so that deadlines grow when the machine gets slower."""
        self._recent_seconds = max(FADING * self._recent_seconds, seconds_per_claim)

    def note_progress(self, wait: float = 0) -> None:
        """Start a new deadline, which is longer by `wait` if the main thread is about to block for that time."""
        expected = max(self.trial_seconds, self._recent_seconds) * max(len(self.claims), 1)
        seconds = max(SHORTEST_DEADLINE, SAFETY_FACTOR * expected) + wait
        with self._lock:
            self._seconds_left = seconds
        if self.claims:
            # A hang in native code can keep every Python thread from running, so a native timer then ends the process.
            faulthandler.dump_traceback_later(seconds + BACKSTOP_SECONDS, exit=True, file=STANDARD_ERROR)

    def drop_deadline(self) -> None:
        """Go without a deadline until progress is next reported."""
        with self._lock:
            self._seconds_left = float("inf")

    @contextmanager
    def working_on(self, claims: Sequence[Claim]) -> Iterator[None]:
        """Have the claims' leases extended until the block ends or its deadline passes. Blocks may be nested."""
        outer = self.claims
        self.claims = (*outer, *claims)
        self.note_progress()
        try:
            yield
        finally:
            self.claims = outer
            faulthandler.cancel_dump_traceback_later()
            self.note_progress()

    def count_down(self, seconds: float) -> bool:
        """Take the time of one heartbeat off the deadline, and say whether any is left.

        Heartbeats are counted in place of a clock, so that a process which was suspended is not taken for hung.
        """
        with self._lock:
            has_time = self._seconds_left > 0
            self._seconds_left -= seconds
        return has_time
