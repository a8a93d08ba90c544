"""Sends the rules' messages to Telegram: as plain text, and never shortened."""

import re
from typing import Any

import telegram
from telegram import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, MessageEntity, ReplyParameters
from telegram.constants import ChatAction, MessageLimit
from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter, TelegramError

from bots.adapter import Later, Sent, Undeliverable
from bots.delivery.pacing import Pacer, Rate
from bots.telegram import files, rooms
from bots.telegram.api import Api, seconds_to_wait
from bots.telegram.inbound import moment_of, ref_of
from bots.text import cut
from core.app.application import Application
from core.domain import actions
from core.domain.outgoing import Button, OutboxEntry, Outgoing, Typing
from core.domain.places import File
from core.domain.sentences import sentence
from core.messages.catalogue import render
from core.messages.paragraphs import paragraphs

OVERALL, PRIVATE, GROUP = Rate(25, burst=5), Rate(1, burst=30), Rate(10 / 60, burst=10)


def parts_of(message: Outgoing) -> list[str]:
    """Return the texts of as few Telegram messages as hold this one, divided between candidates if possible."""
    parts: list[str] = []
    for paragraph in paragraphs(message):
        if parts and len(cut(joined := f"{parts[-1]}\n{paragraph}", MessageLimit.MAX_TEXT_LENGTH)) == 1:
            parts[-1] = joined
        else:
            parts += cut(paragraph, MessageLimit.MAX_TEXT_LENGTH)
    return [part for part in parts if part.strip()]


class TelegramAdapter:
    def __init__(self, api: Api, app: Application, pacer: Pacer) -> None:
        self._api, self._app, self._pacer = api, app, pacer
        self._progress: dict[str, int] = {}  # entry -> parts already sent, while it waits to go on

    def send(self, entry: OutboxEntry) -> Sent | None:
        message = entry.message
        chat_id = rooms.chat_of(self._app, message.place.room)
        try:
            if isinstance(message.content, Typing):
                self._typing(message, chat_id)
            elif message.audience == "secret" and message.place.shared:
                self._send_in_private(message, chat_id)
            else:
                return self._send_parts(entry, chat_id)
        except ChatMigrated as moved:
            rooms.migrate(self._app, chat_id, moved.new_chat_id)
            raise Later(0.01) from None
        except RetryAfter as flood:
            raise Later(seconds_to_wait(flood)) from None
        except (BadRequest, Forbidden) as refusal:
            self._progress.pop(entry.id, None)
            raise Undeliverable(f"Telegram answered {type(refusal).__name__}") from None
        except TelegramError:
            raise Later from None
        return None

    def download(self, file: File) -> bytes:
        return files.download(self._api, file)

    def upload(self, caption: Outgoing, name: str, data: bytes) -> None:
        files.upload(self._api, caption, name, data)

    def _typing(self, message: Outgoing, chat_id: int) -> None:
        try:
            thread = int(message.place.thread or 0) or None
            self._api.call(self._api.bot.send_chat_action, chat_id, ChatAction.TYPING, thread, read_timeout=2)
        except TelegramError as error:
            raise Undeliverable(f"no typing sign ({type(error).__name__})") from None

    def _send_in_private(self, message: Outgoing, chat_id: int) -> None:
        """Send a message to the person's own chat, since a group has no private messages."""
        try:
            self._post(int(message.person.account), "\n".join(paragraphs(message)))
        except (BadRequest, Forbidden):
            self._post(chat_id, render(sentence("telegram.start_me")), **_addressing(message, chat_id))

    def _send_parts(self, entry: OutboxEntry, chat_id: int) -> Sent | None:
        message, sent = entry.message, None
        parts = parts_of(message)[: 1 if message.is_cosmetic else None]
        for index in range(self._progress.get(entry.id, 0), len(parts)):
            keyboard = _keyboard(message.buttons) if index == len(parts) - 1 else None
            if index or not (message.replaces and self._edit(message, parts[0], keyboard, chat_id)):
                sent = self._post(chat_id, parts[index], reply_markup=keyboard, **_addressing(message, chat_id))
            self._progress[entry.id] = index + 1
        self._progress.pop(entry.id, None)
        return Sent(ref_of(sent), moment_of(sent)) if sent else None

    def _edit(self, message: Outgoing, text: str, keyboard: InlineKeyboardMarkup | None, chat_id: int) -> bool:
        """Edit the message that this one replaces. Return False if that is gone, so the text must be sent afresh."""
        old_chat, message_id = map(int, message.replaces.split(":"))
        if old_chat != chat_id:
            return message.is_cosmetic
        try:
            edit = self._api.bot.edit_message_text
            self._api.call(edit, text, chat_id, message_id, reply_markup=keyboard, **_plain_text_options(text, chat_id))
        except BadRequest as refusal:
            return message.is_cosmetic or "not modified" in refusal.message
        return True

    def _post(self, chat_id: int, text: str, **options: Any) -> telegram.Message:
        self._pacer.take({"": OVERALL, str(chat_id): GROUP if chat_id < 0 else PRIVATE})
        return self._api.call(
            self._api.bot.send_message, chat_id, text, **_plain_text_options(text, chat_id), **options
        )


def _plain_text_options(text: str, chat_id: int) -> dict[str, Any]:
    """Return the options that keep a text from notifying anyone. Telegram finds @names unless they are code."""
    found = re.finditer(r"@\w+", text) if chat_id < 0 else ()
    names = [MessageEntity(MessageEntity.CODE, name.start(), len(name[0])) for name in found][:100]
    entities = MessageEntity.adjust_message_entities_to_utf_16(text, names)
    return {"entities": entities or None, "link_preview_options": LinkPreviewOptions(is_disabled=True)}


def _addressing(message: Outgoing, chat_id: int) -> dict[str, Any]:
    """Return the options that put a message into its topic, as a reply to what it answers."""
    place = message.place
    asked_in, _, message_id = place.reply_handle.partition(":")
    reply = ReplyParameters(int(message_id), allow_sending_without_reply=True) if asked_in == str(chat_id) else None
    return {"message_thread_id": int(place.thread or 0) or None, "reply_parameters": reply}


def _keyboard(buttons: tuple[Button, ...]) -> InlineKeyboardMarkup | None:
    """Lay out the buttons: the candidates' numbers in rows of five, and then the rest."""
    digits, others = list[InlineKeyboardButton](), list[InlineKeyboardButton]()
    for button in buttons:
        key = InlineKeyboardButton(render(button.label), callback_data=actions.to_text(button.action))
        (digits if isinstance(button.action, actions.Pick) and button.action.number else others).append(key)
    return InlineKeyboardMarkup([row for row in (digits[:5], digits[5:], others) if row]) if buttons else None
