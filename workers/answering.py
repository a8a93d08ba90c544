"""A worker's main task: candidates for the messages that wait, all in one batch."""

import random
import time
from dataclasses import dataclass
from functools import partial

from core.chat.events import Event, Proposed, Recognised
from core.chat.state import Desk, Request
from core.domain.lessons import Turn
from core.domain.personas import Persona
from core.model.persona_model import PersonaModel
from core.model.plan import Plan, generate_offers
from core.settings import Settings
from core.store import chats, keys, leases, work
from core.store.leases import Claim
from core.store.store import Store
from core.store.transaction import Transaction
from core.store.work import MAX_TRIES
from workers.learning import SLICE_SECONDS
from workers.persona_cache import CachedPersona, PersonaCache

FRESH_STEPS = 3  # an offer waits for this many; a longer backlog is an import or a rebuild


@dataclass(frozen=True, slots=True)
class Case:
    claim: Claim
    request: Request | None
    persona: Persona | None  # as it was when the work began


def answer(store: Store, classroom: PersonaCache, settings: Settings, claims: list[Claim]) -> None:
    cases: dict[Plan, Case] = {}
    for claim in claims:
        request = desk.request if (desk := store.desk(claim.item)) else None
        case = Case(claim, request, store.persona(request.persona) if request else None)
        if request and case.persona and claim.tries <= MAX_TRIES:
            if request.about and classroom.probe and (kind := classroom.probe([request.message])[0]):
                store.transact(partial(_record, case=case, result=Recognised(request.id, kind)))
                continue
            if not (seat := _catch_up(store, classroom, case.persona, with_steps=claim.tries == 1)):
                store.transact(partial(_requeue, claim=claim))
                continue
            if plan := _plan(seat.student, request, case.persona.description):
                cases[plan] = case
                continue
        nothing = Proposed(request.id if request else "", exhausted=claim.tries <= MAX_TRIES)
        store.transact(partial(_record, case=case, result=nothing))
    for plan in generate_offers(list(cases), settings.max_tokens):
        case = cases[plan]
        request, persona = case.request, case.persona
        assert request and persona
        shuffled = settings.shuffle and request.style != "reply"  # a plain reply is the best candidate
        candidates = tuple(plan.offer(random.Random(request.id) if shuffled else None))
        result = Proposed(request.id, candidates, classroom.model, bool(plan.sure), plan.order.prompt.message)
        store.transact(partial(_record, case=case, result=result))
        if candidates and (request.style == "reply" or (request.style == "auto" and plan.sure)):
            said = Turn(request.message, candidates[0].text)
            classroom.expect(persona, [*(exchange.turn for exchange in request.context), said])


def _plan(student: PersonaModel, request: Request, description: str) -> Plan | None:
    """None if a drill has no message left that memory is unsure of, and that makes sense alone."""
    if request.style != "drill":
        context = [exchange.turn for exchange in request.context]
        return student.plan(request.message, context, description, brief=request.style in ("reply", "auto"))
    plans = (
        student.plan(message, (), description) for message in request.choices if not student.needs_context(message)
    )
    return next((plan for plan in plans if not plan.sure), None)


def _catch_up(store: Store, classroom: PersonaCache, persona: Persona, *, with_steps: bool) -> CachedPersona | None:
    """Every lesson in memory, and the last few in the weights. A second try does without: one may be at fault.

    None if there is more to remember than fits a slice. Then this message waits for that, and others do not.
    """
    seat = classroom.seat(persona)
    if not classroom.remember(persona, seat, time.monotonic() + SLICE_SECONDS):
        return None
    allowed = FRESH_STEPS + seat.student.weights.save_every - 1
    lessons = classroom.untrained(persona, seat, allowed + 1)
    if len(lessons) > allowed:
        if not store.work.is_learning(persona.id):  # the model has changed
            store.transact(lambda transaction: work.add_learning(transaction, persona.id))
    elif with_steps:
        classroom.train(persona, seat, lessons, float("inf"), save=False)
    return seat


def _requeue(transaction: Transaction, claim: Claim) -> None:
    if leases.holds(transaction, claim):
        work.add_request(transaction, claim.item)


def _record(transaction: Transaction, case: Case, result: Proposed | Recognised) -> None:
    claim = case.claim
    if not leases.holds(transaction, claim):
        return
    desk = transaction.get(claim.item, Desk)
    current = case.persona and transaction.get(keys.persona(case.persona.id), Persona)
    if not desk or not desk.request:
        work.drop(transaction, claim.item)
    elif case.persona and current and current.epoch != case.persona.epoch:
        work.add_request(transaction, claim.item)  # the candidates may hold what was forgotten meanwhile
    else:
        if claim.tries > MAX_TRIES:
            work.set_aside(transaction, f"a message on {desk.place.interface}")
        chats.handle(transaction, Event(desk.place, desk.person, result))
