"""Reads what a person typed on Slack as a plain text with its formatting."""

import time
from dataclasses import dataclass
from typing import Any

from bots.slack import rich_text
from bots.slack.directory import Directory, Unknown
from bots.text import without_address
from core.domain.outgoing import Unread
from core.domain.places import Person
from core.domain.text.formatted_text import FormattedText
from core.formats import slack_markup
from core.messages.paragraphs import joined

Payload = dict[str, Any]
NAMES_SECONDS = 0.7  # for looking up the people and channels that a text names; after that their ids stand for them
_REMOVED = "\ufdd0"  # a noncharacter, which stands for the bot's name until its mention is cut out


@dataclass(frozen=True, slots=True)
class Read:
    typed: FormattedText
    forwarded: FormattedText | None
    unread: Unread | None


class Reading:
    """The reading of one message. If the bot's id is given, its first mention is left out, since that only calls it."""

    def __init__(self, directory: Directory, bot_id: str = "") -> None:
        self._directory, self._bot_id = directory, bot_id
        self._deadline = time.monotonic() + NAMES_SECONDS
        self._labels: dict[str, str] = {}
        self._people: dict[str, Person] = {}
        self._lacks_name = False

    @property
    def mentioned(self) -> tuple[Person, ...]:
        return tuple(self._people.values())

    def message(self, pieces: list[Payload]) -> Read:
        """Read a message, which may have come in pieces, with the messages that it forwards."""
        shares = [each for piece in pieces for each in _forwarded_in(piece)]
        typed, forwarded = (
            joined([text for each in parts if (text := self.read(each.get("text") or "", _blocks_of(each))).text])
            for parts in (pieces, shares)
        )
        has_more = any(map(_has_more_than_text, (*pieces, *shares))) or bool(shares and not forwarded.text)
        unread: Unread | None = "attachment" if has_more else "markup" if self._lacks_name else None
        return Read(typed, forwarded if forwarded.text else None, unread)

    def read(self, markup: str, blocks: list[dict[str, Any]] | None = None) -> FormattedText:
        """Read the rich_text blocks. Where there are none, as with a slash command, read Slack's markup."""
        self._labels = slack_markup.labels(markup)
        if rich := [block for block in blocks or () if block.get("type") == "rich_text"]:
            typed = rich_text.read(rich, self._user_name, self._channel_name)
        else:
            typed = slack_markup.parse(markup, self._user_name, self._channel_name)
        if (at := typed.text.find(f"@{_REMOVED}")) >= 0:
            typed = without_address(typed, at, at + 2)
        typed = typed.strip()
        return FormattedText(digit) if (digit := slack_markup.keycap_digit(typed.text)) else typed

    def _user_name(self, user: str) -> str:
        if user == self._bot_id:
            self._bot_id = ""
            return _REMOVED
        if user.startswith("S"):  # a user group
            self._lacks_name |= user not in self._labels
            return self._labels.get(user, user)
        if user not in self._people:
            try:
                known = self._directory.person(user) if time.monotonic() < self._deadline else None
            except Unknown:
                known = None
            self._lacks_name |= not known
            self._people[user] = known or Person(f"slack:{user}", user)
        return self._people[user].name

    def _channel_name(self, channel: str) -> str:
        if label := self._labels.get(channel):
            return label
        return self._directory.channel_name(channel) if time.monotonic() < self._deadline else channel


def files_in(message: Payload) -> list[Payload]:
    """Return the files of a message, and of those that it forwards."""
    return [file for each in (message, *_forwarded_in(message)) for file in each.get("files") or ()]


def _forwarded_in(message: Payload) -> list[Payload]:
    """Return the messages that one forwards. One whose link stands in the text is only that link's preview."""
    return [
        each
        for each in message.get("attachments") or ()
        if (each.get("is_share") or each.get("is_msg_unfurl")) and not _is_preview(each, message)
    ]


def _is_preview(attachment: Payload, message: Payload) -> bool:
    addresses = (attachment.get(name) for name in ("original_url", "from_url", "app_unfurl_url"))
    return any(address.partition("?")[0] in (message.get("text") or "") for address in addresses if address)


def _blocks_of(message: Payload) -> list[Payload]:
    """Return the blocks of a message, or of the attachment that stands for a forwarded one."""
    inner = (each.get("message") or {} for each in message.get("message_blocks") or ())
    return [block for each in (message, *inner) for block in each.get("blocks") or ()]


def _has_more_than_text(message: Payload) -> bool:
    """Say whether a message holds a file, a table, an app's card or anything else that is not read."""
    shares = _forwarded_in(message)
    cards = [x for x in message.get("attachments") or () if x not in shares and not _is_preview(x, message)]
    has_picture = message.get("image_url")
    return bool(message.get("files") or cards or has_picture) or not all(map(rich_text.is_read, _blocks_of(message)))
