"""Writes a formatted text as Markdown that `from_markdown.parse` reads back unchanged."""

import html
import re
from collections.abc import Callable
from itertools import pairwise

from core.domain.text.formatting import Formatting, Span, tidy
from core.formats.markup.from_markdown import CHANNEL_ADDRESS, MARKUP_CHARACTER, TAGS, parse

_TAG_NAMES = {kind: name for name, kind in TAGS.items()}
_ATTRIBUTES = {"link": "href", "code_block": "lang", "channel": "id"}
_MARKS = {"bold": "**", "italic": "*", "strike": "~~", "code": "`"}


def to_markdown(text: str, formatting: Formatting) -> str:
    """Return the plainest Markdown that gives this text and formatting.

    Backslashes are added only if the text would be misread without them. HTML tags are used only if Markdown's marks
    cannot say it, as for a bold part of a word.
    """
    formatting = tidy(formatting)
    for escapes in (False, True):
        if parse(written := _write(text, formatting, _marks, escapes)) == (text, formatting):
            return written
    return _write(text, formatting, _tags, escapes=True)


def _write(text: str, formatting: Formatting, ends_of: Callable[[Span], tuple[str, str]], escapes: bool) -> str:
    written = []
    edges = sorted({0, len(text), *(edge for span in formatting for edge in (span.start, span.end))})
    for start, end in pairwise(edges):
        spans = [span for span in formatting if span.start <= start < span.end]
        spans.sort(key=lambda span: (span.start, -span.end, span.kind != "quote", span.kind.startswith("code")))
        marked = {span.kind for span in spans} if ends_of is _marks else set()
        piece = text[start:end]
        if escapes and not marked & {"code", "code_block"}:
            piece = _escape(piece, is_before_mark=end < len(text) or bool(spans))
        written += [ends_of(span)[0] for span in spans if span.start == start]
        written.append(piece.replace("\n", "\n> ") if "quote" in marked else piece)
        written += [ends_of(span)[1] for span in reversed(spans) if span.end == end]
    return "".join(written)


def _escape(text: str, is_before_mark: bool) -> str:
    """Put a backslash before each character of markup, and double the backslashes that would then escape something."""

    def escaped(match: re.Match[str]) -> str:
        backslashes, character = match.groups()
        if character:
            return f"{backslashes}{backslashes}\\{character}"
        return backslashes + backslashes if is_before_mark else backslashes

    return re.sub(rf"(\\*)({MARKUP_CHARACTER}|\Z)", escaped, text)


def _marks(span: Span) -> tuple[str, str]:
    """Return the Markdown that stands before and after a span."""
    match span.kind:
        case "link":
            return "[", f"]({span.target})"
        case "channel":
            return "[", f"]({CHANNEL_ADDRESS}{span.target})"
        case "code_block":
            return f"```{span.target}\n", "\n```"
        case "quote":
            return "> ", ""
        case "underline":
            return _tags(span)
    return _MARKS[span.kind], _MARKS[span.kind]


def _tags(span: Span) -> tuple[str, str]:
    """Return the HTML tags that stand before and after a span."""
    name = _TAG_NAMES[span.kind]
    attribute = f' {_ATTRIBUTES.get(span.kind, "id")}="{html.escape(span.target)}"' if span.target else ""
    return f"<{name}{attribute}>", f"</{name}>"
