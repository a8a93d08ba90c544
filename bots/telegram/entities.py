"""Converts between formatting and Telegram's entities, whose offsets count UTF-16 units."""

import re
from bisect import bisect_left
from dataclasses import replace
from itertools import accumulate

import telegram
from telegram import MessageEntity

from bots.links import is_web_address, with_addresses
from core.domain.text.formatted_text import FormattedText
from core.domain.text.formatting import Span, SpanKind, tidy

MAX_ENTITIES = 100  # Telegram drops any further ones in silence
_TYPES: dict[SpanKind, str] = {  # an entity may hold only those that are listed after it
    "quote": MessageEntity.BLOCKQUOTE,
    "link": MessageEntity.TEXT_LINK,
    "code_block": MessageEntity.PRE,
    "code": MessageEntity.CODE,
    "bold": MessageEntity.BOLD,
    "italic": MessageEntity.ITALIC,
    "underline": MessageEntity.UNDERLINE,
    "strike": MessageEntity.STRIKETHROUGH,
}
_KINDS: dict[str, SpanKind] = {name: kind for kind, name in _TYPES.items()}
_KINDS[MessageEntity.EXPANDABLE_BLOCKQUOTE] = "quote"
# Telegram finds no @name after a letter, as in a mail address, nor in the path of a web address.
_NAME = re.compile(r"(?<!\S)https?://(?:[a-z0-9]+[.-])*[a-z0-9]+\.[a-z]{2,}/[\w/.-]*@\w+|(?<![A-Za-z0-9])(@\w+)")


def read(source: telegram.Message | telegram.TextQuote) -> FormattedText:
    """Return a text, a caption or a quote with the formatting that its writer gave it."""
    text, found, spans = source.text or "", source.entities or (), []
    if isinstance(source, telegram.Message) and source.caption:
        text, found = source.caption, source.caption_entities
    units_before = [0, *accumulate(2 if char > "\uffff" else 1 for char in text)]
    for entity in found:
        if kind := _KINDS.get(entity.type):
            start, end = (bisect_left(units_before, at) for at in (entity.offset, entity.offset + entity.length))
            spans.append(Span(kind, start, min(end, len(text)), entity.url or entity.language or ""))
    return FormattedText(text, tidy(spans))


def with_allowed_links(formatted: FormattedText) -> FormattedText:
    """Write out the address of each link that Telegram would drop, or that could notify someone."""
    code_blocks = [span for span in formatted.formatting if span.kind == "code_block"]

    def stays_link(link: Span) -> bool:
        is_in_code = any(block.start < link.end and link.start < block.end for block in code_blocks)
        return _has_domain(link.target) and not is_in_code and not _names(formatted.text[link.start : link.end])

    return with_addresses(formatted, stays_link)


def write(formatted: FormattedText, is_group: bool) -> list[MessageEntity]:
    """Return entities that nest as Telegram demands. In a group each @name is made code, so that it notifies nobody."""
    if is_group:
        formatted = FormattedText(formatted.text, tidy((*formatted.formatting, *_names(formatted.text))))
    entities: list[Span] = []
    open_before: list[tuple[Span, int]] = []  # the previous run's spans from the outside in, each with its entity
    for start, end, spans in formatted.runs():
        open_now: list[tuple[Span, int]] = []
        for depth, span in enumerate(_nested(spans)):
            if open_now == open_before[:depth] and depth < len(open_before) and open_before[depth][0] == span:
                index = open_before[depth][1]
                entities[index] = replace(entities[index], end=end)
            else:
                index = len(entities)
                entities.append(replace(span, start=start, end=end))
            open_now.append((span, index))
        open_before = open_now
    return list(MessageEntity.adjust_message_entities_to_utf_16(formatted.text, list(map(_entity, entities))))


def _nested(spans: dict[SpanKind, Span]) -> list[Span]:
    """Order the spans over one stretch from the outside in. Code holds nothing, and a link holds no code."""
    nested = []
    for kind in _TYPES:
        if kind in spans and not (kind == "code" and "link" in spans):
            nested.append(spans[kind])
            if kind in ("code", "code_block"):
                break
    return nested


def _entity(span: Span) -> MessageEntity:
    url = span.target if span.kind == "link" else None
    language = span.target if span.kind == "code_block" and span.target else None
    return MessageEntity(_TYPES[span.kind], span.start, span.end - span.start, url=url, language=language)


def _names(text: str) -> list[Span]:
    return [Span("code", *match.span(1)) for match in _NAME.finditer(text) if match[1]]


def _has_domain(address: str) -> bool:
    """Say whether an address is one that Telegram links to, which "http://intranet/" is not."""
    return is_web_address(address) and "." in address.split("/")[2]
