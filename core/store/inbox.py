"""Each helpdesk's inbox, and the counts of how its askers fared."""

import math
from collections import defaultdict
from typing import cast

from core.domain.inbox import Item, Outcome, Week, week_of
from core.store import keys
from core.store.codec import decode, decode_list, encode
from core.store.connection import Client
from core.store.transaction import Transaction, script

WAIT_STEP = 1.1  # waits are counted in ranges of which each is this much longer than the one before
MAX_DUE = 100
# Returns those records that hold a text, as one JSON array. Filtering in Redis spares sending and parsing the others.
_ITEMS = """
local found = {}
for _, data in ipairs(redis.call('HVALS', KEYS[1])) do
  if string.find(data, ARGV[1], 1, true) then found[#found + 1] = data end
end
return '[' .. table.concat(found, ',') .. ']'
"""


def items(client: Client, persona_id: str, mentioning: str = "") -> list[Item]:
    """Return a persona's items, or only those whose record holds some text. The commit does not check them."""
    return decode_list(Item, script(client, _ITEMS)([keys.inbox(persona_id)], [mentioning]))


def size(client: Client, persona_id: str) -> int:
    return int(client.hlen(keys.inbox(persona_id)))


def item(transaction: Transaction, persona_id: str, item_id: str) -> Item | None:
    data = has_items(transaction, persona_id) and transaction.read("HGET", keys.inbox(persona_id), item_id)
    return decode(Item, data) if data else None


def has_items(transaction: Transaction, persona_id: str) -> bool:
    return bool(transaction.read("EXISTS", keys.inbox(persona_id)))


def check_unchanged(transaction: Transaction, persona_id: str) -> None:
    """Commit only if no item is added to the inbox or taken out of it."""
    transaction.read("HKEYS", keys.inbox(persona_id))


def put(transaction: Transaction, persona_id: str, item_id: str, changed: Item | None) -> None:
    """Store an item, or delete it if `changed` is None."""
    if changed:
        transaction.writes.hset(keys.inbox(persona_id), item_id, encode(changed))
        look_again_by(transaction, persona_id, transaction.now)
    else:
        transaction.writes.hdel(keys.inbox(persona_id), item_id)


def look_again_by(transaction: Transaction, persona_id: str, at: float) -> None:
    """Have a persona's inbox looked at no later than then, for what is to be announced and what has expired."""
    transaction.writes.zadd(keys.INBOXES, {persona_id: at}, lt=True)


def stop_looking(transaction: Transaction, persona_id: str) -> None:
    """Take a persona off the list of inboxes to look at, unless its inbox changes before the commit."""
    check_unchanged(transaction, persona_id)
    transaction.writes.zrem(keys.INBOXES, persona_id)


def due(client: Client, now: float) -> list[str]:
    return [each.decode() for each in client.zrangebyscore(keys.INBOXES, "-inf", now, 0, MAX_DUE)]


def personas_with_items(client: Client) -> list[str]:
    return [each.decode() for each in client.zrange(keys.INBOXES, 0, -1)]


def delete(transaction: Transaction, persona_id: str) -> None:
    transaction.writes.unlink(keys.inbox(persona_id), keys.outcomes(persona_id)).zrem(keys.INBOXES, persona_id)


def count_outcome(transaction: Transaction, persona_id: str, outcome: Outcome, at: float, change: int) -> None:
    transaction.writes.hincrby(keys.outcomes(persona_id), f"{week_of(at)}:{outcome}", change)


def count_wait(transaction: Transaction, persona_id: str, asked_at: float) -> None:
    seconds = round(WAIT_STEP ** round(math.log(max(transaction.now - asked_at, 1), WAIT_STEP)))
    transaction.writes.hincrby(keys.outcomes(persona_id), f"{week_of(asked_at)}:{seconds}")


def weeks(client: Client, persona_id: str) -> dict[int, Week]:
    """Return the counts for each week in which something was asked, by the time of its start."""
    found: dict[int, Week] = defaultdict(lambda: Week({}, {}))
    for field, count in client.hgetall(keys.outcomes(persona_id)).items():
        start, _, what = field.decode().partition(":")
        if what.isdecimal():
            found[int(start)].waits[int(what)] = int(count)
        else:
            found[int(start)].outcomes[cast(Outcome, what)] = int(count)
    return dict(found)
