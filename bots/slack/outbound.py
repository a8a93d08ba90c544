"""Sends the rules' messages to Slack, each by the first way that works."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from typing import Any
from urllib.parse import urldefrag

from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError

from bots.adapter import Later, Sent, Undeliverable
from bots.delivery.pacing import Pacer, Rate
from bots.slack import blocks, files
from bots.slack.blocks import NO_PREVIEWS
from core.domain.outgoing import ClosedOffer, OpenOffer, OutboxEntry, Outgoing
from core.domain.places import File, Moment

OF_COMMAND = "#command"  # marks the response URL of a slash command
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


class SlackAdapter:
    def __init__(self, client: WebClient, pacer: Pacer) -> None:
        self._client, self._pacer = client, pacer

    def download(self, file: File) -> bytes:
        return files.download(self._client, file)

    def upload(self, caption: Outgoing, name: str, data: bytes) -> None:
        files.upload(self._client, caption, name, data)

    def send(self, entry: OutboxEntry) -> Sent | None:
        """Send a message with its formatting, or else as plain text."""
        refusal = Undeliverable("there is no way to send it")
        formatted, plain = blocks.content(entry.message), blocks.content(entry.message, is_plain=True)
        for shown in [formatted] if plain == formatted else [formatted, plain]:
            for way in self._ways(entry.message, shown):
                try:
                    return way()
                except Undeliverable as error:
                    refusal = error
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
        elif place.shared:
            ephemeral = partial(self._post_ephemeral, message, shown)
            fresh = [ephemeral, *respond] if place.thread else [*respond, ephemeral]
        else:  # a slash command in two people's own chat must be answered to its sender alone
            fresh = [*respond, partial(self._post, message, shown)]
        if not message.replaces or public:
            return fresh
        return [partial(self._replace, message, shown)] + ([] if message.is_cosmetic else fresh)

    def _publish(self, message: Outgoing, shown: Shown) -> Sent:
        """Post a message for the whole channel, and delete the ephemeral one that it replaces."""
        sent = self._post(message, shown)
        if message.replaces:  # the offer that only its asker saw
            with suppress(Later, Undeliverable):
                self._webhook(message.replaces, {"delete_original": True})
        return sent

    def _post(self, message: Outgoing, shown: Shown) -> Sent:
        place = message.place
        self._pacer.take({place.room: CHANNEL})
        arguments = {"channel": place.room, "thread_ts": place.thread or None, **shown, **NO_PREVIEWS}
        posted = self._call(self._client.chat_postMessage, arguments)
        return Sent(f"{posted['channel']} {posted['ts']}", Moment(float(posted["ts"])))

    def _post_ephemeral(self, message: Outgoing, shown: Shown) -> Sent:
        place, user, moment = message.place, message.person.account, Moment(time.time())
        arguments = {"channel": place.room, "user": user, "thread_ts": place.thread or None, **shown}
        self._call(self._client.chat_postEphemeral, arguments)
        return Sent("", moment)  # only a tap on it gives a handle

    def _respond(self, url: str, message: Outgoing, shown: Shown, public: bool) -> Sent:
        """Send a message through the response URL of a command or a tap."""
        moment = Moment(time.time())
        body = shown | NO_PREVIEWS | {"response_type": "in_channel" if public else "ephemeral"}
        # An offer takes the place of its command's "Thinking…". A tap's original is someone's message, and stays.
        body["replace_original"] = isinstance(message.content, OpenOffer) and url.endswith(OF_COMMAND)
        if public and message.place.thread:
            body["thread_ts"] = message.place.thread
        if public and message.replaces == url:
            body["delete_original"] = True
        self._webhook(url, body)
        return Sent(url if body["replace_original"] else "", moment)

    def _replace(self, message: Outgoing, shown: Shown) -> None:
        if "://" not in message.replaces:
            channel, ts = message.replaces.split()
            self._call(self._client.chat_update, {"channel": channel, "ts": ts, **shown})
        elif isinstance(message.content, ClosedOffer) and message.content.chosen:  # the chosen reply follows at once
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
        client = WebhookClient(urldefrag(url).url, timeout=self._client.timeout, retry_handlers=[])
        try:
            response = client.send_dict(body)
        except (OSError, HTTPException):
            raise Later from None
        if refused := next((code for code in REFUSED_BLOCKS if code in (response.body or "")), None):
            raise Undeliverable(f"Slack answered {refused}")  # whatever the status, sending it again cannot help
        if response.status_code != 200:
            raise _failure(response.status_code, response.headers, "")


def _failure(status: int, headers: dict[str, Any], code: str) -> Later | Undeliverable:
    if status == 429 or status >= 500 or code in PASSING_ERRORS:
        wait = next((str(value) for name, value in headers.items() if name.lower() == "retry-after"), "")
        return Later(int(wait) if wait.isdecimal() else None)
    return Undeliverable(f"Slack answered {code or status}")
