"""What a check of the set-up reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    """A fact, a warning about something that still works, or a failure. The last two name their fix."""

    text: str
    level: Literal["ok", "warning", "failed"] = "ok"
