"""Logging that holds no secret and no message text."""

import logging
import traceback
from collections.abc import Sequence
from types import TracebackType

from core.settings import Settings

OURS = ("bots", "core", "tutee", "workers")


class RedactingFormatter(logging.Formatter):
    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        if record.name.partition(".")[0] not in OURS:
            # Libraries put whole payloads into their warnings, so only the place is kept.
            record.msg, record.args = f"reported a problem in {record.funcName}, line {record.lineno}", ()
        record.exc_text = None
        text = super().format(record)
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text

    def formatException(self, ei: tuple[type[BaseException] | None, BaseException | None, TracebackType | None]) -> str:
        """The frames and the class. An exception's own message often quotes its input."""
        kind, _, frames = ei
        return "".join(traceback.format_tb(frames)) + (kind.__name__ if kind else "")


def configure(settings: Settings, handler: logging.Handler | None = None) -> None:
    handler = handler or logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(settings.secrets()))
    if settings.log_level != "DEBUG":  # of a library's reports, tutee repeats in its own words all but the tracebacks
        handler.addFilter(lambda record: record.name.partition(".")[0] in OURS or bool(record.exc_info))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in OURS:
        logging.getLogger(name).setLevel(settings.log_level)
