"""Turns Slack's commands, taps and forms into events. Each listener stores, and only then acknowledges."""

import logging
import re
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

from slack_bolt import Ack, App, BoltRequest
from slack_sdk import WebClient
from slack_sdk.errors import SlackClientError

from bots.delivery.service import ChatService
from bots.slack import blocks, places
from bots.slack.directory import Directory, Unknown
from bots.slack.messages import Messages
from bots.slack.outbound import OF_COMMAND
from bots.slack.places import CAPABILITIES
from bots.slack.reading import Reading
from bots.text import well_formed
from core.app.application import Application
from core.app.errors import StoreError
from core.chat.answers import editing
from core.chat.commands import browsing
from core.chat.effects import Effect, Send
from core.chat.events import (
    Act,
    Edited,
    Event,
    Slashed,
    Tapped,
    Taught,
    Wrote,
)
from core.chat.flows import picks, quoting
from core.domain import actions
from core.domain.places import Moment, Person, Place
from core.domain.sentences import Refusal, sentence
from core.domain.text.formatted_text import FormattedText
from core.formats.slack_markup import escape
from core.messages.catalogue import render, render_for
from core.messages.paragraphs import joined

log = logging.getLogger(__name__)
Payload = dict[str, Any]
TRY_AGAIN = sentence("slack.try_again")
_AFFECTED_BY_SCOPES = re.compile(r"(?i)(inbox|stats|persona( (new|kind) .*)?)")  # commands that bring the advice


class Inbound:
    def __init__(
        self, client: WebClient, app: Application, service: ChatService, background: Executor, directory: Directory
    ) -> None:
        self._client, self._app, self._service, self._background = client, app, service, background
        self._directory = directory

    def listen(self, bolt: App, messages: Messages) -> None:
        bolt.use(_repair_text)
        bolt.event("message")(messages.message)
        bolt.event("app_mention")(messages.message)
        bolt.event(re.compile("reaction_(added|removed)"))(messages.reaction)
        bolt.event("app_home_opened")(self.home_opened)
        bolt.event(re.compile(".*"))(lambda: None)  # or Slack would send it again and again
        bolt.command(re.compile(".*"))(self.command)
        bolt.action(re.compile(".*"))(self.tap)
        bolt.view(blocks.FORM)(self.form)
        bolt.message_shortcut(blocks.TEACH)(self.shortcut)
        bolt.view(blocks.TEACH)(self.teach_form)

    def command(self, ack: Ack, command: Payload) -> None:
        try:
            reading = Reading(self._directory)
            typed = reading.read(command.get("text") or "")
            place = self._place(command["channel_id"], command["user_id"], command["response_url"] + OF_COMMAND)
            what = Slashed(typed.text, Moment(time.time()), reading.mentioned, typed.formatting)
            event = Event(place, self._directory.person(command["user_id"]), what, command["trigger_id"])
            outcome = self._service.handle(event)
            if outcome and typed.text.lower().startswith("edit") and (action := _edit_asked_for(outcome.effects)):
                self._open_form(place, event.person, action, place.reply_handle, command["trigger_id"])
        except (StoreError, Unknown):
            ack(self._try_again(command["user_id"]))
        else:
            request = outcome.chat.state.request if outcome else None
            brings_offer = request and request.place == place and request.style in ("offer", "drill")
            advice = self._directory.scopes.advice if _AFFECTED_BY_SCOPES.fullmatch(typed.text) else ""
            ack(escape(advice) or (render(sentence("slack.thinking")) if brings_offer else ""))

    def tap(self, ack: Ack, body: Payload, action: Payload, respond: Callable[..., object]) -> None:
        user, url = body["user"]["id"], body.get("response_url") or ""
        container, channel = body.get("container") or {}, (body.get("channel") or {}).get("id", "")
        threads, _, name = action.get("value", "").partition("|")
        place = self._place(channel, user, threads=threads)
        in_own_chat = channel and not place.shared and not container.get("is_ephemeral")
        place, ref = (
            (place, f"{channel} {container['message_ts']}") if in_own_chat else (replace(place, reply_handle=url), url)
        )
        try:
            person, tapped = self._directory.person(user), actions.from_text(name)
            if not self._open_form(place, person, tapped, ref, body["trigger_id"]):
                self._service.handle(Event(place, person, Tapped(tapped, ref), body["trigger_id"]))
            if not channel:
                self._later(self._publish_home, user)
        except (StoreError, Unknown):
            if url:  # Slack does not send a tap again
                self._later(partial(respond, self._try_again(user), response_type="ephemeral", replace_original=False))
        ack()

    def _open_form(self, place: Place, person: Person, action: actions.Action | None, ref: str, trigger: str) -> bool:
        """Open the form for an action. Return False if it has none, or if the rules would refuse it."""
        if not isinstance(action, actions.WriteOwn | actions.EditAnswer):
            return False
        look = partial(self._app.events.look, place, person)
        metadata = f"{place.conversation_id}|{places.threads_as_text(place)}|{actions.to_text(action)}|{ref}"
        try:
            if isinstance(action, actions.WriteOwn):
                offer = look(lambda context: picks.named(context, action.offer))
                form = blocks.reply_form(offer.request.message, metadata)
            else:
                answer = look(lambda context: editing.need_editable(context, action.persona, action.number))
                form = blocks.edit_form(answer, metadata)
        except Refusal:
            return False
        # The trigger lasts three seconds, so the form cannot wait in a queue.
        self._later(partial(self._client.views_open, trigger_id=trigger, view=form))
        return True

    def form(self, ack: Ack, body: Payload, view: Payload) -> None:
        """Store what was typed into a form. After a refusal the form stays open, so that the text is not lost."""
        user, (channel, threads, name, ref) = body["user"]["id"], view["private_metadata"].split("|", 3)
        place = self._place(channel, user, ref if "://" in ref else "", threads)
        typed, opened_by = self._reply_in(view), actions.from_text(name)
        if isinstance(opened_by, actions.EditAnswer):
            act: Act = Edited(opened_by.persona, opened_by.number, typed.text, typed.formatting)
        else:
            assert isinstance(opened_by, actions.WriteOwn)
            act = Wrote(opened_by.offer, typed.text, ref, typed.formatting)
        if self._submit(ack, place, user, act) and isinstance(act, Edited):
            self._later(self._publish_home, user)

    def shortcut(self, ack: Ack, body: Payload, respond: Callable[..., object]) -> None:
        """Open the form that teaches a message as the reply to a question."""
        user, channel, message = body["user"]["id"], body["channel"]["id"], body["message"]
        place = places.place_of(self._directory, channel, user, thread=message.get("thread_ts") or "")
        read = Reading(self._directory).message([message])
        reply = joined([each for each in (read.typed, read.forwarded) if each and each.text])
        try:
            rule = partial(quoting.likely_question, reply=reply)
            question = self._app.events.look(place, self._directory.person(user), rule)
        except (Refusal, StoreError, Unknown) as error:
            reason = render(error.sentence if isinstance(error, Refusal) else TRY_AGAIN, CAPABILITIES)
            self._later(partial(respond, escape(reason), response_type="ephemeral", replace_original=False))
        else:
            metadata = f"{channel}|{places.threads_as_text(place)}|{body['response_url']}"
            form = blocks.teach_form(question, reply, metadata, read.unread)
            self._later(partial(self._client.views_open, trigger_id=body["trigger_id"], view=form))
        ack()

    def teach_form(self, ack: Ack, body: Payload, view: Payload) -> None:
        user, (channel, threads, url) = body["user"]["id"], view["private_metadata"].split("|", 2)
        question = view["state"]["values"][blocks.QUESTION][blocks.QUESTION].get("value") or ""
        place = self._place(channel, user, url, threads)
        self._submit(ack, place, user, Taught(question, self._reply_in(view)))

    def _reply_in(self, view: Payload) -> FormattedText:
        value = view["state"]["values"][blocks.FORM][blocks.FORM].get("rich_text_value")
        return Reading(self._directory).read("", [value] if value else [])

    def _submit(self, ack: Ack, place: Place, user: str, act: Act) -> bool:
        """Store a form's act and close the form, or show the refusal in it. Return whether it was stored."""
        try:
            event = Event(place, self._directory.person(user), act, adapter_shows_refusal=True)
            refusal = outcome.refusal if (outcome := self._service.handle(event)) else None
        except (StoreError, Unknown):
            refusal = TRY_AGAIN
        if refusal:
            ack(response_action="errors", errors={blocks.FORM: render(refusal, CAPABILITIES)})
        else:
            ack()
        return not refusal

    def home_opened(self, event: Payload) -> None:
        if event.get("tab") == "home":
            self._later(self._publish_home, event["user"])

    def _publish_home(self, user: str) -> None:
        person = self._directory.person(user)
        overviews = self._app.events.look(self._place("", user), person, browsing.overview)
        advice = self._directory.scopes.advice if person.admin else ""
        self._client.views_publish(user_id=user, view=blocks.home(overviews, advice))

    def _place(self, channel: str, user: str, reply_handle: str = "", threads: str = "") -> Place:
        place = places.place_of(self._directory, channel, user, reply_handle=reply_handle)
        return places.with_threads(place, threads)

    def _try_again(self, user: str) -> str:
        """Say that nothing was stored, in the person's language if that is known already."""
        return render_for(TRY_AGAIN, Place("slack", user), self._directory.known(user))

    def _later(self, action: Callable[..., object], *arguments: str) -> None:
        """Do something after the acknowledgement, which must not wait for it."""

        def attempt() -> None:
            try:
                action(*arguments)
            except (SlackClientError, OSError, StoreError, Unknown, Refusal) as error:
                log.warning("A form, a notice or App Home could not be shown (%s).", type(error).__name__)

        self._background.submit(attempt)


def _edit_asked_for(effects: list[Effect]) -> actions.EditAnswer | None:
    """Return the action of an Edit button, if the rules answered a command with that button alone."""
    buttons = [button for effect in effects if isinstance(effect, Send) for button in effect.message.buttons]
    return buttons[0].action if len(buttons) == 1 and isinstance(buttons[0].action, actions.EditAnswer) else None


def _repair_text(request: BoltRequest, next_: Callable[[], None]) -> None:
    request.body = well_formed(request.body)
    next_()
