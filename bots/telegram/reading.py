"""Reads what a person's message says, whether it is meant for the bot, and which part of it cannot be read."""

import re
from collections.abc import Sequence
from dataclasses import replace

import telegram
from telegram import Message
from telegram.constants import ChatType, MessageEntityType
from telegram.ext import filters

from bots.telegram import entities
from bots.text import without_address
from core.chat.commands.table import COMMANDS
from core.chat.events import Act, Attached, Overlong, Said, Unreadable
from core.chat.importing.files import asks_for_import, is_media
from core.domain.lessons import MAX_TEXT
from core.domain.outgoing import Unread
from core.domain.places import File, Moment, Person
from core.domain.text.formatted_text import FormattedText
from core.messages.paragraphs import joined

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?!\S)")
_NOT_KEPT = ("spoiler", "text_mention", "date_time")  # entities that say more than their text does


def ref_of(message: telegram.MaybeInaccessibleMessage | telegram.MessageReactionUpdated) -> str:
    return f"{message.chat.id}:{message.message_id}"


def moment_of(message: Message) -> Moment:
    return Moment(message.date.timestamp(), message.message_id)


def is_service_message(message: Message) -> bool:
    return bool((filters.StatusUpdate.ALL | filters.BOOST_ADDED).check_update(telegram.Update(0, message)))


def acts_in(messages: Sequence[Message], bot: telegram.User) -> list[Act]:
    """Return what a person asks of the bot with the messages of one burst. That is nothing if they talk to others."""
    if not (said := _said(messages, bot)):
        return []
    documents = (each.document for each in messages if each.document and not each.animation)
    files = [File(x.file_id, x.file_name or "file", x.file_size or 0) for x in documents if not is_media(x.mime_type)]
    has_words = bool(said.text or said.forwarded)
    caption, is_private = said.text, messages[0].chat.type == ChatType.PRIVATE
    if files and (asks_for_import(caption) or (is_private and not _COMMAND.match(caption))):
        return [Attached(file, caption, said if has_words else None, index > 0) for index, file in enumerate(files)]
    if not has_words or (said.text == "/ask" and said.unread == "attachment" and not said.quoted):
        return [Unreadable()]
    length = len((said.forwarded or said).text)
    return [Overlong(length) if len(messages) > 1 and length > MAX_TEXT else said]


def _said(messages: Sequence[Message], bot: telegram.User) -> Said | None:
    """Return the messages' words, which may be none, or None if they are not meant for the bot."""
    first = messages[0]
    # In a topic, a message that answers no other has the topic's opening as the one that it replies to.
    replied = first.reply_to_message
    replied = None if replied and is_service_message(replied) else replied
    to_bot = replied if replied and replied.from_user and replied.from_user.id == bot.id else None
    typed = _words([each for each in messages if not each.forward_origin])
    forwarded = _words([each for each in messages if each.forward_origin])
    is_private = first.chat.type == ChatType.PRIVATE
    if (addressed := _addressed(typed, bot, is_private or to_bot is not None)) is None and not is_private:
        return None
    addressed = addressed or typed  # in private, even another bot's command gets an answer
    said = Said(addressed.text, moment_of(first), ref_of(to_bot) if to_bot else "", formatting=addressed.formatting)
    if forwarded.text:
        comment, unread = addressed.sub(r"^/ask\b\s*", ""), _unread(messages)
        return replace(said, text=comment.text, formatting=comment.formatting, forwarded=forwarded, unread=unread)
    said = replace(said, mentioned=_mentioned(first) if _COMMAND.match(said.text) else (), unread=_unread(messages))
    return _with_quote(said, first, None if to_bot else replied)


def _with_quote(said: Said, message: Message, replied: Message | None) -> Said:
    """Add the person's message that this one answers, or the part of any message that it quotes."""
    source = message.quote or replied
    quoted = entities.read(source) if source else FormattedText()
    stands_for_text = bool(re.match(r"/ask$|/teach\b", said.text))
    if quoted.text:
        is_read_whole = stands_for_text and isinstance(source, Message)
        return replace(said, quoted=quoted, unread=_unread([replied]) if is_read_whole and replied else said.unread)
    if not (source or message.external_reply or message.reply_to_story):
        return said
    return Said("", said.moment) if stands_for_text else replace(said, unread=said.unread or "quote")


def _words(messages: Sequence[Message]) -> FormattedText:
    return joined([words for words in map(entities.read, messages) if words.text])


def _addressed(typed: FormattedText, bot: telegram.User, is_for_bot: bool) -> FormattedText | None:
    """Return a text without the bot's name, or None if it is for someone else. The name alone stands for /ask."""
    name = (bot.username or "").lower()
    if command := _COMMAND.match(typed.text):
        if command[2] and command[2].lower() != name:
            return None
        is_for_bot = is_for_bot or bool(command[2]) or command[1].lower() in COMMANDS
        return typed.replaced(command.end(1), command.end(), "") if is_for_bot else None
    if is_for_bot:
        return typed
    code = [span for span in typed.formatting if span.kind in ("code", "code_block")]
    for mention in re.finditer(rf"(?<![\w/])@{name}\b", typed.text, re.IGNORECASE):
        if not any(span.start <= mention.start() < span.end for span in code):
            rest = without_address(typed, *mention.span())
            return rest if rest.text else FormattedText("/ask")
    return None


def _unread(messages: Sequence[Message]) -> Unread | None:
    """Return what the messages hold besides words. Every kind of media leaves a message's `text` empty."""
    if any(each.text is None or each.reply_markup for each in messages):
        return "attachment"
    return "markup" if any(entity.type in _NOT_KEPT for each in messages for entity in each.entities) else None


def _mentioned(message: Message) -> tuple[Person, ...]:
    """Return those who are named by id or picked from the member list. A bot cannot look up an @username."""
    picked = message.parse_entities([MessageEntityType.TEXT_MENTION])
    people = [Person(f"telegram:{entity.user.id}", name) for entity, name in picked.items() if entity.user]
    return (*people, *(Person(f"telegram:{id_}", id_) for id_ in re.findall(r"(?<!\S)[0-9]+\b", message.text or "")))
