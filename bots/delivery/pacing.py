"""Keeps sending within a platform's rate limits."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from bots.adapter import Later


@dataclass(frozen=True, slots=True)
class Rate:
    per_second: float
    burst: int


class Pacer:
    """A token bucket for each key, kept as the time at which it will be full again."""

    def __init__(self, enabled: bool, clock: Callable[[], float] = time.monotonic) -> None:
        self._enabled, self._clock = enabled, clock
        self._full_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def take(self, limits: dict[str, Rate]) -> None:
        """Take a turn under all of the limits, or under none and raise `Later`."""
        if not self._enabled:
            return
        with self._lock:
            now = self._clock()
            self._full_at = {key: at for key, at in self._full_at.items() if at > now}
            after = {key: self._full_at.get(key, now) + 1 / rate.per_second for key, rate in limits.items()}
            wait = max(after[key] - now - rate.burst / rate.per_second for key, rate in limits.items())
            if wait > 1e-6:
                raise Later(wait)
            self._full_at |= after
