"""What every adapter does to text on its way in or out."""

import json
import re
from itertools import accumulate, pairwise
from typing import TypeVar

from core.domain.text.formatted_text import FormattedText

Json = TypeVar("Json")
REST_SECONDS = 1  # how long a message waits for its rest, if its sender's client may have cut it
MAX_EDIT_SECONDS = 24 * 60 * 60  # a later edit is ignored, as the store may have forgotten that the message was read
_SHORTEST_PIECE = 2000  # UTF-16 units; a client cuts at a line's end, anywhere in the second half of its limit
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def well_formed(payload: Json) -> Json:
    """Replace each half of a surrogate pair in a platform's JSON with U+FFFD, as such text cannot be stored."""
    text = json.dumps(payload, ensure_ascii=False)
    repaired: Json = json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return repaired


def may_be_cut(text: str) -> bool:
    """Say whether a message is long enough to be only the first piece of what its sender wrote."""
    return len(text.encode("utf-16-le", "surrogatepass")) >= 2 * _SHORTEST_PIECE


def without_address(typed: FormattedText, start: int, end: int) -> FormattedText:
    """Cut the mention that calls the bot out of a text, together with the space or comma that set it off."""
    before, after = typed.text[:start], typed.text[end:]
    if re.fullmatch(r"[\s?!.]*", after):
        return typed.replaced(len(before.rstrip(" ,")), end, "").strip()
    return typed.replaced(start, len(typed.text) - len(re.sub(r"^[\s,:]+", "", after)), "").strip()


def cut(text: str, limit: int) -> list[str]:
    """Divide a text into pieces of at most `limit` UTF-16 units, which is how platforms count."""
    pieces, start, size = [], 0, 0
    for index, char in enumerate(text):
        units = 2 if char > "\uffff" else 1
        if size + units > limit:
            pieces.append(text[start:index])
            start, size = index, 0
        size += units
    return [*pieces, text[start:]]


def cut_formatted(formatted: FormattedText, limit: int) -> list[FormattedText]:
    """Divide a text as `cut` does. A span that is divided goes on in the next piece."""
    edges = accumulate(map(len, cut(formatted.text, limit)), initial=0)
    return [formatted[start:end] for start, end in pairwise(edges)]


def printable(text: str) -> str:
    """Replace control characters, so that taught text cannot move the cursor or recolour the screen."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))
