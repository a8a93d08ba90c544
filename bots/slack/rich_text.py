"""Converts between formatting and Slack's rich_text blocks, in which no character of a text is markup."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from bots.links import is_safe_address, is_web_address, with_addresses
from core.domain.text.formatted_text import FormattedText, join
from core.domain.text.formatting import Span, SpanKind, tidy

Element = dict[str, Any]
NameOf = Callable[[str], str]
_STYLES: tuple[SpanKind, ...] = ("bold", "italic", "underline", "strike", "code")
_SECTION, _PREFORMATTED, _QUOTE = "rich_text_section", "rich_text_preformatted", "rich_text_quote"
_CHANNEL_ID = re.compile(r"[CG][A-Z0-9]+")
_BARE_ADDRESS = re.compile(r"""\bhttps?://(?:[^\s<>()"]|\([^\s<>()]*\))+(?<![.,;:!?'…])""")
_EMOJI = re.compile(r"(?<!\w):((?:[a-z][a-z0-9_+-]*|[+-]1|100)(?:::skin-tone-\d)?):(?!\w)")


def read(blocks: Iterable[Element], user_name: NameOf, channel_name: NameOf) -> FormattedText:
    """Return what rich_text blocks show. A list's bullets or numbers become part of the text."""

    def inline(container: Element) -> FormattedText:
        return join(_read_element(each, user_name, channel_name) for each in container.get("elements", ()))

    parts: list[FormattedText | str] = []
    for container in (each for block in blocks for each in block.get("elements", ())):
        if container["type"] == "rich_text_list":
            shown = _read_list(container, map(inline, container["elements"]))
        elif container["type"] == _PREFORMATTED:
            shown = inline(container).marked("code_block", container.get("language") or "")
        else:
            shown = inline(container)
        if container["type"] == _QUOTE or container.get("border"):
            shown = shown.marked("quote")
        parts += [shown, "" if container["type"] == _SECTION and shown.text.endswith("\n") else "\n"]
    return join(parts[:-1])


def is_read(element: Element) -> bool:
    """Say whether `read` shows something for every part of a block, which it does not for a table or a canvas."""
    if element["type"].startswith("rich_text"):
        return all(map(is_read, element.get("elements", ())))
    if element["type"] == "text":
        return True
    return not isinstance(element.get("text"), dict) and bool(_read_element(element, str, str).text)


def _read_list(container: Element, items: Iterable[FormattedText]) -> FormattedText:
    parts: list[FormattedText | str] = []
    for number, item in enumerate(items, container.get("offset", 0) + 1):
        bullet = f"{number}. " if container.get("style") == "ordered" else "• "
        parts += ["    " * container.get("indent", 0), bullet, item, "\n"]
    return join(parts[:-1])


def _read_element(element: Element, user_name: NameOf, channel_name: NameOf) -> FormattedText:
    match element:
        case {"type": "user", "user_id": user}:
            shown = FormattedText(f"@{user_name(user)}")
        case {"type": "channel", "channel_id": channel}:
            shown = FormattedText(f"#{channel_name(channel)}").marked("channel", channel)
        case {"type": "broadcast", "range": name} | {"type": "usergroup", "usergroup_id": name}:
            shown = FormattedText(f"@{user_name(name) if element['type'] == 'usergroup' else name}")
        case {"type": "emoji", "name": name}:
            shown = FormattedText(f":{name}:")
        case {"url": address} if element["type"] != "date":
            label = element.get("text") or address
            shown = FormattedText(label) if label == address else FormattedText(label).marked("link", address)
        case _:
            shown = FormattedText(element.get("text") or element.get("fallback") or element.get("value") or "")
    for style in _STYLES:
        if (element.get("style") or {}).get(style):
            shown = shown.marked(style)
    return shown


def is_needed(formatted: FormattedText) -> bool:
    """Say whether a text loses something as `plain_text`, in which Slack does not even link an address."""
    return bool(formatted.formatting or _BARE_ADDRESS.search(formatted.text))


def write(formatted: FormattedText) -> Element:
    """Return a rich_text block. It holds no mention, so it notifies nobody."""
    formatted = _with_bare_links(with_addresses(formatted, lambda link: is_safe_address(link.target)))
    containers: list[Element] = []
    for container, group in groupby(formatted.runs(), lambda run: _container_of(run[2])):
        elements: list[Element] = []
        for index, (start, end, spans) in enumerate(group):
            text = formatted.text[start:end]
            if index == 0 and containers and containers[-1]["type"] != _SECTION:
                text = text.removeprefix("\n")  # a code block or a quote ends its line itself
            elements += _write_elements(text, spans)
        if elements:
            containers.append({"type": container, "elements": elements})
    return {"type": "rich_text", "elements": containers}


def _with_bare_links(formatted: FormattedText) -> FormattedText:
    """Make a link of each address in the text that is neither code nor part of a link."""
    taken = [span for span in formatted.formatting if span.kind in ("link", "code", "code_block")]
    bare = [
        Span("link", *found.span(), found[0])
        for found in _BARE_ADDRESS.finditer(formatted.text)
        if is_web_address(found[0])
        and not formatted.text.startswith("…", found.end())  # it was cut short
        and not any(span.start < found.end() and found.start() < span.end for span in taken)
    ]
    return FormattedText(formatted.text, tidy((*formatted.formatting, *bare)))


def _container_of(spans: dict[SpanKind, Span]) -> str:
    return _PREFORMATTED if "code_block" in spans else _QUOTE if "quote" in spans else _SECTION


def _write_elements(text: str, spans: dict[SpanKind, Span]) -> Iterator[Element]:
    style = {kind: True for kind in _STYLES if kind in spans and "code_block" not in spans}
    styled = {"style": style} if style else {}
    is_code = "code" in spans or "code_block" in spans
    if "link" in spans and text:
        yield {"type": "link", "url": spans["link"].target, "text": text, **styled}
    elif (channel := spans.get("channel")) and _is_whole_channel(channel, text) and not is_code:
        yield {"type": "channel", "channel_id": channel.target, **styled}
    else:
        for index, piece in enumerate([text] if is_code else _EMOJI.split(text)):
            if piece:
                yield {"type": "emoji", "name": piece} if index % 2 else {"type": "text", "text": piece, **styled}


def _is_whole_channel(channel: Span, text: str) -> bool:
    return len(text) == channel.end - channel.start and bool(_CHANNEL_ID.fullmatch(channel.target))
