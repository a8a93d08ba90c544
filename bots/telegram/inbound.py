"""Turns Telegram's updates into events."""

import re
from collections.abc import Sequence
from dataclasses import replace

import telegram
from telegram.constants import ChatMemberStatus, ChatType, MessageEntityType
from telegram.error import TelegramError
from telegram.ext import filters

from bots.lookups import Lookups
from bots.telegram import entities, rooms
from bots.telegram.api import Api
from core.app.application import Application
from core.chat.commands.table import COMMANDS
from core.chat.events import Attached, Event, Happening, Reacted, Removed, Said, Tapped, Unreadable
from core.chat.feedback import THUMBS
from core.chat.importing.files import asks_for_import, is_media
from core.domain import actions
from core.domain.places import Capabilities, File, Moment, Person, Place
from core.domain.sentences import sentence
from core.messages.catalogue import render

CAPABILITIES = Capabilities(shows_typing=True)
UPDATE_KINDS = ["message", "callback_query", "message_reaction", "my_chat_member"]  # edits must never teach
ADMINS = (ChatMemberStatus.OWNER, ChatMemberStatus.ADMINISTRATOR)
GONE = (ChatMemberStatus.LEFT, ChatMemberStatus.BANNED)


def ref_of(message: telegram.MaybeInaccessibleMessage | telegram.MessageReactionUpdated) -> str:
    return f"{message.chat.id}:{message.message_id}"


def moment_of(message: telegram.Message) -> Moment:
    return Moment(message.date.timestamp(), message.message_id)


def is_allowed(account: str, allowed_users: tuple[str, ...]) -> bool:
    return "*" in allowed_users or account in allowed_users


class Inbound:
    def __init__(self, api: Api, app: Application, allowed_users: tuple[str, ...]) -> None:
        self._api, self._app, self._allowed = api, app, allowed_users
        self._admins: Lookups[bool] = Lookups()

    def events(self, update: telegram.Update) -> list[Event]:
        """Return the events in an update. What is not meant for the bot gives none, and is stored nowhere."""
        chat, user, reaction = update.effective_chat, update.effective_user, update.message_reaction
        if not chat or chat.type == ChatType.CHANNEL:
            return []
        posted = self._app.outbox("telegram").posted(ref_of(reaction)) if reaction else None
        happenings = _thumbs(reaction, posted.turn) if reaction and posted else [self._happening(update)]
        if not any(happenings):
            return []
        if update.message and update.message.sender_chat:
            self._api.attempt(update.message.reply_text, render(sentence("telegram.anonymous")))
            return []
        if not user or user.is_bot:
            return []
        place = self._place(chat, update.effective_message, answering=update.message is not None)
        place = replace(place, thread=posted.thread) if posted else place
        allowed = is_allowed(str(user.id), self._allowed)
        is_admin = place.shared and self._is_admin(chat, user)
        person = Person(f"telegram:{user.id}", user.full_name, allowed, is_admin, language=user.language_code or "")
        update_id = f"{self._api.bot.id}:{update.update_id}"
        return [
            Event(place, person, what, f"{update_id}:{index}", adapter_shows_refusal=isinstance(what, Tapped))
            for index, what in enumerate(happenings)
            if what
        ]

    def _happening(self, update: telegram.Update) -> Happening | None:
        if tap := update.callback_query:
            return Tapped(actions.from_text(tap.data or ""), ref_of(tap.message)) if tap.message else None
        if (change := update.my_chat_member) and change.chat.type != ChatType.PRIVATE:
            if change.new_chat_member.status in GONE:
                return Removed()
            return Said("/start", Moment(change.date.timestamp())) if change.old_chat_member.status in GONE else None
        if not (message := update.message):
            return None
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            old, new = message.migrate_from_chat_id, message.migrate_to_chat_id
            rooms.migrate(self._app, old or message.chat.id, new or message.chat.id)
        return None if filters.StatusUpdate.ALL.check_update(update) else self._said(message)

    def _said(self, message: telegram.Message) -> Happening | None:
        bot, replied = self._api.bot, message.reply_to_message
        to_bot = replied if replied and replied.from_user and replied.from_user.id == bot.id else None
        for_us = message.chat.type == ChatType.PRIVATE or to_bot is not None
        if (document := message.document) and not is_media(document.mime_type):
            file = File(document.file_id, document.file_name or "file", document.file_size or 0)
            asked = message.chat.type == ChatType.PRIVATE or (for_us and asks_for_import(message.caption or ""))
            return Attached(file, message.caption or "") if asked else Unreadable() if for_us else None
        if (text := message.text) is None:
            return Unreadable() if for_us else None
        typed = entities.read(message)
        mentioned: tuple[Person, ...] = ()
        if command := re.match(r"/(\w+)(?:@(\w+))?(?!\S)", text):
            if command[2] and command[2].lower() != bot.username.lower():
                return None
            for_us = for_us or bool(command[2]) or command[1].lower() in COMMANDS
            typed, mentioned = typed.replaced(command.end(1), command.end(), ""), _mentioned(message)
        elif not for_us and (called := re.match(rf"@{bot.username}\b[\s,:]*", text, re.IGNORECASE)):
            for_us, typed = True, typed.replaced(0, called.end(), "/ask ")
        if not for_us:
            return None
        quoted = entities.read(replied) if command and replied and replied.text and not to_bot else None
        ref = ref_of(to_bot) if to_bot else ""
        return Said(typed.text, moment_of(message), ref, mentioned, typed.formatting, quoted)

    def _place(self, chat: telegram.Chat, message: telegram.Message | None, *, answering: bool) -> Place:
        room = rooms.room_of(self._app, chat.id)
        thread = str(message.message_thread_id) if message and message.is_topic_message else ""
        place = Place("telegram", room, thread, capabilities=CAPABILITIES)
        if chat.type == ChatType.PRIVATE:
            return place
        handle = ref_of(message) if message and answering else ""
        return replace(
            place, team=f"telegram:{room}", shared=True, gated=True, title=chat.title or "", reply_handle=handle
        )

    def _is_admin(self, chat: telegram.Chat, user: telegram.User) -> bool:
        def fetch() -> bool | None:
            try:
                return self._api.call(self._api.bot.get_chat_member, chat.id, user.id, read_timeout=2).status in ADMINS
            except TelegramError:
                return None

        return bool(self._admins.get(f"{chat.id}:{user.id}", fetch))


def _mentioned(message: telegram.Message) -> tuple[Person, ...]:
    """Return those who are named by id or picked from the member list. A bot cannot look up an @username."""
    picked = message.parse_entities([MessageEntityType.TEXT_MENTION])
    people = [Person(f"telegram:{entity.user.id}", name) for entity, name in picked.items() if entity.user]
    return (*people, *(Person(f"telegram:{id_}", id_) for id_ in re.findall(r"(?<!\S)[0-9]+\b", message.text or "")))


def _thumbs(reaction: telegram.MessageReactionUpdated, turn: str) -> Sequence[Happening | None]:
    """Return the thumbs that were taken off, and then those that were put on."""
    old, new = (
        {each.emoji for each in reactions if isinstance(each, telegram.ReactionTypeEmoji)}
        for reactions in (reaction.old_reaction, reaction.new_reaction)
    )
    changes = ((old - new, True), (new - old, False))
    return [Reacted(turn, up, withdrawn) for emojis, withdrawn in changes for up in THUMBS if THUMBS[up] in emojis]
