"""Lets `tutee status` know when a bot runs but receives nothing."""

from contextlib import suppress

from core.app.application import Application
from core.app.errors import StoreError


class Reception:
    def __init__(self, app: Application, platform: str) -> None:
        self._app, self._platform = app, platform
        self._may_be_marked = True  # an earlier process may have left a fault behind

    def fails(self, why: str) -> None:
        """Record the cause. It is forgotten after a minute, unless it is recorded again."""
        self._may_be_marked = True
        with suppress(StoreError):
            self._app.set_bot_fault(self._platform, why)

    def works(self) -> None:
        if self._may_be_marked:
            with suppress(StoreError):
                self._app.set_bot_fault(self._platform, "")
                self._may_be_marked = False
