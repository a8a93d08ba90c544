"""Runs each persona's removals, one process at a time.

The event that forgets something only records a removal, which hides the lessons at once, and queues the persona's
clean-up. A short clean-up then runs straight away in the same thread. A long or interrupted one is left to a task
runner. Whoever holds the clean-up's lease is the only one who may write to the hidden parts of the log.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from redis.exceptions import RedisError

from core.app.forgetting.chat_cleaning import clean_chats
from core.app.forgetting.erasure import Erasure
from core.app.forgetting.log_cleaning import LogCleaning
from core.domain.personas import Persona, Removal
from core.store import chats, keys, personas
from core.store.lessons import logs
from core.store.maintenance import compaction
from core.store.queues import leases
from core.store.queues.leases import Claim, LeaseLost
from core.store.store import Store
from core.store.transaction import Transaction

log = logging.getLogger(__name__)
QUICK_LESSONS, QUICK_RECORDS = 500, 200  # up to this size, the thread that handles an event cleans a persona itself
MAX_PAUSE_SECONDS = 3600  # between tries at a clean-up that fails; it is never given up


def start(transaction: Transaction, persona: Persona, removal: Removal) -> Claim | None:
    """Record a removal and queue the clean-up. Return the claim on that, unless someone is at it already."""
    persona = replace(persona, removals=(*persona.removals, removal))
    if removal.teachers:
        transaction.put(keys.persona(persona.id), persona)
    else:
        logs.mark_changed(transaction, persona, removal.first)
    return _claim(transaction, persona.id)


def forget_all(transaction: Transaction, persona: Persona) -> Claim | None:
    """Delete a whole log, and queue the cleaning of its chats. A clean-up or an import that is under way stops."""
    logs.delete_all(transaction, persona, left_to_do=(Removal(1, 0, "all forgotten"),))
    return _claim(transaction, persona.id, take_over=True)


def delete_persona(transaction: Transaction, persona: Persona) -> Claim | None:
    personas.delete(transaction, persona)
    return _claim(transaction, persona.id, take_over=True)


def _claim(transaction: Transaction, persona_id: str, *, take_over: bool = False) -> Claim | None:
    return leases.claim_item(transaction, keys.CLEANUPS, keys.cleanup(persona_id), take_over=take_over)


class Cleanups:
    def __init__(self, store: Store) -> None:
        self._store = store

    def try_quickly(self, claim: Claim) -> bool:
        """Do a claimed clean-up if it is short, and say whether it was. Otherwise leave it in the queue."""
        with suppress(LeaseLost, RedisError):
            if self._is_small(claim.item.removeprefix(keys.cleanup(""))):
                self._run(claim)
                return True
            leases.release(self._store.client, claim, counts=False)
        return False

    def _is_small(self, persona_id: str) -> bool:
        client = self._store.client
        records = sum(chats.count_tracked(client, whose) for whose in (persona_id, keys.stating(persona_id)))
        return logs.size(client, persona_id) <= QUICK_LESSONS and records <= QUICK_RECORDS

    def run_next(self) -> bool:
        """Do one clean-up that nobody holds, and return False if there is none."""
        for claim in leases.claim(self._store.client, keys.CLEANUPS):
            try:
                with suppress(LeaseLost), leases.kept_alive(self._store.client, claim):
                    self._run(claim)
            except RedisError:
                raise
            except Exception:
                log.exception("Try %d at cleaning up forgotten lessons failed.", claim.tries)
                leases.release(self._store.client, claim, pause=min(2**claim.tries, MAX_PAUSE_SECONDS))
            return True
        return False

    def finish(self, persona_id: str) -> None:
        """Return once the removals that a persona has now are done, and do them here unless someone else is."""
        persona = personas.read(self._store.client, persona_id)
        awaited = {each for each in persona.removals if each.reason != "unfinished import"} if persona else set()
        while persona and awaited & set(persona.removals):
            if claim := self._store.transact(lambda transaction: _claim(transaction, persona_id)):
                with suppress(LeaseLost), leases.kept_alive(self._store.client, claim):
                    self._run(claim)
            else:
                time.sleep(0.05)
            persona = personas.read(self._store.client, persona_id)

    @contextmanager
    def exclusive(self, persona_id: str) -> Iterator[Claim]:
        """Hold a persona's clean-up for the block, and do its removals before the block and after it."""
        while not (claim := self._store.transact(lambda transaction: _claim(transaction, persona_id))):
            time.sleep(0.05)
        with leases.kept_alive(self._store.client, claim):
            self._run(claim, keep_claim=True)
            try:
                yield claim
            finally:
                with suppress(LeaseLost, RedisError):  # the clean-up then stays in the queue
                    self._run(claim)

    def _run(self, claim: Claim, *, keep_claim: bool = False) -> None:
        """Carry out the persona's removals in order."""
        persona_id = claim.item.removeprefix(keys.cleanup(""))
        while True:
            persona = personas.read(self._store.client, persona_id)
            removal = persona.removals[0] if persona and persona.removals else None
            if not persona:
                clean_chats(self._store, persona_id, Erasure(None))
            elif removal:
                LogCleaning(self._store, claim, persona, removal).run()
            elif keep_claim:
                return
            finish = partial(_finish, claim=claim, persona_id=persona_id, done=removal, keep_claim=keep_claim)
            if self._store.transact(finish):
                return


def _finish(transaction: Transaction, claim: Claim, persona_id: str, done: Removal | None, keep_claim: bool) -> bool:
    """Take a finished removal off its persona, and say whether the clean-up is over."""
    leases.need(transaction, claim)
    if persona := personas.get(transaction, persona_id):
        left = persona.removals[1:] if done else persona.removals
        transaction.put(keys.persona(persona_id), replace(persona, removals=left))
    else:
        left = ()
        chats.stop_tracking(transaction, persona_id)
        chats.stop_tracking(transaction, keys.stating(persona_id))
    if done or not persona:
        compaction.request(transaction)
    if not (left or keep_claim):
        leases.drop(transaction, claim.queue, claim.item)
    return not left
