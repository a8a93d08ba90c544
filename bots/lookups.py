"""Remembers for a short while what a platform said of a person, so that few events wait for its answer."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")
FRESH_SECONDS = 60  # how long someone who is no longer an admin still counts as one
MAX_ENTRIES = 10_000


class Lookups(Generic[T]):
    def __init__(self) -> None:
        self._known: dict[str, tuple[float, T]] = {}

    def get(self, key: str, fetch: Callable[[], T | None]) -> T | None:
        """`fetch` gives None if the platform does not answer, and then what it said last will do."""
        at, value = self._known.get(key, (None, None))
        if (at is None or time.monotonic() - at > FRESH_SECONDS) and (fetched := fetch()) is not None:
            if len(self._known) >= MAX_ENTRIES:
                self._known = {}
            self._known[key], value = (time.monotonic(), fetched), fetched
        return value
