"""Decodes Slack's markup in incoming text, so that none of it is learned, and escapes outgoing text."""

import re
from collections.abc import Callable

_TAG = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_KEYCAPS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def escape(text: str) -> str:
    """Escape the three characters that Slack reads as markup."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def mentioned_ids(text: str) -> list[str]:
    """Return the ids of the users that a text mentions."""
    return [tag[1][1:] for tag in _TAG.finditer(text) if tag[1].startswith("@")]


def decode(text: str, name_of: Callable[[str], str]) -> str:
    """Return the text as its writer saw it. `name_of` gives the name for a user's id."""

    def shown(tag: re.Match[str]) -> str:
        """Return the text that Slack shows for a mention, a channel or a link."""
        target, label = tag[1], tag[2]
        if target.startswith("@"):
            return "@" + escape(name_of(target[1:]))
        if target.startswith("#"):
            return "#" + (label or target[1:])
        if target.startswith("!"):
            return label or "@" + target[1:].partition("^")[0]
        typed_as_is = re.sub(r"^(https?://|mailto:|tel:)", "", target)
        return label or target if label in (None, "", target, typed_as_is) else f"{label} ({target})"

    if (keycap := text.strip()) in (names := [f":{name}:" for name in _KEYCAPS]):
        return str(names.index(keycap))
    return _TAG.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
