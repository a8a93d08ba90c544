"""Reads a digit however a phone types it."""

import re
import unicodedata

from core.domain.text.plain import unquoted

# Keyboards for right-to-left scripts add direction marks, and the keycap emoji is a digit and two more characters.
_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2066-\u2069\u061c\ufe0f\u20e3]")
_DIGIT = re.compile(r"[(#]?(\d) ?[.)。۔]?")


def as_digit(text: str) -> int | None:
    match = _DIGIT.fullmatch(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).strip())
    return int(match[1]) if match else None


def as_answer(text: str) -> str:
    """A typed answer as it is taught. Quotes around a lone digit only keep it from being a pick."""
    inside = unquoted(text)
    return inside if inside is not None and as_digit(inside) is not None else text.strip()
