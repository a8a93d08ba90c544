"""A worker's other task: one slice of learning for one persona."""

import time
from dataclasses import replace

from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.store import keys, leases, logs, work
from core.store.leases import Claim
from core.store.store import Store
from core.store.transaction import Transaction
from core.store.work import MAX_TRIES
from workers.persona_cache import PersonaCache

SLICE_SECONDS = 0.2  # before offers get their turn
HOPELESS = 2 * MAX_TRIES  # then no one step is at fault, and the persona waits for its next lesson


def learn(store: Store, classroom: PersonaCache, claim: Claim, persona_id: str) -> None:
    persona = store.persona(persona_id)
    done, culprit = _slice(classroom, persona, claim.tries) if persona and claim.tries <= HOPELESS else (True, None)

    def record(transaction: Transaction) -> None:
        if not leases.holds(transaction, claim):
            return
        work.drop(transaction, claim.item)
        current = transaction.get(keys.persona(persona_id), Persona)
        if not persona or not current:
            return
        if culprit and current.epoch == persona.epoch:
            # Written into the log, so that every replay skips the same step. Memory keeps the lesson.
            logs.rewrite(transaction, persona_id, [(culprit, replace(culprit, trains=False))])
            work.set_aside(transaction, f"the step for lesson {culprit.number} of {current.qualified_name}")
            logs.mark_changed(transaction, current, culprit.number)
        elif not done or (current.last, current.epoch) != (persona.last, persona.epoch):
            work.add_learning(transaction, persona_id)
        elif claim.tries > HOPELESS:
            work.set_aside(transaction, f"learning for {current.qualified_name}")

    store.transact(record)


def _slice(classroom: PersonaCache, persona: Persona, tries: int) -> tuple[bool, Lesson | None]:
    """Whether all is learned, and the lesson to give up on, if there is one.

    After a failure a slice is one step from the checkpoint, saved at once. So what fails three times is one lesson.
    """
    careful, deadline = tries > 1, time.monotonic() + SLICE_SECONDS
    if careful:
        classroom.dismiss(persona.id)
    seat = classroom.seat(persona)
    if not classroom.remember(persona, seat, float("inf") if careful else deadline):
        return False, None
    lessons = classroom.untrained(persona, seat, 1 if careful else 64)
    if lessons and tries > MAX_TRIES:
        return False, lessons[0]
    classroom.train(persona, seat, lessons, deadline, save=careful)
    return not classroom.untrained(persona, seat, 1), None
