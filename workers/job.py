"""The one RQ job. It carries nothing, and is safe to lose or repeat: the work itself waits in the store."""

from collections.abc import Callable
from contextvars import ContextVar

# RQ finds a job by its import path, so this is how the job reaches the worker that runs it.
SHIFT: ContextVar[Callable[[], None]] = ContextVar("shift")


def work() -> None:
    SHIFT.get()()
