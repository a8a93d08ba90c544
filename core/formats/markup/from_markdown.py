"""Reads Markdown as formatting where it is unmistakable, and leaves every other character as it was typed.

Bold, italics, strike-through, code, fenced code blocks, quotes and links are read. So are the pairs of tags in
`TAGS`, which can say what Markdown cannot. Lists, headings, entities and white space stay in the text.
"""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from core.domain.text.formatting import Formatting, Span, SpanKind, tidy

MARKUP_CHARACTER = r"[*_~`\[\]<>]"
CHANNEL_ADDRESS = "slack://channel?id="  # a link to this and an id is a channel
TAGS: dict[str, SpanKind] = {
    "b": "bold",
    "i": "italic",
    "u": "underline",
    "s": "strike",
    "code": "code",
    "pre": "code_block",
    "blockquote": "quote",
    "a": "link",
    "channel": "channel",
}
_EMPHASES: dict[str, SpanKind] = {"strong": "bold", "em": "italic", "s": "strike"}
_WORD_OR_PATH = re.compile(r"[A-Za-z0-9/\\=]")

# What is read beside the library's emphases and links. A backslash escapes only markup, so a Windows path stays whole.
_PATTERNS = {
    "backslashes": re.compile(rf"(?P<pairs>(?:\\\\)+)(?=\\?{MARKUP_CHARACTER})|\\(?P<escaped>{MARKUP_CHARACTER})|\\+"),
    "code_block": re.compile(
        r"(?ms)^(?P<fence>`{3,})(?P<language>[\w+#.-]*) *\r?\n(?P<code>.+?)\r?\n(?P=fence)(?=\s*?$)"
    ),
    "code": re.compile(r"(?<![A-Za-z0-9`])(?P<fence>`+)(?!`)(?P<code>.+?)(?<!`)(?P=fence)(?!`)"),
    "quote": re.compile(r"(?m)^>(?: |(?=\n>))"),
    "tag": re.compile(rf'<(?P<closes>/?)(?P<name>{"|".join(TAGS)})(?: (?:href|lang|id)="(?P<target>[^"<>]*)")?>'),
}


def parse(text: str) -> tuple[str, Formatting]:
    """Return the text without its Markdown, and the formatting that the Markdown gave it."""
    if not re.search(MARKUP_CHARACTER, text):
        return text, ()
    plain, formatting = _read(text)
    if formatting or plain == text:
        return plain, formatting
    # Only backslashes were read. They were escapes if the text would be misread without them, unlike in "C:\*.txt".
    return (text if parse(plain) == (plain, ()) else plain), ()


def _read(text: str) -> tuple[str, Formatting]:
    parser = _parser()
    tokens = parser.inline.parse(text, parser, {}, [])
    pieces = [_text_of(token) for token in tokens]
    found = list(_pairs(tokens))
    for _, opening, closing, _ in found:
        pieces[opening] = pieces[closing] = ""
    plain, starts = "".join(pieces), [0, *accumulate(map(len, pieces))]
    spans = [_span(kind, starts[opening], starts[closing], target) for kind, opening, closing, target in found]
    quote_end: int | None = None
    for index, token in enumerate(tokens):
        start, end = starts[index], starts[index + 1]
        if token.type == "code":
            spans.append(Span("code", start, end))
        elif token.type == "code_block":
            spans.append(Span("code_block", start, end, token.meta["language"]))
        elif token.type == "quote":
            start = start - 1 if quote_end == start - 1 else start  # it goes on from the line before
            quote_end = f"{plain}\n".index("\n", end)
            spans.append(Span("quote", start, quote_end))
    return plain, tidy(spans)


def _span(kind: SpanKind, start: int, end: int, target: str) -> Span:
    if kind == "link" and target.startswith(CHANNEL_ADDRESS):
        return Span("channel", start, end, target.removeprefix(CHANNEL_ADDRESS))
    return Span(kind, start, end, target)


def _text_of(token: Token) -> str:
    """Return what a token adds to the plain text, unless it turns out to open or close a span."""
    match token.type:
        case "backslashes" if pairs := token.meta["pairs"]:
            return str(pairs[::2])
        case "backslashes":
            return token.meta["escaped"] or token.content
        case "code" | "code_block":
            code: str = token.meta["code"]
            return code[1:-1] if token.type == "code" and re.fullmatch(r" (`.*|.*`) ", code) else code
        case "quote":
            return ""
    return token.content or token.markup


def _pairs(tokens: Sequence[Token]) -> Iterator[tuple[SpanKind, int, int, str]]:
    """Yield the kind of each span, the indexes of the tokens that open and close it, and its target."""
    opened: dict[str, list[int]] = defaultdict(list)
    for index, token in enumerate(tokens):
        name = token.type.rpartition("_")[0]
        if token.type == "tag":
            name = f"<{token.meta['name']}>"
            if not token.meta["closes"]:
                opened[name].append(index)
            elif opened[name]:
                opening = opened[name].pop()
                yield TAGS[token.meta["name"]], opening, index, html.unescape(tokens[opening].meta["target"] or "")
        elif token.nesting == 1:
            opened[name].append(index)
        elif token.nesting == -1 and opened[name]:
            opening = opened[name].pop()
            if name == "link":
                yield "link", opening, index, str(tokens[opening].attrs["href"])
            elif _is_unmistakable(tokens, opening, index):
                yield _EMPHASES[name], opening, index, ""


def _is_unmistakable(tokens: Sequence[Token], opening: int, closing: int) -> bool:
    """Say whether a pair of marks is emphasis, and not part of a sum, a path, a pattern or a name like `__init__`."""
    mark = tokens[opening].markup
    inside = "".join(token.content for token in tokens[opening:closing])
    before = next((tokens[at].content[-1] for at in range(opening, -1, -1) if tokens[at].content), "")
    after = next((tokens[at].content[0] for at in range(closing, len(tokens)) if tokens[at].content), "")
    has_words = any(map(str.isalpha if len(mark) == 1 else str.isalnum, inside))
    return has_words and mark != "__" and "\n" not in inside and not _WORD_OR_PATH.search(before + after)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Accept only an address with a scheme, since `handlers[0](event)` is no link."""
        return bool(re.match(r"(?i)[a-z][a-z0-9+.-]*://.|(mailto|tel):.", url))

    def normalizeLink(self, url: str) -> str:
        return url


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("zero").enable(["emphasis", "strikethrough", "link"])
    for name, pattern in _PATTERNS.items():
        parser.inline.ruler.before("strikethrough", f"typed_{name}", _rule(name, pattern))
    return parser


def _rule(name: str, pattern: re.Pattern[str]) -> Callable[[StateInline, bool], bool]:
    """Make a rule for the parser that turns a match of the pattern into one token."""

    def rule(state: StateInline, only_checks: bool) -> bool:
        if not (match := pattern.match(state.src, state.pos)) or match.end() > state.posMax:
            return False
        if not only_checks:
            token = state.push(name, "", 0)
            token.content, token.meta = match[0], match.groupdict()
        state.pos = match.end()
        return True

    return rule
