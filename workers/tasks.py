"""The two things that a worker does with a claim: propose candidates, or learn lessons."""

import logging
import random
import time
from dataclasses import replace

from core.chat.events import Event, Proposed
from core.chat.state import Desk
from core.lessons import Candidate
from core.personas import Persona
from core.settings import Settings
from core.store import chats, forgetting, keys, logs, work
from core.store.store import Store
from core.store.transaction import Transaction
from core.store.work import MAX_TRIES, Claim
from workers.classroom import Classroom, Seat

log = logging.getLogger(__name__)
SLICE_SECONDS = 0.2  # of learning, before offers get their turn
FRESH_STEPS = 3  # an offer waits for this many; a longer backlog is an import or a rebuild


class Tasks:
    def __init__(self, store: Store, classroom: Classroom, settings: Settings) -> None:
        self._store, self._classroom, self._settings = store, classroom, settings

    def run(self, claim: Claim) -> None:
        if claim.persona:
            self._learn(claim, claim.persona)
        else:
            self._propose(claim)

    def _propose(self, claim: Claim) -> None:
        desk = self._store.desk(claim.item)
        request = desk.request if desk else None
        persona = self._store.persona(request.persona) if request else None
        candidates: list[Candidate] = []
        if request and persona and claim.tries <= MAX_TRIES:
            # Only an offer is shuffled: a plain reply is the best candidate.
            rng = random.Random(request.id) if self._settings.shuffle and request.style != "reply" else None
            student = self._catch_up(persona, with_steps=claim.tries == 1).student
            candidates = student.propose(request.message, request.context, persona.description, rng)

        def body(transaction: Transaction) -> None:
            if not work.holds(transaction, claim):
                return None
            current = transaction.get(claim.item, Desk)
            if not request or not current or not current.request:
                return work.drop(transaction, claim.item)
            if persona and _has_forgotten(transaction, persona):
                return work.add_request(transaction, claim.item)  # the candidates may hold what was forgotten
            if claim.tries > MAX_TRIES:
                work.set_aside(transaction, f"a message on {current.place.platform.partition(':')[0]}")
            result = Proposed(request.id, tuple(candidates), self._classroom.model)
            chats.handle(transaction, Event(current.place, current.person, result))
            return None

        self._store.transact(body)

    def _catch_up(self, persona: Persona, *, with_steps: bool) -> Seat:
        """Every lesson in memory, and the last few in the weights. A second try does without: one may be at fault."""
        seat = self._classroom.seat(persona)
        self._classroom.remember(persona, seat)
        allowed = FRESH_STEPS + seat.student.weights.save_every - 1
        lessons = self._classroom.unpractised(persona, seat, allowed + 1)
        if len(lessons) > allowed:
            if not self._store.work.is_learning(persona.id):  # the model has changed
                self._store.transact(lambda transaction: work.add_learning(transaction, persona.id))
        elif with_steps:
            self._classroom.practise(persona, seat, lessons, float("inf"), save=False)
        return seat

    def _learn(self, claim: Claim, persona_id: str) -> None:
        """One slice. After a failure it is one step, saved at once, so that a lesson at fault can be told."""
        persona = self._store.persona(persona_id)
        done, culprit = True, None
        if persona:
            deadline = time.monotonic() + SLICE_SECONDS
            if claim.tries > 1:
                self._classroom.dismiss(persona_id)
            seat = self._classroom.seat(persona)
            if claim.tries > 2 * MAX_TRIES:
                log.error("Gave up on learning for persona %s until its next lesson.", persona_id)
            elif done := self._classroom.remember(persona, seat, deadline if claim.tries == 1 else float("inf")):
                lessons = self._classroom.unpractised(persona, seat, 64 if claim.tries == 1 else 1)
                if lessons and claim.tries > MAX_TRIES:
                    culprit = lessons[0]
                else:
                    self._classroom.practise(persona, seat, lessons, deadline, save=claim.tries > 1)
                done = not self._classroom.unpractised(persona, seat, 1)

        def body(transaction: Transaction) -> None:
            if not work.holds(transaction, claim):
                return
            work.drop(transaction, claim.item)
            current = transaction.get(keys.persona(persona_id), Persona)
            if not persona or not current:
                return
            if culprit and current.epoch == persona.epoch:
                # Written into the log, so that every replay skips the same step. Memory keeps the lesson.
                logs.rewrite(transaction, persona_id, replace(culprit, failed=True))
                work.set_aside(transaction, f"the step for lesson {culprit.number} of {current.qualified_name}")
                forgetting.retrain_from(transaction, current, culprit.number)
            elif not done or (current.last, current.epoch) != (persona.last, persona.epoch):
                work.add_learning(transaction, persona_id)
            elif claim.tries > 2 * MAX_TRIES:
                work.set_aside(transaction, f"learning for {current.qualified_name}")

        self._store.transact(body)


def _has_forgotten(transaction: Transaction, persona: Persona) -> bool:
    current = transaction.get(keys.persona(persona.id), Persona)
    return current is not None and current.epoch != persona.epoch
