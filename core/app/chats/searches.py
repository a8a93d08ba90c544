"""Searches a log without keeping a transaction open for long.

A long transaction would hold up other chats, and would never commit while a colleague keeps teaching. So inside one, a
search reads only a little. If that is not enough, the transaction is abandoned, the search is finished outside it, and
the next transaction has only to look at the lessons that have come since.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.store.connection import Client
from core.store.lessons import log_pages

QUICK_BYTES = 2**17  # of a log, which a search may read inside a transaction
LONG_LOG = 1000  # lessons; a search for words in a longer log seldom ends early, so it is not begun there


@dataclass(frozen=True, slots=True)
class Search:
    persona: Persona  # as it was when the search began
    where: Callable[[Lesson], bool]
    count: int
    words: str
    first: int

    @property
    def key(self) -> tuple[str, int, str]:
        """What tells this search from the others of the same event, also when its rules run again."""
        return self.persona.id, self.count, self.words


class TooLong(Exception):
    """The event would hold up other chats, so it must be handled as a task."""


class SearchTooLong(TooLong):
    def __init__(self, search: Search) -> None:
        self.search = search


class Searches:
    """The searches of one event, which outlast its transactions."""

    def __init__(self, client: Client, quick_bytes: float | None = None) -> None:
        self._client, self._quick_bytes = client, quick_bytes or QUICK_BYTES
        self._finished: dict[tuple[str, int, str], tuple[Persona, list[Lesson]]] = {}

    def run(self, search: Search) -> list[Lesson]:
        """Return the search's result, or raise `SearchTooLong` if it must first be finished outside the transaction."""
        searched, found = self._finished.get(search.key, (None, []))
        if not searched or search.persona.first_change_since(searched.epoch) <= searched.last:
            return self._scan(search, self._quick_bytes)
        try:
            newer = self._scan(replace(search, first=searched.last + 1), self._quick_bytes)
        except SearchTooLong:
            raise SearchTooLong(search) from None
        return (newer + found)[: search.count]

    def finish(self, search: Search) -> None:
        self._finished[search.key] = search.persona, self._scan(search, math.inf)

    def _scan(self, search: Search, budget: float) -> list[Lesson]:
        if search.words and budget < math.inf and search.persona.last - search.first > LONG_LOG:
            raise SearchTooLong(search)
        found: list[Lesson] = []
        ranges = search.persona.visible_ranges(search.first)
        for page in log_pages.read(self._client, search.persona.id, ranges, newest_first=True):
            if (budget := budget - len(page)) < 0:
                raise SearchTooLong(search)
            lessons = log_pages.parse_matching(page, [search.words]) if search.words else log_pages.parse(page)
            found += filter(search.where, lessons)
            if len(found) >= search.count:
                break
        return found[: search.count]
