"""What every adapter does to text on its way in or out."""

import json
from itertools import accumulate, pairwise
from typing import TypeVar

from core.domain.text.formatted_text import FormattedText

Json = TypeVar("Json")


def well_formed(payload: Json) -> Json:
    """Replace each half of a surrogate pair in a platform's JSON with U+FFFD, as such text cannot be stored."""
    text = json.dumps(payload, ensure_ascii=False)
    repaired: Json = json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return repaired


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
