"""Rewrites Redis's append-only file after an erasure: until then, the file still holds the erased text."""

import logging

from redis.exceptions import ResponseError

from core.store import keys
from core.store.connection import Client
from core.store.transaction import Transaction, transact

log = logging.getLogger(__name__)
_STARTED = b"started"


def advance(client: Client) -> bool:
    """Take the next step of a rewrite that is owed. False once none is. Safe to call from many places."""

    def body(transaction: Transaction) -> bool:
        if not (state := transaction.read("GET", keys.COMPACT)):
            return False
        info = client.info("persistence")
        if info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]:
            return True  # if it is not ours, it began before the erasure
        if state == _STARTED and info["aof_last_bgrewrite_status"] == "ok":
            transaction.writes.delete(keys.COMPACT)
            return False
        try:
            client.bgrewriteaof()
        except ResponseError as error:
            if "in progress" not in str(error):
                log.warning("Redis refused BGREWRITEAOF, so erased text stays in its file until it next rewrites it.")
                transaction.writes.delete(keys.COMPACT)
        else:
            transaction.writes.set(keys.COMPACT, _STARTED)
        return True

    return bool(client.exists(keys.COMPACT)) and transact(client, body)
