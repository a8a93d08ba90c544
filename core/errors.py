"""The errors that cross from one layer to another."""

from typing import Literal


class TuteeError(Exception):
    """A problem that its user can fix. The message names the cause and the fix, and holds no secret."""


class StoreFull(Exception):
    """Redis has no room for a write that would make it grow. Nothing was written, and deleting still works."""

    def __init__(self, lacks: Literal["memory", "disk"]) -> None:
        self.lacks = lacks
