"""Turns the messages and reactions that Slack reports into events."""

import re
from dataclasses import replace
from typing import Any

from bots.delivery.service import ChatService
from bots.slack import places
from bots.slack.directory import Directory
from bots.slack.pieces import Pieces
from bots.slack.reading import Reading, files_in
from bots.text import MAX_EDIT_SECONDS
from core.app.application import Application
from core.chat.events import Act, Attached, Event, Mentioned, Overlong, Reacted, Revised, Said, Unreadable
from core.chat.importing.files import asks_for_import, is_media
from core.domain.lessons import MAX_TEXT
from core.domain.places import File, Moment, Person, Place
from core.domain.text.digits import as_digit

Payload = dict[str, Any]
FROM_PEOPLE = (None, "file_share", "thread_broadcast", "me_message")  # other subtypes are joins, deletions and the like
SLACKBOT = "USLACKBOT"  # posts reminders, and has no bot_id
IS_UP = {"+1": True, "thumbsup": True, "-1": False, "thumbsdown": False}


class Messages:
    """An error escapes from a listener, so that Slack gets no acknowledgement and sends the event again."""

    def __init__(self, app: Application, service: ChatService, directory: Directory, bot_id: str) -> None:
        self._app, self._service, self._directory, self._bot_id = app, service, directory, bot_id
        self._mention = re.compile(rf"<@{bot_id}(\|[^>]*)?>")
        self.pieces = Pieces()

    def message(self, event: Payload) -> None:
        """Store a message. An edit is read only if it adds the mention that its writer forgot."""
        event = _as_edited(event) if event.get("subtype") == "message_changed" else event
        if event.get("bot_id") or event.get("subtype") not in FROM_PEOPLE or event.get("user", SLACKBOT) == SLACKBOT:
            return
        channel, ts, edited = event["channel"], event["ts"], event.get("edited")
        if places.is_shared(channel) and not self._mention.search(event.get("text") or ""):
            return
        if edited and float(edited.get("ts", ts)) - float(ts) > MAX_EDIT_SECONDS:
            return
        pieces = [event] if edited or places.is_shared(channel) else self.pieces.whole(event)
        place = places.place_of(self._directory, channel, event["user"], thread=event.get("thread_ts") or "")
        place = replace(place, thread=place.thread or ts) if place.shared else place
        person = self._directory.person(event["user"])
        acts = [] if edited and not place.shared else self._acts(pieces, place, person)
        # A mention comes as `app_mention`, as `message` and again with each edit, always with one channel and time.
        first = f"{channel}:{pieces[0]['ts']}"
        outcomes = [self._service.handle(Event(place, person, act, f"{first}:{i}")) for i, act in enumerate(acts)]
        if edited and not any(outcomes):
            self._service.handle(Event(place, person, Revised(Moment(float(ts)))))

    def _acts(self, pieces: list[Payload], place: Place, person: Person) -> list[Act]:
        words = self._words(pieces, place, person)
        has_words = bool(words.text or words.forwarded)
        if not place.shared or asks_for_import(words.text):
            described = (self._directory.file(each) for piece in pieces for each in files_in(piece))
            if files := [_as_file(each) for each in described if not is_media(each.get("mimetype"))]:
                caption = words if has_words else None
                return [Attached(file, words.text, caption, index > 0) for index, file in enumerate(files)]
        if not has_words and (words.unread or not place.shared):
            return [Unreadable()]
        return [Overlong(len(words.text)) if len(pieces) > 1 and len(words.text) > MAX_TEXT else words]

    def _words(self, pieces: list[Payload], place: Place, person: Person) -> Said | Mentioned:
        moment, thread = Moment(float(pieces[0]["ts"])), place.written_in
        is_addressed = place.shared or self._calls_by_name(pieces[0].get("text") or "", place, person)
        read = Reading(self._directory, self._bot_id if is_addressed else "").message(pieces)
        text, formatting = read.typed.text, read.typed.formatting
        if place.shared:
            return Mentioned(text, formatting, moment, read.forwarded, read.unread)
        said = Said(text, moment, formatting=formatting, forwarded=read.forwarded, unread=read.unread)
        if not thread:
            return said
        latest = places.latest_in_thread(place.conversation_id, thread)
        answered = latest if self._app.outbox("slack").posted(latest) else f"{place.conversation_id} {thread}"
        return replace(said, replying_to=answered, thread_began=Moment(float(thread)))

    def _calls_by_name(self, markup: str, place: Place, person: Person) -> bool:
        """Say whether a direct message begins by calling the bot. In a reply that is being taught, its name is text."""
        if not (mention := self._mention.match(markup)):
            return False
        return as_digit(markup[mention.end() :]) is not None or not self._app.events.open_offer_id(place, person)

    def reaction(self, event: Payload) -> None:
        item, up = event["item"], IS_UP.get(event["reaction"].partition("::")[0])  # after that stands a skin tone
        if up is not None and (posted := self._app.outbox("slack").posted(f"{item.get('channel')} {item.get('ts')}")):
            place = places.place_of(self._directory, item["channel"], event["user"], thread=posted.thread)
            reacted = Reacted(posted.turn, up, withdrawn=event["type"] == "reaction_removed")
            event_id = f"{item['channel']}:{event['user']}:{event['event_ts']}"
            self._service.handle(Event(place, self._directory.person(event["user"]), reacted, event_id))


def _as_edited(event: Payload) -> Payload:
    """Return the message that an edit brings, or nothing if its text is the same, as when a link gets its preview."""
    now, before = event.get("message") or {}, event.get("previous_message") or {}
    is_edited = now.get("edited") and now.get("text") != before.get("text")
    return now | {"channel": event["channel"]} if is_edited else {}


def _as_file(described: Payload) -> File:
    address = described.get("url_private_download") or described.get("url_private") or ""
    return File(address, described.get("name") or "file", described.get("size") or 0)
