"""Sends the rules' messages to Slack, each by the first way that works."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http.client import HTTPException
from typing import Any
from urllib.parse import urldefrag

from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError

from bots.adapter import Later, Sent, Undeliverable
from bots.delivery.pacing import Pacer, Rate
from bots.slack import blocks, files, places
from bots.slack.blocks import NO_PREVIEWS
from core.domain.outgoing import ClosedOffer, OpenOffer, OutboxEntry, Outgoing, Reply
from core.domain.places import File, Moment, Place

OF_COMMAND = "#command"  # marks the response URL of a slash command
URL_TRIES = 3  # for a message that only a failing response URL could deliver
CHANNEL = Rate(1, burst=30)
PASSING_ERRORS = (
    "ratelimited",
    "rate_limited",
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
)
REFUSED_BLOCKS = ("invalid_blocks", "msg_blocks_too_long")
Shown = dict[str, Any]  # the arguments that say what a message shows
Way = Callable[[], Sent | None]


class _UrlFailed(Exception):
    """A response URL did not work. Slack answers 500 for lasting causes too, so other ways are tried first."""


class SlackAdapter:
    def __init__(self, client: WebClient, pacer: Pacer) -> None:
        self._client, self._pacer = client, pacer
        self._url_failures: dict[str, int] = {}  # by entry

    def download(self, file: File) -> bytes:
        return files.download(self._client, file)

    def upload(self, caption: Outgoing, name: str, data: bytes) -> None:
        files.upload(self._client, caption, name, data)

    def send(self, entry: OutboxEntry) -> Sent | None:
        """Send a message with its formatting, or else as plain text."""
        refusal, has_url_failed = Undeliverable("its response URL fails"), False
        tries = self._url_failures.pop(entry.id, 0) + 1
        formatted, plain = blocks.content(entry.message), blocks.content(entry.message, is_plain=True)
        for shown in [formatted] if plain == formatted else [formatted, plain]:
            for way in self._ways(entry.message, shown):
                try:
                    return way()
                except Undeliverable as error:
                    refusal = error
                except _UrlFailed:
                    has_url_failed = True
        if has_url_failed and tries < URL_TRIES and not entry.message.is_cosmetic:
            self._url_failures[entry.id] = tries
            raise Later
        raise refusal

    def _ways(self, message: Outgoing, shown: Shown) -> list[Way]:
        """Return the calls that could send a message, the best first."""
        place = message.place
        public = place.shared and message.audience == "room"
        respond: list[Way] = (
            [partial(self._respond, place.reply_handle, message, shown, public)] if place.reply_handle else []
        )
        if public:  # a slash command can come from a channel that the bot is not in
            fresh: list[Way] = [partial(self._publish, message, shown), *respond]
            if not respond and isinstance(message.content, Reply) and message.content.introduction:
                fresh.append(partial(self._post_in_private, message))  # a teacher's answer, long after that command
        elif place.shared:
            ephemeral = partial(self._post_ephemeral, message, shown)
            fresh = [ephemeral, *respond] if place.written_in else [*respond, ephemeral]
        else:  # a slash command in two people's own chat must be answered to its sender alone
            fresh = [*respond, partial(self._post, message, shown)]
        if not message.replaces or public:
            return fresh
        return [partial(self._replace, message, shown)] + ([] if message.is_cosmetic else fresh)

    def _publish(self, message: Outgoing, shown: Shown) -> Sent:
        """Post a message for the whole channel, and delete the ephemeral one that it replaces."""
        sent = self._post(message, shown)
        self._delete_replaced(message)
        return sent

    def _delete_replaced(self, message: Outgoing) -> None:
        """Delete the message whose button brought this one. Slack takes that only in a request of its own."""
        if message.replaces:
            with suppress(_UrlFailed, Undeliverable):
                self._webhook(message.replaces, {"delete_original": True})

    def _post(self, message: Outgoing, shown: Shown) -> Sent:
        place = message.place
        self._pacer.take({place.room: CHANNEL})
        thread = place.thread or place.written_in
        arguments = {"channel": place.room, "thread_ts": thread or None, **shown, **NO_PREVIEWS}
        posted = self._call(self._client.chat_postMessage, arguments)
        thread_ref = places.latest_in_thread(posted["channel"], thread) if thread and not place.shared else ""
        return Sent(f"{posted['channel']} {posted['ts']}", Moment(float(posted["ts"])), thread_ref)

    def _post_in_private(self, message: Outgoing) -> Sent:
        """Send a channel's message to its person's direct messages, where its buttons would not work."""
        direct = replace(message, place=Place("slack", message.person.account), buttons=())
        return self._post(direct, blocks.content(direct))

    def _post_ephemeral(self, message: Outgoing, shown: Shown) -> Sent:
        """Show a message to one person, where they wrote. Slack would not show it in a thread that has no reply."""
        place, user, moment = message.place, message.person.account, Moment(time.time())
        arguments = {"channel": place.room, "user": user, "thread_ts": place.written_in or None, **shown}
        self._call(self._client.chat_postEphemeral, arguments)
        return Sent("", moment)  # only a tap on it gives a handle

    def _respond(self, url: str, message: Outgoing, shown: Shown, public: bool) -> Sent:
        """Send a message through the response URL of a command or a tap."""
        moment = Moment(time.time())
        body = shown | NO_PREVIEWS | {"response_type": "in_channel" if public else "ephemeral"}
        # An offer takes the place of its command's "Thinking…", or follows it.
        # A tap's original is someone's message, and stays.
        body["replace_original"] = isinstance(message.content, OpenOffer) and url.endswith(OF_COMMAND)
        if public and message.place.thread:
            body["thread_ts"] = message.place.thread
        self._webhook(url, body)
        if public:
            self._delete_replaced(message)
        return Sent(url if body["replace_original"] else "", moment)

    def _replace(self, message: Outgoing, shown: Shown) -> None:
        if "://" not in message.replaces:
            channel, ts = message.replaces.split()
            self._call(self._client.chat_update, {"channel": channel, "ts": ts, **shown})
        elif isinstance(message.content, ClosedOffer):  # Slack may post an edit through a command's URL anew
            self._webhook(message.replaces, {"delete_original": True})
        else:
            self._webhook(message.replaces, shown | NO_PREVIEWS | {"replace_original": True})

    def _call(self, method: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        try:
            return method(**arguments)
        except SlackApiError as error:
            response = error.response
            code = str(response.data.get("error", "")) if isinstance(response.data, dict) else ""
            raise _failure(response.status_code, response.headers, code) from None
        except (OSError, HTTPException):
            raise Later from None

    def _webhook(self, url: str, body: dict[str, Any]) -> None:
        client = WebhookClient(urldefrag(url).url, self._client.timeout, self._client.ssl, retry_handlers=[])
        try:
            response = client.send_dict(body)
        except (OSError, HTTPException):
            raise _UrlFailed from None
        if refused := next((code for code in REFUSED_BLOCKS if code in (response.body or "")), None):
            raise Undeliverable(f"Slack answered {refused}")  # whatever the status, sending it again cannot help
        if response.status_code != 200:
            failure = _failure(response.status_code, response.headers, "")
            raise _UrlFailed if isinstance(failure, Later) else failure


def _failure(status: int, headers: dict[str, Any], code: str) -> Later | Undeliverable:
    if status == 429 or status >= 500 or code in PASSING_ERRORS:
        wait = next((str(value) for name, value in headers.items() if name.lower() == "retry-after"), "")
        return Later(int(wait) if wait.isdecimal() else None)
    return Undeliverable(f"Slack answered {code or status}")
