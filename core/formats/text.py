"""Text from other people's files: tidied, checked, and shortened for a report."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

from core.domain.lessons import MAX_TEXT
from core.domain.text import shorten

_UNDECODED = re.compile(r"[\0\x80-\x9f]")  # nobody types these
_TAIL = f"[\x80-\xbf{bytes(range(0x80, 0xA0)).decode('cp1252', 'ignore')}]"  # a later byte of a UTF-8 character
_GARBLED = re.compile(
    # What is left where a character was lost, or where UTF-8 was once taken for Windows' code page: "cafÃ©".
    rf"[\ufffd\ud800-\udfff]|[ÂÃ](?![”’…»\xa0]){_TAIL}|Ã(?<=[a-z].)|[ÄÅ](?<=[a-z].){_TAIL}|â[€‚\x80]|ðŸ|ï»¿"
    rf"|[Î-Ñ×-Ù]{_TAIL}[Î-Ñ×-Ù]{_TAIL}|[à-í]{_TAIL}.[à-í]{_TAIL}{_TAIL}"
)
# Each of those starts so, and this is far quicker to look for.
_SUSPECT = re.compile(rf"[Â-ð\ufffd\ud800-\udfff](?:{_TAIL}|(?<![ÂÄ-ð]))")


def tidy(text: str) -> str:
    """Text as its writer meant it, whichever system and editor saved it."""
    plain = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return unicodedata.normalize("NFC", _UNDECODED.sub("\ufffd", plain)).strip().strip("\ufeff\u200b").strip()


def flaw(message: str, reply: str, *, exported: bool = False) -> str:
    """Why a pair cannot be learned, if it cannot. What tutee `exported` was taught just so, however odd it looks."""
    for name, text in (("message", message), ("reply", reply)):
        if not text.strip():
            return f"no {name}"
        if len(text) > MAX_TEXT:
            return f"over {MAX_TEXT:,} characters"
        if not exported and _is_garbled(text):
            return "garbled by a wrong encoding"
    return ""


def is_sound(text: str) -> bool:
    return len(text) <= MAX_TEXT and not _is_garbled(text)


def _is_garbled(text: str) -> bool:
    return bool((first := _SUSPECT.search(text)) and _GARBLED.search(text, first.start()))


def excerpt(text: str, width: int = 70) -> str:
    return shorten(text[:MAX_TEXT], width).encode(errors="replace").decode()  # half a surrogate pair cannot be sent


def listed(names: Iterable[str], most: int = 10) -> str:
    first = [excerpt(name) for name in islice(names, most + 1)]
    return ", ".join(first[:most] + ["…"] * (len(first) > most))
