"""Decodes Slack's markup in incoming text, so that none of it is learned, and escapes outgoing text."""

import re
from collections.abc import Callable

from core.domain.text.formatted_text import FormattedText, join
from core.domain.text.formatting import SpanKind

_TAG = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_KEYCAPS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_EMPHASES: dict[str, SpanKind] = {"*": "bold", "_": "italic", "~": "strike"}
_MARKUP = re.compile(
    r"""
    ```\n?(?P<code_block>(?s:.+?))\n?```
    | (?<![\w`])`(?P<code>[^`\n]+)`
    | (?P<tag><[^<>]*>)
    | ^(?P<quote>&gt;\ .*(?:\n&gt;(?:\ .*)?$)*)
    | (?<![\w/\\*~=])(?P<mark>[*_~])(?!\s|(?P=mark))  # not inside a word, a sum or a path
      (?P<emphasis>(?><[^<>]*>|`[^`\n]+`|(?!(?P=mark)).)+?)
      (?<!\s)(?P=mark)(?![^\W_]|[/\\]|(?P=mark))
    """,
    re.VERBOSE | re.MULTILINE,
)


def escape(text: str) -> str:
    """Escape the three characters that Slack reads as markup."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def labels(text: str) -> dict[str, str]:
    """Return the names that a text gives to the channels and user groups in it, by their ids."""
    return dict(re.findall(r"<(?:#|!subteam\^)(\w+)\|@?([^<>]+)>", text))


def keycap_digit(text: str) -> str:
    """Return the digit if the text is only a keycap emoji such as ":three:", or else ""."""
    names = [f":{name}:" for name in _KEYCAPS]
    return str(names.index(text.strip())) if text.strip() in names else ""


def parse(text: str, name_of: Callable[[str], str], channel_name_of: Callable[[str], str]) -> FormattedText:
    """Return the text as its writer saw it, with its formatting. The functions give the names for ids."""
    parts: list[FormattedText | str] = []
    position = 0
    for found in _MARKUP.finditer(text):
        if tag := found["tag"]:
            part = _parse_tag(tag, name_of, channel_name_of)
        elif code := found["code_block"] or found["code"]:
            typed = FormattedText(_decode_tags(code, name_of, channel_name_of))
            part = typed.marked("code" if found["code"] else "code_block")
        elif quote := found["quote"]:
            lines = (line.removeprefix("&gt;").removeprefix(" ") for line in quote.split("\n"))
            part = parse("\n".join(lines).replace("&gt;", ">"), name_of, channel_name_of).marked("quote")
        elif any(map(str.isalnum, found["emphasis"])):
            part = parse(found["emphasis"], name_of, channel_name_of).marked(_EMPHASES[found["mark"]])
        else:
            continue
        parts += [_unescape(text[position : found.start()]), part]
        position = found.end()
    return join([*parts, _unescape(text[position:])])


def _parse_tag(tag: str, name_of: Callable[[str], str], channel_name_of: Callable[[str], str]) -> FormattedText:
    target, _, label = map(_unescape, tag[1:-1].partition("|"))
    if target.startswith("#"):
        return FormattedText(f"#{label or channel_name_of(target[1:])}").marked("channel", target[1:])
    if label and label != target and not target.startswith(("@", "!")):
        return FormattedText(label).marked("link", target)
    return FormattedText(_decode_tags(tag, name_of, channel_name_of))


def decode(text: str, name_of: Callable[[str], str], channel_name_of: Callable[[str], str] = str) -> str:
    """Return the text with its mentions and links written out. The functions give the names for ids."""
    return keycap_digit(text) or _decode_tags(text, name_of, channel_name_of)


def _decode_tags(text: str, name_of: Callable[[str], str], channel_name_of: Callable[[str], str]) -> str:
    def shown(tag: re.Match[str]) -> str:
        """Return the text that Slack shows for a mention, a channel or a link."""
        target, label = tag[1], tag[2]
        if target.startswith("@"):
            return "@" + escape(name_of(target[1:]))
        if target.startswith("#"):
            return "#" + (label or escape(channel_name_of(target[1:])))
        if target.startswith("!"):
            return label or "@" + target[1:].partition("^")[0]
        typed_as_is = re.sub(r"^(https?://|mailto:|tel:)", "", target)
        return label or target if label in (None, "", target, typed_as_is) else f"{label} ({target})"

    return _unescape(_TAG.sub(shown, text))


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
