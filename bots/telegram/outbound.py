"""Sends the rules' messages to Telegram: as plain text, and never shortened."""

import re
from functools import partial
from typing import Any

import telegram
from telegram import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, MessageEntity, ReplyParameters
from telegram.constants import ChatAction, MessageLimit
from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter, TelegramError

from bots import wording
from bots.delivery import file_jobs
from bots.delivery.pacing import Pacer, Rate
from bots.delivery.sender import Later, Sent, Undeliverable
from bots.telegram import files, rooms
from bots.telegram.api import Api, seconds_to_wait
from bots.telegram.inbound import moment_of, ref_of
from core.chat.effects import Button, Message
from core.store.outbox import OutboxEntry
from core.store.store import Store

OVERALL, PRIVATE, GROUP = Rate(25, burst=5), Rate(1, burst=30), Rate(10 / 60, burst=10)


def parts_of(message: Message) -> list[str]:
    """As few Telegram messages as hold it, divided between candidates where that is possible."""
    parts: list[str] = []
    for paragraph in wording.paragraphs(message):
        if parts and len(wording.cut(joined := f"{parts[-1]}\n{paragraph}", MessageLimit.MAX_TEXT_LENGTH)) == 1:
            parts[-1] = joined
        else:
            parts += wording.cut(paragraph, MessageLimit.MAX_TEXT_LENGTH)
    return [part for part in parts if part.strip()]


class Outbound:
    def __init__(self, api: Api, store: Store, pacer: Pacer) -> None:
        self._api, self._store, self._pacer = api, store, pacer
        self._progress: dict[str, int] = {}  # parcel -> parts already sent, while it waits to go on

    def send(self, parcel: OutboxEntry) -> Sent | None:
        message = parcel.message
        chat_id = rooms.chat_of(self._store, message.place.room)
        try:
            if message.typing:
                self._typing(message, chat_id)
            elif message.fetch:
                file_jobs.fetch(self._store, parcel, partial(files.download, self._api))
            elif message.export:
                file_jobs.export(self._store, parcel, partial(files.upload, self._api))
            elif message.audience == "secret" and message.place.shared:
                self._confide(message, chat_id)
            else:
                return self._send_parts(parcel, chat_id)
        except ChatMigrated as moved:
            rooms.migrate(self._store, chat_id, moved.new_chat_id)
            raise Later(0.01) from None
        except RetryAfter as flood:
            raise Later(seconds_to_wait(flood)) from None
        except (BadRequest, Forbidden) as refusal:
            self._progress.pop(parcel.id, None)
            raise Undeliverable(f"Telegram answered {type(refusal).__name__}") from None
        except TelegramError:
            raise Later from None
        return None

    def _typing(self, message: Message, chat_id: int) -> None:
        try:
            thread = int(message.place.thread or 0) or None
            self._api.call(self._api.bot.send_chat_action, chat_id, ChatAction.TYPING, thread, read_timeout=2)
        except TelegramError as error:
            raise Undeliverable(f"no typing sign ({type(error).__name__})") from None

    def _confide(self, message: Message, chat_id: int) -> None:
        """A group has no private messages, so this goes to the person's own chat."""
        try:
            self._post(int(message.person.account), message.note)
        except (BadRequest, Forbidden):
            self._post(chat_id, files.START_ME, **_addressing(message, chat_id))

    def _send_parts(self, parcel: OutboxEntry, chat_id: int) -> Sent | None:
        message, sent = parcel.message, None
        parts = parts_of(message)[: 1 if message.echo else None]
        for index in range(self._progress.get(parcel.id, 0), len(parts)):
            keyboard = _keyboard(message.buttons) if index == len(parts) - 1 else None
            if index or not (message.replaces and self._edit(message, parts[0], keyboard, chat_id)):
                sent = self._post(chat_id, parts[index], reply_markup=keyboard, **_addressing(message, chat_id))
            self._progress[parcel.id] = index + 1
        self._progress.pop(parcel.id, None)
        return Sent(ref_of(sent), moment_of(sent)) if sent else None

    def _edit(self, message: Message, text: str, keyboard: InlineKeyboardMarkup | None, chat_id: int) -> bool:
        """False if the text must be sent afresh, because its message is gone."""
        old_chat, message_id = map(int, message.replaces.split(":"))
        if old_chat != chat_id:
            return message.echo
        try:
            edit = self._api.bot.edit_message_text
            self._api.call(edit, text, chat_id, message_id, reply_markup=keyboard, **_inert(text, chat_id))
        except BadRequest as refusal:
            return message.echo or "not modified" in refusal.message
        return True

    def _post(self, chat_id: int, text: str, **options: Any) -> telegram.Message:
        self._pacer.take({"": OVERALL, str(chat_id): GROUP if chat_id < 0 else PRIVATE})
        return self._api.call(self._api.bot.send_message, chat_id, text, **_inert(text, chat_id), **options)


def _inert(text: str, chat_id: int) -> dict[str, Any]:
    """Telegram finds @names in plain text by itself, and notifies them. Marked as code, they are only text."""
    found = re.finditer(r"@\w+", text) if chat_id < 0 else ()
    names = [MessageEntity(MessageEntity.CODE, name.start(), len(name[0])) for name in found][:100]
    entities = MessageEntity.adjust_message_entities_to_utf_16(text, names)
    return {"entities": entities or None, "link_preview_options": LinkPreviewOptions(is_disabled=True)}


def _addressing(message: Message, chat_id: int) -> dict[str, Any]:
    place = message.place
    asked_in, _, message_id = place.via.partition(":")
    reply = ReplyParameters(int(message_id), allow_sending_without_reply=True) if asked_in == str(chat_id) else None
    return {"message_thread_id": int(place.thread or 0) or None, "reply_parameters": reply}


def _keyboard(buttons: tuple[Button, ...]) -> InlineKeyboardMarkup | None:
    """Digits in rows of five, then the rest."""
    keys = [InlineKeyboardButton(button.label, callback_data=button.action) for button in buttons]
    digits, others = [key for key in keys if key.text.isdigit()], [key for key in keys if not key.text.isdigit()]
    return InlineKeyboardMarkup([row for row in (digits[:5], digits[5:], others) if row]) if keys else None
