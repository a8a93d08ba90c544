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

from bots.delivery import file_jobs
from bots.delivery.pacing import Pacer, Rate
from bots.delivery.sender import Later, Sent, Undeliverable
from bots.slack import blocks, files
from bots.slack.blocks import NO_PREVIEWS
from core.chat.effects import Message
from core.chat.events import Moment
from core.store.outbox import OutboxEntry
from core.store.store import Store

OF_COMMAND = "#command"  # marks the response URL of a slash command
CHANNEL = Rate(1, burst=30)
PASSING = ("ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout")
Way = Callable[[], Sent | None]


class Outbound:
    def __init__(self, client: WebClient, store: Store, pacer: Pacer) -> None:
        self._client, self._store, self._pacer = client, store, pacer

    def send(self, parcel: OutboxEntry) -> Sent | None:
        if parcel.message.fetch:
            file_jobs.fetch(self._store, parcel, partial(files.download, self._client))
        elif parcel.message.export:
            file_jobs.export(self._store, parcel, partial(files.upload, self._client))
        else:
            return self._send(parcel.message)
        return None

    def _send(self, message: Message) -> Sent | None:
        refusal = Undeliverable("there is no way to send it")
        for way in self._ways(message):
            try:
                return way()
            except Undeliverable as error:
                refusal = error
        raise refusal

    def _ways(self, message: Message) -> list[Way]:
        place = message.place
        public = place.shared and message.audience == "room"
        respond: list[Way] = [partial(self._respond, place.via, message, public)] if place.via else []
        if public:  # a slash command can come from a channel that the bot is not in
            fresh: list[Way] = [partial(self._publish, message), *respond]
        elif place.shared:
            whisper = partial(self._whisper, message)
            fresh = [whisper, *respond] if place.thread else [*respond, whisper]
        else:  # a slash command in two people's own chat must be answered to its sender alone
            fresh = [*respond, partial(self._post, message)]
        if not message.replaces or public:
            return fresh
        return [partial(self._replace, message)] + ([] if message.echo else fresh)

    def _publish(self, message: Message) -> Sent:
        sent = self._post(message)
        if message.replaces:  # the offer that only its asker saw
            with suppress(Later, Undeliverable):
                self._webhook(message.replaces, {"delete_original": True})
        return sent

    def _post(self, message: Message) -> Sent:
        place = message.place
        self._pacer.take({place.room: CHANNEL})
        arguments = {"channel": place.room, "thread_ts": place.thread or None, **blocks.content(message), **NO_PREVIEWS}
        posted = self._call(self._client.chat_postMessage, arguments)
        return Sent(f"{posted['channel']} {posted['ts']}", Moment(float(posted["ts"])))

    def _whisper(self, message: Message) -> Sent:
        place, user, moment = message.place, message.person.account, Moment(time.time())
        arguments = {"channel": place.room, "user": user, "thread_ts": place.thread or None, **blocks.content(message)}
        self._call(self._client.chat_postEphemeral, arguments)
        return Sent("", moment)  # only a tap on it gives a handle

    def _respond(self, url: str, message: Message, public: bool) -> Sent:
        moment = Moment(time.time())
        body = blocks.content(message) | NO_PREVIEWS | {"response_type": "in_channel" if public else "ephemeral"}
        # An offer takes the place of its command's "Thinking…". A tap's original is someone's message, and stays.
        body["replace_original"] = bool(message.offer) and url.endswith(OF_COMMAND)
        if public and message.place.thread:
            body["thread_ts"] = message.place.thread
        if public and message.replaces == url:
            body["delete_original"] = True
        self._webhook(url, body)
        return Sent(url if body["replace_original"] else "", moment)

    def _replace(self, message: Message) -> None:
        if "://" not in message.replaces:
            channel, ts = message.replaces.split()
            self._call(self._client.chat_update, {"channel": channel, "ts": ts, **blocks.content(message)})
        elif message.echo and message.reply:  # the chosen reply follows at once
            self._webhook(message.replaces, {"delete_original": True})
        else:
            self._webhook(message.replaces, blocks.content(message) | NO_PREVIEWS | {"replace_original": True})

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
        if response.status_code != 200:
            raise _failure(response.status_code, response.headers, "")


def _failure(status: int, headers: dict[str, Any], code: str) -> Later | Undeliverable:
    if status == 429 or status >= 500 or code in PASSING:
        wait = next((str(value) for name, value in headers.items() if name.lower() == "retry-after"), "")
        return Later(int(wait) if wait.isdecimal() else None)
    return Undeliverable(f"Slack answered {code or status}")
