"""Has Redis rewrite its append-only file after something was forgotten, since until then the file still holds it."""

import logging

from redis.exceptions import ResponseError

from core.store import keys
from core.store.connection import Client, run_id
from core.store.transaction import Transaction, transact

log = logging.getLogger(__name__)
MIN_PAUSE_SECONDS = 30  # from the start of one rewrite to that of the next
PAUSE_PER_REWRITE_SECOND = 4  # so that a large store spends at most a quarter of its time being rewritten
PAUSE_AFTER_FAILURE_SECONDS = 600  # on a nearly full disk, each try could fill it


def request(transaction: Transaction) -> None:
    """Note that a rewrite is owed which starts after this transaction."""
    transaction.writes.set(keys.COMPACT, transaction.now)


def advance(client: Client, *, at_once: bool = False) -> bool:
    """Take the next step of a rewrite that is owed, and return False once none is. Any process may call this.

    A rewrite waits for the pause after the one before, unless it is wanted `at_once`.
    """

    def body(transaction: Transaction) -> bool:
        if not (state := transaction.read("GET", keys.COMPACT)):
            return False
        info = client.info("persistence")
        if not info.get("aof_enabled"):  # A rewrite would make the very file that this server does without.
            transaction.writes.delete(keys.COMPACT)
            return False
        if info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]:
            return True  # if we did not start it, it began too early to count
        has_failed = info["aof_last_bgrewrite_status"] != "ok"
        if state == _started_mark(client) and not has_failed:
            transaction.writes.delete(keys.COMPACT)
            return False
        if at_once or not client.exists(keys.COMPACT_PAUSE):
            pause = max(MIN_PAUSE_SECONDS, PAUSE_PER_REWRITE_SECOND * info["aof_last_rewrite_time_sec"])
            _start(transaction, PAUSE_AFTER_FAILURE_SECONDS if has_failed else pause)
        return True

    return bool(client.exists(keys.COMPACT)) and transact(client, body)


def _start(transaction: Transaction, pause: int) -> None:
    mark = _started_mark(transaction.client)
    try:
        transaction.client.bgrewriteaof()
    except ResponseError as error:
        if "in progress" not in str(error):
            log.warning("Redis refused BGREWRITEAOF, so forgotten text stays in its file until it next rewrites it.")
            transaction.writes.delete(keys.COMPACT)
    else:
        # The pause is stored on its own, so that it holds even if more is forgotten before this transaction commits.
        transact(transaction.client, lambda other: other.writes.set(keys.COMPACT_PAUSE, 1, ex=pause))
        transaction.writes.set(keys.COMPACT, mark)


def _started_mark(client: Client) -> bytes:
    """Return the state of a rewrite that this run of Redis has started. A restart may have cut an earlier one short."""
    return f"started by {run_id(client)}".encode()
