"""Keeps trying something that a bot cannot do without, such as signing in."""

import time
from collections.abc import Callable
from typing import TypeVar

from bots.adapter import Later

T = TypeVar("T")
FIRST_WAIT, LONGEST_WAIT = 0.25, 8


def keep_trying(action: Callable[[], T]) -> T:
    """Call `action` until it raises no `Later`. Wait as long as that says, or else twice as long each time."""
    backoff = FIRST_WAIT
    while True:
        try:
            return action()
        except Later as later:
            time.sleep(later.seconds or backoff)
        backoff = min(2 * backoff, LONGEST_WAIT)
