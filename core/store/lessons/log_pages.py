"""Reads a persona's log a page at a time, so that Redis and the other threads of a process go on between pages.

A page is the JSON of consecutive lessons, one on each line. It can be searched or copied without being parsed.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence

from core.domain.lessons import Lesson
from core.domain.text.plain import fold_case
from core.store import keys
from core.store.codec import decode_list
from core.store.connection import Client

FIRST_PAGE, MAX_PAGE = 16, 1000  # lessons; most readers want only the first few
PAGE_BYTES = 2**18  # what the size of the later pages aims at

_UNESCAPED_RUN = re.compile(r'[^\s"\\\x00-\x1f]+')  # JSON writes these characters as they are


def read(
    client: Client, persona_id: str, ranges: Sequence[tuple[int, int]], *, newest_first: bool = False
) -> Iterator[bytes]:
    """Yield the pages of the lessons whose numbers are in the ranges, which come in rising order."""
    command, step = ("ZREVRANGEBYSCORE", -1) if newest_first else ("ZRANGEBYSCORE", 1)
    size = FIRST_PAGE
    for bounds in ranges[::step]:
        start, end = bounds[::step]
        while True:
            lines = client.execute_command(command, keys.log(persona_id), start, end, "LIMIT", 0, size)
            if page := b"\n".join(lines):
                yield page
            if len(lines) < size or (reached := json.loads(lines[-1])["number"]) == end:
                break
            start, size = reached + step, max(1, min(4 * size, MAX_PAGE, size * PAGE_BYTES // len(page)))


def parse(page: bytes) -> list[Lesson]:
    return decode_list(Lesson, b"[" + page.replace(b"\n", b",") + b"]")


def parse_matching(page: bytes, texts: Collection[str]) -> list[Lesson]:
    """Parse only the lessons that have all the words of one of the texts, in any field and any letter case."""
    folded = fold_case(page.decode())
    word_lists = [_UNESCAPED_RUN.findall(fold_case(text)) for text in texts]
    if not (word_lists := [words for words in word_lists if all(word in folded for word in words)]):
        return []
    lines = folded.split("\n")
    matching: set[int] = set()
    for words in word_lists:
        indices: Sequence[int] = range(len(lines))
        for word in words:
            indices = [index for index in indices if word in lines[index]]
        matching.update(indices)
    originals = page.split(b"\n")
    return parse(b"\n".join(originals[index] for index in sorted(matching)))
