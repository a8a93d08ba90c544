"""Cleans and checks the text of imported files, and shortens it for a report."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse, islice

from core.domain.lessons import MAX_TEXT, LessonKind
from core.domain.text.plain import shorten

_UNDECODED = re.compile(r"[\0\x80-\x9f]")  # control characters that only a wrong encoding produces
_LOST = re.compile(r"[\ufffd\ud800-\udfff]")  # what is left of a character that could not be decoded
_CLOSING = "”“’‘»«›‹….,;:!?)"
_MAY_BE_EMPTY = {
    "detachment": ("reply",),
    "variant": ("reply",),
    "edit": ("message",),
    "merge": ("message",),
    "retirement": ("message", "reply"),
}


def clean_text(text: str) -> str:
    """Give a text the same line ends, spaces and Unicode form, whichever system and editor saved it."""
    plain = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return unicodedata.normalize("NFC", _UNDECODED.sub("\ufffd", plain)).strip().strip("\ufeff\u200b").strip()


def reason_to_skip(message: str, reply: str, kind: LessonKind = "teaching", *, exported: bool = False) -> str:
    """Say why a message and its reply cannot be learned, or return an empty string if they can.

    Text that tutee `exported` was taught in exactly that form, so it never counts as garbled.
    """
    for name, text in (("message", message), ("reply", reply)):
        if not text.strip() and name not in _MAY_BE_EMPTY.get(kind, ()):
            return f"no {name}"
        if len(text) > MAX_TEXT:
            return f"over {MAX_TEXT:,} characters"
        if not exported and _is_garbled(text):
            return "garbled by a wrong encoding"
    return ""


def is_usable(text: str) -> bool:
    """Say whether a text is within the length limit and is not garbled."""
    return len(text) <= MAX_TEXT and not _is_garbled(text)


def _is_garbled(text: str) -> bool:
    """Say whether a text has lost a character, or has a word that was once read in the wrong encoding."""
    return not text.isascii() and any(map(_is_garbled_word, filterfalse(str.isascii, text.split())))


@lru_cache(maxsize=2**14)  # ftfy is slow, and most words come again
def _is_garbled_word(word: str) -> bool:
    """Ask ftfy about a word without its closing punctuation, which it would take for garbling in “AMANHÃ” or „5 €“."""
    from ftfy.badness import is_bad  # importing it would slow the start of every command

    return bool(_LOST.search(word)) or is_bad(f" {word.rstrip(_CLOSING)} ")


def excerpt(text: str, width: int = 70) -> str:
    """Return the start of a text on one line, in a form that is safe to send to a chat."""
    return shorten(text[:MAX_TEXT], width).encode(errors="replace").decode()  # half a surrogate pair cannot be sent


def join_names(names: Iterable[str], most: int = 10) -> str:
    """Join the first names with commas, and end with "…" if there are more than `most`."""
    first = [excerpt(name) for name in islice(names, most + 1)]
    return ", ".join(first if len(first) <= most else [*first[:most], "…"])
