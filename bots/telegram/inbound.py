"""Turns Telegram's updates into events."""

from collections.abc import Sequence
from dataclasses import replace

import telegram
from telegram.constants import ChatMemberStatus, ChatType
from telegram.error import TelegramError

from bots.lookups import Lookups
from bots.telegram import reading, rooms
from bots.telegram.api import NO_PREVIEW, Api
from bots.telegram.reading import moment_of, ref_of
from bots.text import MAX_EDIT_SECONDS
from core.app.application import Application
from core.chat.events import Event, Happening, Reacted, Removed, Revised, Said, Tapped
from core.chat.feedback import THUMBS
from core.domain import actions
from core.domain.places import Capabilities, Moment, Person, Place
from core.domain.sentences import sentence
from core.messages.catalogue import render

CAPABILITIES = Capabilities(shows_typing=True)
UPDATE_KINDS = ["message", "edited_message", "callback_query", "message_reaction", "my_chat_member"]


def is_allowed(account: str, allowed_users: tuple[str, ...]) -> bool:
    return "*" in allowed_users or account in allowed_users


class Inbound:
    def __init__(self, api: Api, app: Application, allowed_users: tuple[str, ...]) -> None:
        self._api, self._app, self._allowed = api, app, allowed_users
        self._admins: Lookups[frozenset[int]] = Lookups()

    def events(self, burst: Sequence[telegram.Update]) -> list[Event]:
        """Return the events in some updates that belong together. What is not for the bot is stored nowhere."""
        update = burst[0]
        chat, user, reaction = update.effective_chat, update.effective_user, update.message_reaction
        if not (chat and user) or chat.type == ChatType.CHANNEL:
            return []
        # A message is known by its own id, so that an edit does not bring it a second time.
        message = update.message or update.edited_message
        event_id = f"{self._api.bot.id}:{ref_of(message) if message else update.update_id}"
        posted = self._app.outbox("telegram").posted(ref_of(reaction)) if reaction else None
        happenings = _thumbs(reaction, posted.turn) if reaction and posted else self._happenings(burst)
        if user.is_bot:  # a moderation bot, or the stand-in for an anonymous admin, can remove this one
            happenings = [each for each in happenings if isinstance(each, Removed)]
        if not happenings:
            return []
        place = self._place(chat, update.effective_message, answering=message is not None)
        place = replace(place, thread=posted.thread) if posted else place
        allowed = is_allowed(str(user.id), self._allowed)
        is_admin = place.shared and happenings != [Removed()] and user.id in self._admins_of(chat)
        person = Person(f"telegram:{user.id}", user.full_name, allowed, is_admin, language=user.language_code or "")
        ids = ("" if isinstance(what, Revised) else f"{event_id}:{index}" for index, what in enumerate(happenings))
        return [
            Event(place, person, what, id_, adapter_shows_refusal=isinstance(what, Tapped))
            for what, id_ in zip(happenings, ids, strict=True)
        ]

    def _happenings(self, burst: Sequence[telegram.Update]) -> Sequence[Happening]:
        update = burst[0]
        if tap := update.callback_query:
            return [Tapped(actions.from_text(tap.data or ""), ref_of(tap.message))] if tap.message else []
        if change := update.my_chat_member:
            return self._membership(change)
        if edited := update.edited_message:
            return self._edit(edited)
        messages = [each.message for each in burst if each.message]
        if not messages or messages[0].is_automatic_forward or reading.is_service_message(messages[0]):
            return []
        acts = reading.acts_in(messages, self._api.bot.bot)
        if acts and messages[0].sender_chat:
            notice = render(sentence("telegram.anonymous"))
            self._api.attempt(messages[0].reply_text, notice, link_preview_options=NO_PREVIEW)
            return []
        return acts

    def _edit(self, message: telegram.Message) -> list[Happening]:
        """An edit changes no lesson. In a group it may add the mention or command that its writer forgot."""
        age = ((message.edit_date or message.date) - message.date).total_seconds()
        if message.sender_chat or not (message.text or message.caption) or age > MAX_EDIT_SECONDS:
            return []
        if not (acts := reading.acts_in([message], self._api.bot.bot)):
            return []
        # If the bot has read the message before, its acts are dropped as a repeat, by their ids.
        was_for_bot = message.chat.type == ChatType.PRIVATE or any(isinstance(x, Said) and x.replying_to for x in acts)
        return [*([] if was_for_bot else acts), Revised(moment_of(message))]

    def _membership(self, change: telegram.ChatMemberUpdated) -> list[Happening]:
        """Return the bot's leaving or joining of a group. It may have missed its removal, so it joins as a newcomer."""
        was_in, is_in = _is_in(change.old_chat_member), _is_in(change.new_chat_member)
        if change.chat.type == ChatType.PRIVATE or (was_in and is_in) or rooms.has_moved(self._app, change.chat.id):
            return []
        if not is_in:
            rooms.end_upgrade(self._app, change.chat.id)
            return [Removed()]
        if rooms.is_being_upgraded(self._app, change.chat.id):
            return []
        return [Removed(), Said("/start", Moment(change.date.timestamp()))]

    def _place(self, chat: telegram.Chat, message: telegram.Message | None, *, answering: bool) -> Place:
        room = rooms.room_of(self._app, chat.id)
        place = Place("telegram", room, rooms.thread_of(message) if message else "", capabilities=CAPABILITIES)
        if chat.type == ChatType.PRIVATE:
            return place
        return replace(
            place,
            team=f"telegram:{room}",
            shared=True,
            is_restricted=bool(chat.is_direct_messages),
            gated=True,
            title=chat.title or "",
            reply_handle=ref_of(message) if message and answering else "",
        )

    def _admins_of(self, chat: telegram.Chat) -> frozenset[int]:
        """Return the ids of a group's admins. Asking about one member instead works only for a bot that is an admin."""

        def fetch() -> frozenset[int] | None:
            try:
                admins = self._api.call(self._api.bot.get_chat_administrators, chat.id, read_timeout=2)
            except TelegramError:
                return None
            return frozenset(each.user.id for each in admins)

        return self._admins.get(str(chat.id), fetch) or frozenset()


def _is_in(member: telegram.ChatMember) -> bool:
    if isinstance(member, telegram.ChatMemberRestricted):
        return member.is_member
    return member.status not in (ChatMemberStatus.LEFT, ChatMemberStatus.BANNED)


def _thumbs(reaction: telegram.MessageReactionUpdated, turn: str) -> Sequence[Happening]:
    """Return the thumbs that were taken off, and then those that were put on."""
    old, new = (
        {each.emoji for each in reactions if isinstance(each, telegram.ReactionTypeEmoji)}
        for reactions in (reaction.old_reaction, reaction.new_reaction)
    )
    changes = ((old - new, True), (new - old, False))
    return [Reacted(turn, up, withdrawn) for emojis, withdrawn in changes for up in THUMBS if THUMBS[up] in emojis]
