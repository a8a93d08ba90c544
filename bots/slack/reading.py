"""Reads what a person typed on Slack as a plain text with its formatting."""

import re
import time
from typing import Any

from bots.slack import rich_text
from bots.slack.directory import Directory, Unknown
from core.domain.places import Person
from core.domain.text.formatted_text import FormattedText
from core.formats import slack_markup

NAMES_SECONDS = 0.7  # for looking up the people and channels that a text names; after that their ids stand for them
_REMOVED = "\ufdd0"  # a noncharacter, which stands for the bot's name until its mention is cut out


class Reading:
    """The reading of one text. If the bot's id is given, its mentions are left out."""

    def __init__(self, directory: Directory, bot_id: str = "") -> None:
        self._directory, self._bot_id = directory, bot_id
        self._deadline = time.monotonic() + NAMES_SECONDS
        self._labels: dict[str, str] = {}
        self._people: dict[str, Person] = {}

    @property
    def mentioned(self) -> tuple[Person, ...]:
        return tuple(self._people.values())

    def read(self, markup: str, blocks: list[dict[str, Any]] | None = None) -> FormattedText:
        """Read the rich_text blocks. Where there are none, as with a slash command, read Slack's markup."""
        self._labels = slack_markup.labels(markup)
        if rich := [block for block in blocks or () if block.get("type") == "rich_text"]:
            typed = rich_text.read(rich, self._user_name, self._channel_name)
        else:
            typed = slack_markup.parse(markup, self._user_name, self._channel_name)
        typed = typed.sub(rf"@{re.escape(_REMOVED)}[\s,:]*", "").strip()
        return FormattedText(digit) if (digit := slack_markup.keycap_digit(typed.text)) else typed

    def _user_name(self, user: str) -> str:
        if user == self._bot_id:
            return _REMOVED
        if user.startswith("S"):  # a user group
            return self._labels.get(user, user)
        if user not in self._people:
            try:
                known = self._directory.person(user) if time.monotonic() < self._deadline else None
            except Unknown:
                known = None
            self._people[user] = known or Person(f"slack:{user}", user)
        return self._people[user].name

    def _channel_name(self, channel: str) -> str:
        if label := self._labels.get(channel):
            return label
        return self._directory.channel_name(channel) if time.monotonic() < self._deadline else channel
