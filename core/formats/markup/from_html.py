"""Reads HTML as a plain text with its formatting. A tag that is not HTML's, such as `<your name>`, stays as text."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser

from core.domain.text.formatting import Formatting, Span, SpanKind, tidy

BULLET = "•"
MAX_DEPTH = 50  # elements within each other; the tags of deeper ones are ignored
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(("b", "strong", "th", "dt", *_HEADINGS), "bold"),
    **dict.fromkeys(("i", "em", "cite"), "italic"),
    **dict.fromkeys(("u", "ins"), "underline"),
    **dict.fromkeys(("s", "del", "strike"), "strike"),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), "code"),
    "pre": "code_block",
    "blockquote": "quote",
    "a": "link",
}
# How many line breaks part an element from the text around it.
_BREAKS = dict.fromkeys(("p", "table", *_HEADINGS), 2) | dict.fromkeys(
    ("div", "ul", "ol", "li", "dl", "dt", "dd", "tr", "pre", "blockquote", "section", "article", "figure", "hr"), 1
)
_HIDDEN = {"script", "style", "head"}
_EMPTY = {"br", "hr", "img", "meta", "col", "wbr"}
_PLAIN = {"html", "body", "title", "span", "font", "small", "sub", "sup", "mark", "abbr", "center", "figcaption", "o:p"}
_TABLE_PARTS = {"thead", "tbody", "tfoot", "caption", "colgroup", "td"}
_KNOWN = {*_KINDS, *_BREAKS, *_HIDDEN, *_EMPTY, *_PLAIN, *_TABLE_PARTS}
_CLOSING_TAG = re.compile(r"</(\w+)\s*>")
_ADDRESS = re.compile(r"(?!javascript:)[a-z][a-z0-9+.-]*://.|(mailto|tel):.", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\r\n\f]+")


def has_elements(text: str) -> bool:
    """Say whether a text both opens and closes an element that is shown."""
    text = text.lower()
    closed = set(_CLOSING_TAG.findall(text)) & _KNOWN - _HIDDEN
    return any(re.search(rf"<{name}[\s>]", text) for name in closed)


def parse(html: str) -> tuple[str, Formatting]:
    """Return the text that a browser would show, with bullets and numbers for its lists, and its formatting."""
    reader = _Reader()
    reader.feed(html.replace("<![", "&lt;!["))  # the standard parser raises an error at most sections of this form
    reader.close()
    reader.close_from(0)
    text = reader.text.rstrip()
    return text, tidy([Span(each.kind, each.start, min(each.end, len(text)), each.target) for each in reader.spans])


@dataclass(slots=True)
class _Element:
    """An element that is open."""

    tag: str
    address: str = ""
    start: int | None = None  # where its first text begins
    next_number: int = 1  # of a numbered list's next item


class _Reader(HTMLParser):
    """Builds the text. White space and list marks wait for the next text, so that none is left dangling."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.spans: list[Span] = []
        self._open: list[_Element] = []
        self._breaks = 0
        self._separator = self._list_mark = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: (value or "").strip() for name, value in attrs}
        if tag not in _KNOWN:
            self.handle_data(self.get_starttag_text() or "")
            return
        self._add_breaks(tag)
        if tag == "br":
            self._breaks += 1
        elif tag == "li":
            self._list_mark = self._next_list_mark()
        elif tag in ("td", "th"):
            self._separator = " | "
        elif tag == "img" and _ADDRESS.match(attributes.get("src", "")):
            self.handle_starttag("a", [("href", attributes["src"])])
            self.handle_data(attributes.get("alt") or attributes["src"])
            self.handle_endtag("a")
        if tag not in _EMPTY and len(self._open) < MAX_DEPTH:
            first = attributes.get("start", "")
            number = int(first) if first.isdecimal() and len(first) < 10 else 1
            self._open.append(_Element(tag, attributes.get("href", ""), next_number=number))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag in _KNOWN - _EMPTY:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in _KNOWN:
            self.handle_data(f"</{tag}>")
        elif depths := [depth for depth, element in enumerate(self._open) if element.tag == tag]:
            self.close_from(depths[-1])
            self._add_breaks(tag)

    def handle_data(self, data: str) -> None:
        if self._is_inside(*_HIDDEN):
            return
        if self._is_inside("pre"):
            self._write(data.removeprefix("\n") if self._breaks else data)
            return
        words = _SPACES.sub(" ", data).replace("\xa0", " ")
        if words.startswith(" "):
            self._separator = self._separator or " "
        self._write(words.strip(" "))
        if words.endswith(" "):
            self._separator = self._separator or " "

    def close_from(self, depth: int) -> None:
        """Close the open element at a depth and all those inside it, and note their spans."""
        while len(self._open) > depth:
            element = self._open.pop()
            kind = _KINDS.get(element.tag)
            if kind is None or element.start is None or (kind == "code" and self._is_inside("pre")):
                continue
            if kind == "code_block":
                self.text = self.text.rstrip("\n")
            if kind != "link" or _ADDRESS.match(element.address):
                self.spans.append(Span(kind, element.start, len(self.text), element.address if kind == "link" else ""))
            elif element.address and not element.address.lower().startswith(("#", "javascript:")):
                self.text += f" ({element.address})"  # a relative address cannot be followed from a chat

    def _write(self, text: str) -> None:
        if not text:
            return
        if self.text:
            self.text += "\n" * self._breaks or self._separator
        self.text += self._list_mark
        for element in self._open:
            if element.start is None:
                element.start = len(self.text)
        self.text += text
        self._breaks, self._separator, self._list_mark = 0, "", ""

    def _add_breaks(self, tag: str) -> None:
        breaks = _BREAKS.get(tag, 0)
        self._breaks = max(self._breaks, min(breaks, 1) if self._is_inside("li") else breaks)

    def _next_list_mark(self) -> str:
        lists = [element for element in self._open if element.tag in ("ul", "ol")]
        indent = "  " * (len(lists) - 1)
        if not lists or lists[-1].tag == "ul":
            return f"{indent}{BULLET} "
        lists[-1].next_number += 1
        return f"{indent}{lists[-1].next_number - 1}. "

    def _is_inside(self, *tags: str) -> bool:
        return any(element.tag in tags for element in self._open)
