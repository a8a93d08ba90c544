"""Turns Slack's events, commands, taps and forms into events. Each listener stores, and only then acknowledges."""

import logging
import re
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

from redis.exceptions import RedisError
from slack_bolt import Ack, App
from slack_sdk import WebClient
from slack_sdk.errors import SlackClientError

from bots.delivery.sender import OutboxSender
from bots.slack import blocks
from bots.slack.directory import Directory, Unknown
from bots.slack.outbound import OF_COMMAND
from core.chat import browsing, offers
from core.chat.events import (
    Act,
    Attached,
    Event,
    File,
    Mentioned,
    Moment,
    Person,
    Place,
    Reacted,
    Said,
    Slashed,
    Tapped,
    Unreadable,
    Wrote,
)
from core.chat.files import asks_for_import, is_media
from core.errors import TuteeError
from core.formats import slack_markup
from core.store.store import Store

log = logging.getLogger(__name__)
Payload = dict[str, Any]
TRY_AGAIN = "I could not store that just now, so nothing happened. Please try again."
FROM_PEOPLE = (None, "file_share", "thread_broadcast")  # other subtypes are edits, joins and the like
IS_UP = {"+1": True, "thumbsup": True, "-1": False, "thumbsdown": False}
NAMES_SECONDS = 0.7  # for looking up those whom a message mentions; after that their ids stand for them


class Inbound:
    def __init__(
        self,
        client: WebClient,
        hasty: WebClient,
        store: Store,
        courier: OutboxSender,
        background: Executor,
        me: Payload,
    ) -> None:
        self._client, self._store, self._courier, self._background = client, store, courier, background
        self._team, self._mention = me["team_id"], re.compile(rf"<@{me['user_id']}(\|[^>]*)?>[\s,:]*")
        self._directory = Directory(hasty, self._team)

    def listen(self, app: App) -> None:
        app.event("message")(self.message)
        app.event("app_mention")(self.message)
        app.event(re.compile("reaction_(added|removed)"))(self.reaction)
        app.event("app_home_opened")(self.home_opened)
        app.event(re.compile(".*"))(lambda: None)  # or Slack would send it again and again
        app.command(re.compile(".*"))(self.command)
        app.action(re.compile(".*"))(self.tap)
        app.view(blocks.WRITE)(self.form)

    def message(self, event: Payload) -> None:
        """An error here escapes, so that Slack gets no acknowledgement and sends the event again."""
        if event.get("bot_id") or event.get("edited") or event.get("subtype") not in FROM_PEOPLE or "user" not in event:
            return
        channel, ts, raw = event["channel"], event["ts"], event.get("text") or ""
        place = self._place(channel, event["user"])
        if place.shared and not self._mention.search(raw):
            return
        text = self._decode(self._mention.sub("", raw))[0].strip()
        acts: list[Act] = [Attached(file, text) for file in _documents(event)]
        if place.shared:
            place = replace(place, thread=event.get("thread_ts") or ts)
            acts = acts if acts and asks_for_import(text) else [Mentioned(text)]
        elif not acts:
            parent = f"{channel} {event['thread_ts']}" if "thread_ts" in event else ""
            acts = [Said(text, Moment(float(ts)), parent) if text and not event.get("files") else Unreadable()]
        # A mention comes both as `app_mention` and as `message`, with one channel and time.
        for index, act in enumerate(acts):
            self._courier.handle(Event(place, self._directory.person(event["user"]), act, f"{channel}:{ts}:{index}"))

    def reaction(self, event: Payload) -> None:
        item, up = event["item"], IS_UP.get(event["reaction"].partition("::")[0])  # after that stands a skin tone
        if up is not None and (posted := self._store.posted("slack", f"{item.get('channel')} {item.get('ts')}")):
            place = replace(self._place(item["channel"], event["user"]), thread=posted.thread)
            reacted = Reacted(posted.turn, up, withdrawn=event["type"] == "reaction_removed")
            event_id = f"{item['channel']}:{event['user']}:{event['event_ts']}"
            self._courier.handle(Event(place, self._directory.person(event["user"]), reacted, event_id))

    def command(self, ack: Ack, command: Payload) -> None:
        try:
            text, mentioned = self._decode(command.get("text") or "")
            place = self._place(command["channel_id"], command["user_id"], via=command["response_url"] + OF_COMMAND)
            what = Slashed(text, Moment(time.time()), mentioned)
            event = Event(place, self._directory.person(command["user_id"]), what, command["trigger_id"])
            outcome = self._courier.handle(event)
        except (RedisError, Unknown):
            ack(TRY_AGAIN)
        else:
            request = outcome.chat.desk.request if outcome else None
            ack("Thinking…" if request and request.place == place and request.style in ("offer", "drill") else "")

    def tap(self, ack: Ack, body: Payload, action: Payload, respond: Callable[..., object]) -> None:
        user, url = body["user"]["id"], body.get("response_url") or ""
        container, channel = body.get("container") or {}, (body.get("channel") or {}).get("id", "")
        thread, _, name = action.get("value", "").partition("|")
        place = replace(self._place(channel, user), thread=thread)
        in_own_chat = channel and not place.shared and not container.get("is_ephemeral")
        place, ref = (place, f"{channel} {container['message_ts']}") if in_own_chat else (replace(place, via=url), url)
        try:
            event = Event(place, self._directory.person(user), Tapped(name, ref), body["trigger_id"])
            if not self._opens_form(event, name, f"{channel}|{thread}|{name}|{ref}", body["trigger_id"]):
                self._courier.handle(event)
            if not channel:
                self._later(self._publish_home, user)
        except (RedisError, Unknown):
            if url:  # Slack does not send a tap again
                self._later(partial(respond, TRY_AGAIN, response_type="ephemeral", replace_original=False))
        ack()

    def _opens_form(self, event: Event, action: str, metadata: str, trigger_id: str) -> bool:
        """The trigger lasts three seconds, so the form cannot wait in a queue."""
        verb, _, offer_id = action.partition(":")
        if verb != blocks.WRITE:
            return False
        try:
            message = self._store.look(event, lambda scene: offers.named(scene, offer_id)).request.message
        except TuteeError:
            return False  # and the rules refuse the tap
        self._later(partial(self._client.views_open, trigger_id=trigger_id, view=blocks.form(message, metadata)))
        return True

    def form(self, ack: Ack, body: Payload, view: Payload) -> None:
        """After a refusal the form stays open, so what was typed is not lost."""
        user, (channel, thread, action, ref) = body["user"]["id"], view["private_metadata"].split("|", 3)
        place = replace(self._place(channel, user, via=ref if "://" in ref else ""), thread=thread)
        wrote = Wrote(action.partition(":")[2], view["state"]["values"][blocks.WRITE][blocks.WRITE]["value"] or "", ref)
        try:
            outcome = self._courier.handle(Event(place, self._directory.person(user), wrote))
            refusal = outcome.refusal if outcome else ""
        except (RedisError, Unknown):
            refusal = TRY_AGAIN
        if refusal:
            ack(response_action="errors", errors={blocks.WRITE: refusal})
        else:
            ack()

    def home_opened(self, event: Payload) -> None:
        if event.get("tab") == "home":
            self._later(self._publish_home, event["user"])

    def _publish_home(self, user: str) -> None:
        event = Event(self._place("", user), self._directory.person(user), Tapped(""))
        self._client.views_publish(user_id=user, view=blocks.home(self._store.look(event, browsing.overview)))

    def _place(self, channel: str, user: str, via: str = "") -> Place:
        """A person's direct messages and App Home are one private room, named after them."""
        shared = bool(channel) and not channel.startswith("D")
        team = f"slack:{self._team}"
        return Place(
            "slack", channel if shared else user, team=team, shared=shared, via=via, pane=channel, slash="/tutee "
        )

    def _decode(self, text: str) -> tuple[str, tuple[Person, ...]]:
        people: dict[str, Person] = {}
        deadline = time.monotonic() + NAMES_SECONDS
        for user in dict.fromkeys(slack_markup.mentioned_ids(text)):
            try:
                known = self._directory.person(user) if time.monotonic() < deadline else None
            except Unknown:
                known = None
            people[user] = known or Person(f"slack:{user}", user)
        return slack_markup.decode(text, lambda user: people[user].name), tuple(people.values())

    def _later(self, action: Callable[..., object], *arguments: str) -> None:
        def attempt() -> None:
            try:
                action(*arguments)
            except (SlackClientError, OSError, RedisError, Unknown, TuteeError) as error:
                log.warning("A form, a notice or App Home could not be shown (%s).", type(error).__name__)

        self._background.submit(attempt)


def _documents(event: Payload) -> list[File]:
    return [
        File(each.get("url_private_download") or each["url_private"], each.get("name") or "file", each.get("size", 0))
        for each in event.get("files") or ()
        if "url_private" in each and not is_media(each.get("mimetype"))
    ]
