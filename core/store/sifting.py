"""Narrows a search of a log inside Redis, so that only likely lessons cross the socket and are parsed."""

import re
from collections.abc import Iterable, Iterator

from core.domain.lessons import Lesson
from core.domain.text import normalized
from core.store import keys
from core.store.codec import decode
from core.store.connection import Client

PAGE = 4096  # others are served between pages
MAX_NEEDLES = 8

# One page, backwards from a number. Gives the number to go on from, then the lessons that hold any needle.
_SIFT = """
local page = redis.call('ZREVRANGEBYSCORE', KEYS[1], '(' .. ARGV[1], 0, 'LIMIT', 0, ARGV[2])
local found = {#page == tonumber(ARGV[2]) and redis.call('ZSCORE', KEYS[1], page[#page]) or ''}
for _, lesson in ipairs(page) do
  local text = string.lower(lesson)
  for index = 3, #ARGV do
    if string.find(text, ARGV[index], 1, true) then found[#found + 1] = lesson; break end
  end
end
return found
"""


def needle(text: str) -> bytes:
    """A part of a text that is there in any letter case: its longest run of ASCII words. Empty if it has none."""
    return max(re.findall(rb"[a-z0-9]+(?: [a-z0-9]+)*", text.encode().lower()), key=len, default=b"")


def copy_needle(text: str) -> bytes:
    """The same for finding copies, where a word in a script without capitals will do as it is written."""
    word = max(normalized(text).split(), key=len, default="")
    return needle(text) or (word.encode() if word.isalnum() and word == word.upper() and word in text else b"")


def sift(client: Client, persona_id: str, needles: Iterable[bytes]) -> Iterator[Lesson]:
    """Backwards. An empty needle lets every lesson through."""
    needles, before = set(needles), b"+inf"
    while needles and before:
        before, *found = client.eval(
            _SIFT, 1, keys.log(persona_id), before, PAGE, *(needles if len(needles) <= MAX_NEEDLES else [b""])
        )
        yield from (decode(Lesson, data) for data in found)
