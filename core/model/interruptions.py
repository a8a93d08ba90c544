"""Lets a long computation give way to short, urgent work on the same thread.

A worker uses this to answer askers while it writes offers or learns. A second thread would not do, because the compiled
kernels hold the interpreter's lock, and a persona's memory is not safe to change from two threads.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_HANDLER: ContextVar[Callable[[], None] | None] = ContextVar("interruption_handler", default=None)


@contextmanager
def interruptible_by(handler: Callable[[], None] | None) -> Iterator[None]:
    """Have `allow_interruption` call `handler` until the block ends. The handler must not use the backbone."""
    token = _HANDLER.set(handler)
    try:
        yield
    finally:
        _HANDLER.reset(token)


def allow_interruption(*_: object) -> None:
    """Run the handler, if there is one. Arguments are ignored, so that this can serve as a hook in torch."""
    if handler := _HANDLER.get():
        with interruptible_by(None):
            handler()
