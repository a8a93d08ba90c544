"""Finds out which of the manifest's scopes the installed app lacks, so that its owner can be told."""

import logging
from collections.abc import Callable
from contextlib import suppress

from slack_sdk.web import SlackResponse

from core.app.errors import StoreError
from core.domain.sentences import sentence
from core.messages.catalogue import render

log = logging.getLogger(__name__)
NEEDED = (
    "app_mentions:read",
    "channels:read",
    "chat:write",
    "commands",
    "files:read",
    "files:write",
    "im:history",
    "reactions:read",
    "users:read",
)
OPTIONAL = ("channels:read",)  # Every feature works without it, though more cautiously.


class Scopes:
    def __init__(self, report: Callable[[str], None]) -> None:
        """`report` is given the advice whenever it changes."""
        self._report = report
        self._advice: str | None = None

    @property
    def advice(self) -> str:
        """A sentence for each missing scope that says what does not work without it, or ""."""
        return self._advice or ""

    def observe(self, response: SlackResponse) -> None:
        """Read the granted scopes from one of Slack's answers, so that a reinstall is noticed without a restart."""
        if (lacking := missing(response)) is None:
            return
        advice = "\n".join(map(advice_on, lacking))
        if advice != self._advice:
            with suppress(StoreError):
                self._report(advice)
                self._advice = advice
                for line in advice.splitlines():
                    log.warning("%s", line)


def missing(response: SlackResponse) -> list[str] | None:
    """Return the needed scopes that the app lacks, or None if this answer of Slack's does not list its scopes."""
    headers = {name.lower(): value for name, value in response.headers.items()}
    provided = response.data.get("provided") if isinstance(response.data, dict) else None
    if not (listed := headers.get("x-oauth-scopes") or provided):
        return None
    granted = {scope.strip() for scope in listed.split(",")}
    return [scope for scope in NEEDED if scope not in granted]


def advice_on(scope: str) -> str:
    effect = sentence("slack.without_channels" if scope == "channels:read" else "slack.without_other")
    return render(sentence("slack.lacks_scope", scope=scope, effect=effect))
