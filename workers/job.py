"""The one RQ job. It carries nothing and is safe to lose or repeat, because the work itself waits in the store."""

from collections.abc import Callable
from contextvars import ContextVar

# RQ finds a job by its import path, so the job reaches the worker that runs it through this variable.
JOB_HANDLER: ContextVar[Callable[[], None]] = ContextVar("job_handler")


def work() -> None:
    JOB_HANDLER.get()()
