"""Tells whether an answer in a sheet is HTML, Markdown or plain text, and reads it as that."""

import re

from core.domain.lessons import MAX_TEXT
from core.domain.text.formatting import Formatting, Span, tidy
from core.formats.markup import from_html, from_markdown

MAX_MARKUP = 8 * MAX_TEXT  # a longer text is not parsed, since it would hardly fit a reply without its markup
_MAY_BE_MARKUP = re.compile(r"[*_~`\[<>]|\n *- ")
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_LINE_BREAK = re.compile(r"(?<! )<br ?/?>\n?|<br ?/?>(?! )\n?", re.IGNORECASE)  # "the <br> tag" is plain text
_ENTITY = re.compile(r"&#?\w+;")
_LIST = re.compile(r"^ *([*-]) +\S.*(?:\n+ *\1 +\S.*)+", re.MULTILINE)
_BULLET = re.compile(r"^( *)[*-]", re.MULTILINE)


def parse(text: str, link: str = "") -> tuple[str, Formatting]:
    """Return an answer's plain text and its formatting. `link` is the hyperlink of the cell that holds the answer."""
    formatting: Formatting = ()
    if _MAY_BE_MARKUP.search(text) and len(text) <= MAX_MARKUP:
        text, formatting = _parse_markup(text)
    return with_link(text, formatting, link) if link else (text, formatting)


def with_link(text: str, formatting: Formatting, link: str) -> tuple[str, Formatting]:
    """Make a whole text a link, unless it has links of its own or is the address itself."""
    is_address = text.rstrip("/") == link.removeprefix("mailto:").rstrip("/")
    if not link or is_address or any(span.kind == "link" for span in formatting):
        return text, formatting
    return text, tidy([*formatting, Span("link", 0, len(text), link)])


def _parse_markup(text: str) -> tuple[str, Formatting]:
    """Read a text as Markdown, unless it has HTML that Markdown would leave in it."""
    outside_code = _CODE.sub("", text)
    has_line_breaks = bool(_LINE_BREAK.search(outside_code))
    markdown = _LINE_BREAK.sub("\n", text).strip() if has_line_breaks else text
    plain, formatting = from_markdown.parse(markdown)
    has_elements = from_html.has_elements(outside_code)
    if (has_elements or has_line_breaks) and _ENTITY.search(outside_code):
        return from_html.parse(text)
    if has_elements and from_html.has_elements(plain):
        return from_html.parse(text)
    if len(formatting) == 1 and _is_part_of_password(plain, formatting[0]):
        formatting = ()
    # Without any formatting, nothing shows that a backslash is an escape and not part of a path.
    return _with_bullets(plain if formatting else markdown, formatting), formatting


def _is_part_of_password(text: str, span: Span) -> bool:
    """Say whether a span is only a part of a word that is full of signs, so that its marks are two more of those."""
    inside = text[span.start : span.end]
    before, after = re.split(r"\s", text[: span.start])[-1], re.split(r"\s", text[span.end :])[0]
    rest = before.lstrip("(\"'") + after.rstrip(".,;:!?)\"'")
    word = inside + rest
    is_one_word = word.isascii() and len(word.split()) == 1
    return bool(rest) and not span.target and is_one_word and sum(not sign.isalnum() for sign in word) > 1


def _with_bullets(text: str, formatting: Formatting) -> str:
    """Turn the marks of each list of two or more items into bullets, outside code blocks. No character moves."""
    blocks = [span for span in formatting if span.kind == "code_block"]

    def with_bullets(items: re.Match[str]) -> str:
        is_code = any(block.start < items.end() and items.start() < block.end for block in blocks)
        return items[0] if is_code else _BULLET.sub(rf"\1{from_html.BULLET}", items[0])

    return _LIST.sub(with_bullets, text)
