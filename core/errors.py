"""The one error that people are meant to read."""


class TuteeError(Exception):
    """A problem that its user can fix. The message names the cause and the fix, and holds no secret."""
