"""Tells a waiting person what a slow start is doing, and how long that will still take."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str], None]  # is given a line such as "downloading X: 1.2 of 6.2 GB, about 3 min left", or ""
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 4, 60  # between two sentences about one activity
ESTIMATE_AFTER_SECONDS = 2

_LISTENER: ContextVar[Listener] = ContextVar("progress_listener", default=lambda line: None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Have the activities that start in the block report to a listener."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


@contextmanager
def activity(doing: str, total_bytes: int = 0) -> Iterator[Callable[[int], None]]:
    """Report an activity until the block ends. Any thread may call the yielded function with the bytes done so far."""
    listener, started = _LISTENER.get(), time.monotonic()
    listener(f"{doing}: {gigabytes(total_bytes)}" if total_bytes else doing)
    try:
        yield lambda done: listener(f"{doing}: {how_far(done, total_bytes, time.monotonic() - started)}")
    finally:
        listener("")


def how_far(done: int, total: int, seconds: float) -> str:
    """Say how much is done, and how long the rest will take at the speed so far."""
    amount = f"{gigabytes(min(done, total)).removesuffix(' GB')} of {gigabytes(total)}"
    if done <= 0 or seconds < ESTIMATE_AFTER_SECONDS:
        return amount
    left = max(total - done, 0) * seconds / done
    return f"{amount}, about {f'{round(left / 60)} min' if left > 90 else f'{max(round(left), 1)} s'} left"


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def as_sentences(write: Callable[[str], None]) -> Listener:
    """Return a listener that writes a sentence when an activity starts, and more after pauses that double."""
    last_doing, pause, next_time = "", 0.0, 0.0

    def listener(line: str) -> None:
        nonlocal last_doing, pause, next_time
        doing, _, amount = line.partition(": ")
        if line and (doing != last_doing or (" of " in amount and time.monotonic() >= next_time)):
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS) if doing == last_doing else FIRST_PAUSE_SECONDS
            last_doing, next_time = doing, time.monotonic() + pause
            write(f"{line[0].upper()}{line[1:]}.")

    return listener


def show_on_terminal(text: str) -> None:
    if sys.stderr.isatty():
        print(text, file=sys.stderr)
