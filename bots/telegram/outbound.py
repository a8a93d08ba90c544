"""Sends the rules' messages to Telegram: with entities instead of markup, and split where they are too long."""

from typing import Any

import telegram
from telegram import InlineKeyboardButton, InlineKeyboardMarkup, ReplyParameters
from telegram.constants import ChatAction, MessageLimit
from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter, TelegramError

from bots.adapter import Later, Sent, Undeliverable
from bots.delivery.pacing import Pacer, Rate
from bots.links import as_plain_text
from bots.telegram import entities, files, rooms
from bots.telegram.api import NO_PREVIEW, Api, seconds_to_wait
from bots.telegram.reading import moment_of, ref_of
from bots.text import cut, cut_formatted
from core.app.application import Application
from core.domain import actions
from core.domain.outgoing import OutboxEntry, Outgoing, Typing
from core.domain.places import File
from core.domain.sentences import sentence
from core.domain.text.formatted_text import FormattedText
from core.messages.catalogue import render, render_for
from core.messages.paragraphs import formatted_paragraphs, joined

OVERALL, PRIVATE, GROUP = Rate(25, burst=5), Rate(1, burst=30), Rate(10 / 60, burst=10)
ROW_KEYS, ROW_WIDTH = 5, 36  # how many buttons, and how many characters, fit side by side on a phone


def parts_of(message: Outgoing) -> list[FormattedText]:
    """Return the texts of as few Telegram messages as hold this one, divided between candidates if possible."""
    parts: list[FormattedText] = []
    for paragraph in map(entities.with_allowed_links, formatted_paragraphs(message)):
        if parts and _fits(both := joined([parts[-1], paragraph])):
            parts[-1] = both
        else:
            parts += [
                each for piece in cut_formatted(paragraph, MessageLimit.MAX_TEXT_LENGTH) for each in _halved(piece)
            ]
    return [part for part in parts if part.text.strip()]


def _fits(part: FormattedText) -> bool:
    is_short = len(cut(part.text, MessageLimit.MAX_TEXT_LENGTH)) == 1
    return is_short and len(entities.write(part, is_group=True)) <= entities.MAX_ENTITIES


def _halved(part: FormattedText) -> list[FormattedText]:
    """Divide a text, at a space if possible, until no piece has more entities than one message holds."""
    if _fits(part):
        return [part]
    middle = len(part.text) // 2
    edge = max(part.text.rfind(space, 0, middle) for space in " \n") + 1 or middle
    return [*_halved(part[:edge]), *_halved(part[edge:])]


class TelegramAdapter:
    def __init__(self, api: Api, app: Application, pacer: Pacer) -> None:
        self._api, self._app, self._pacer = api, app, pacer
        self._unsent: dict[str, list[FormattedText]] = {}  # entry -> its other parts, once the first is sent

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
            self._unsent.pop(entry.id, None)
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
            thread = rooms.topic_options(message.place.thread).get("message_thread_id")
            self._api.call(self._api.bot.send_chat_action, chat_id, ChatAction.TYPING, thread, read_timeout=2)
        except TelegramError as error:
            raise Undeliverable(f"no typing sign ({type(error).__name__})") from None

    def _send_in_private(self, message: Outgoing, chat_id: int) -> None:
        """Send a message to the person's own chat, since a group has no private messages."""
        try:
            for part in parts_of(message):
                self._post(int(message.person.account), part)
        except (BadRequest, Forbidden):
            self._post(chat_id, FormattedText(render(sentence("telegram.start_me"))), **_addressing(message, chat_id))

    def _send_parts(self, entry: OutboxEntry, chat_id: int) -> Sent | None:
        message, sent = entry.message, None
        parts = self._unsent.get(entry.id) or parts_of(message)[: 1 if message.is_cosmetic else None]
        while parts:
            keyboard = keyboard_of(message) if len(parts) == 1 else None
            may_edit = message.replaces and entry.id not in self._unsent
            try:
                if not (may_edit and self._edit(message, parts[0], keyboard, chat_id)):
                    sent = self._post(chat_id, parts[0], reply_markup=keyboard, **_addressing(message, chat_id))
            except BadRequest:
                if not parts[0].formatting:
                    raise
                parts[:1] = cut_formatted(as_plain_text(parts[0]), MessageLimit.MAX_TEXT_LENGTH)
            else:
                parts = self._unsent[entry.id] = parts[1:]
        self._unsent.pop(entry.id, None)
        return Sent(ref_of(sent), moment_of(sent)) if sent else None

    def _edit(
        self, message: Outgoing, part: FormattedText, keyboard: InlineKeyboardMarkup | None, chat_id: int
    ) -> bool:
        """Edit the message that this one replaces. Return False if that is gone, so the text must be sent afresh."""
        old_chat, message_id = map(int, message.replaces.split(":"))
        if old_chat != chat_id:
            return message.is_cosmetic
        try:
            edit = self._api.bot.edit_message_text
            self._api.call(edit, part.text, chat_id, message_id, reply_markup=keyboard, **_text_options(part, chat_id))
        except BadRequest as refusal:
            return message.is_cosmetic or "not modified" in refusal.message
        return True

    def _post(self, chat_id: int, part: FormattedText, **options: Any) -> telegram.Message:
        self._pacer.take({"": OVERALL, str(chat_id): GROUP if chat_id < 0 else PRIVATE})
        return self._api.call(self._api.bot.send_message, chat_id, part.text, **_text_options(part, chat_id), **options)


def _text_options(part: FormattedText, chat_id: int) -> dict[str, Any]:
    """Return the options that format a text, and keep it from notifying anyone or showing a preview."""
    return {
        "entities": entities.write(part, is_group=chat_id < 0) or None,
        "link_preview_options": NO_PREVIEW,
    }


def _addressing(message: Outgoing, chat_id: int) -> dict[str, Any]:
    """Return the options that put a message into its topic, as a reply to what it answers."""
    place = message.place
    asked_in, _, message_id = place.reply_handle.partition(":")
    reply = ReplyParameters(int(message_id), allow_sending_without_reply=True) if asked_in == str(chat_id) else None
    return {**rooms.topic_options(place.thread), "reply_parameters": reply}


def keyboard_of(message: Outgoing) -> InlineKeyboardMarkup | None:
    """Lay out the buttons: the candidates' numbers, and below them the rest."""
    digits, others = list[InlineKeyboardButton](), list[InlineKeyboardButton]()
    for button in message.buttons:
        label = render_for(button.label, message.place, message.person)
        key = InlineKeyboardButton(label, callback_data=actions.to_text(button.action))
        (digits if isinstance(button.action, actions.Pick) and button.action.number else others).append(key)
    return InlineKeyboardMarkup([*_rows(digits), *_rows(others)]) if message.buttons else None


def _rows(keys: list[InlineKeyboardButton]) -> list[list[InlineKeyboardButton]]:
    """Fill rows so that no label is cut off. The buttons of a row are all equally wide."""
    rows: list[list[InlineKeyboardButton]] = []
    for key in keys:
        row = [*rows[-1], key] if rows else []
        if row and len(row) <= ROW_KEYS and len(row) * max(len(each.text) + 2 for each in row) <= ROW_WIDTH:
            rows[-1] = row
        else:
            rows.append([key])
    return rows
