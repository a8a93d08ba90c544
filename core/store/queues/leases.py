"""Queues whose items are worked on under a lease, with a count of tries.

A queue is a sorted set of items, the most urgent first. An item stays in it until its work is stored, so the work of a
process that died is claimed again once its lease runs out.
"""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from redis.exceptions import RedisError

from core.store import keys
from core.store.connection import Client
from core.store.transaction import WRITE_EVEN_IF_FULL, Transaction, script

LEASE_SECONDS = 6

# Claims the most urgent free item. If that one starts with the batch prefix and was never tried, further such items are
# claimed with it, up to this process's share of the queue.
_CLAIM = f"""
local queue, tries, sharers = KEYS[1], KEYS[2], KEYS[3]
local leases, token, seconds, most, batch_prefix = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), ARGV[5]
local share = math.ceil(redis.call('ZCARD', queue) / math.max(redis.call('SCARD', sharers), 1))
local claims, first = {{}}, 0
{WRITE_EVEN_IF_FULL}
repeat
  local items = redis.call('ZRANGE', queue, first, first + 63)
  for _, item in ipairs(items) do
    local can_batch = string.sub(item, 1, #batch_prefix) == batch_prefix and redis.call('HEXISTS', tries, item) == 0
    if (can_batch or #claims == 0) and redis.call('SET', leases .. item, token, 'NX', 'EX', seconds) then
      claims[#claims + 1] = {{item, redis.call('HINCRBY', tries, item, 1)}}
      if not can_batch or #claims >= math.min(most, share) then return claims end
    end
  end
  first = first + 64
until #items < 64 or #claims > 0
return claims
"""
_EXTEND = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('EXPIRE', KEYS[1], ARGV[2]) end"
# While an item pauses before its next try, its lease is held by nobody.
_RELEASE = """
local lease, tries, token, item, milliseconds, counts = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[3], ARGV[4] == '1'
if redis.call('GET', lease) ~= token then return end
redis.call('DEL', lease)
if milliseconds ~= '0' then redis.call('SET', lease, 'paused', 'PX', milliseconds) end
if not counts and redis.call('HINCRBY', tries, item, -1) <= 0 then redis.call('HDEL', tries, item) end
"""


class LeaseLost(Exception):
    """Someone else may be working on the item now, so this process must write nothing more for it."""


@dataclass(frozen=True, slots=True)
class Claim:
    queue: str
    item: str
    token: str
    tries: int  # this one included


def add(transaction: Transaction, queue: str, item: str, delay: float = 0) -> None:
    """Put an item into a queue as if it had come `delay` seconds later. One that is there already keeps its place."""
    transaction.writes.zadd(queue, {item: transaction.now + delay}, nx=True)


def drop(transaction: Transaction, queue: str, item: str) -> None:
    """Take an item out of its queue. Whoever is working on it loses their lease."""
    transaction.writes.zrem(queue, item).hdel(keys.TRIES, item).delete(keys.lease(item))


def claim(client: Client, queue: str, most: int = 1, batch_prefix: str = "") -> list[Claim]:
    """Claim the most urgent free item, or a batch of up to `most`. An item that has failed before is claimed alone."""
    token = secrets.token_hex(8)
    arguments = (keys.lease(""), token, LEASE_SECONDS, most, batch_prefix)
    found = script(client, _CLAIM)([queue, keys.TRIES, keys.WORKERS], arguments)
    return [Claim(queue, item.decode(), token, tries) for item, tries in found]


def claim_item(transaction: Transaction, queue: str, item: str, *, take_over: bool = False) -> Claim | None:
    """Put an item into a queue, and claim it unless someone else is working on it. This try is not counted."""
    add(transaction, queue, item)
    if not take_over and transaction.read("GET", keys.lease(item)) not in (None, b"paused"):
        return None
    transaction.writes.set(keys.lease(item), token := secrets.token_hex(8), ex=LEASE_SECONDS)
    return Claim(queue, item, token, 0)


def holds(transaction: Transaction, claim: Claim) -> bool:
    """Say whether the lease still stands. The transaction commits only if that does not change."""
    return bool(transaction.read("GET", keys.lease(claim.item)) == claim.token.encode())


def need(transaction: Transaction, claim: Claim) -> None:
    """Raise `LeaseLost` unless the lease stands, and commit only if it still does."""
    if not holds(transaction, claim):
        raise LeaseLost


@contextmanager
def kept_alive(client: Client, claim: Claim) -> Iterator[None]:
    """Extend a lease from another thread for as long as the block runs."""
    done = threading.Event()

    def keep_extending() -> None:
        while not done.wait(LEASE_SECONDS / 4):
            with suppress(RedisError):
                extend(client, claim)

    threading.Thread(target=keep_extending, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def extend(client: Client, claim: Claim) -> None:
    script(client, _EXTEND)([keys.lease(claim.item)], [claim.token, LEASE_SECONDS])


def release(client: Client, claim: Claim, *, pause: float = 0, counts: bool = True) -> None:
    """Give an item back, to be claimed again after `pause` seconds. Unless it `counts`, the try is taken back."""
    arguments = (claim.token, claim.item, round(1000 * pause), int(counts))
    script(client, _RELEASE)([keys.lease(claim.item), keys.TRIES], arguments)
