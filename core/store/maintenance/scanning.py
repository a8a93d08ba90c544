"""Goes through Redis's keys without holding up its other clients."""

from collections.abc import Iterator

from core.store.connection import Client

PAGE = 1000


def scan(client: Client, pattern: str) -> Iterator[list[bytes]]:
    """Yield the keys that match a pattern, a page at a time. A key may come twice."""
    cursor = None
    while cursor != 0:
        cursor, page = client.scan(cursor or 0, pattern, PAGE)
        if page:
            yield page
