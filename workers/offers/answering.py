"""The task of answering: candidates for the messages that wait, all generated in one batch."""

import logging
import math
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from core.app.work.claims import MAX_TRIES, Claim
from core.app.work.requests import ClaimedRequest
from core.app.work.services import WorkerServices
from core.domain.chats import Request
from core.domain.lessons import FeedbackKind, Turn
from core.errors import StoreFull
from core.model.interruptions import allow_interruption
from core.model.plan import Plan, generate_offers
from core.model.responder import Responder
from core.model.shared_models import Models
from workers.learning import SLICE_SECONDS
from workers.offers.recalling import Recalled, Recaller
from workers.offers.server_offers import ServerOffers, WaitingOffer
from workers.personas.persona_cache import PersonaCache

log = logging.getLogger(__name__)
FRESH_STEPS = 3  # An offer waits for this many steps. A longer backlog comes from an import or a rebuild.


class AnsweringTask:
    def __init__(self, services: WorkerServices, personas: PersonaCache, models: Models, waiting: ServerOffers) -> None:
        self._requests, self._learning = services.requests, services.learning
        self._personas, self._settings, self._probe = personas, models.settings, models.probe
        self._server, self._waiting = models.server, waiting
        self._recaller = Recaller(services.statements, models)
        self._guard = models.guard
        self._model_name = f"{Path(models.settings.model).name}@{models.weights_id}"

    def run(self, claims: Sequence[Claim]) -> None:
        """Make an offer for each claimed request, and record each one as soon as it is ready.

        An offer that needs a model server is only started here, and `finish` records it.
        """
        planned: dict[Plan, ClaimedRequest] = {}
        for claim in claims:
            if (claimed := self._requests.read(claim)) and (plan := self._plan_or_settle(claimed)):
                if self._server and plan.order.count:
                    self._waiting.start(self._server, claimed, plan, self._settings.max_tokens)
                else:
                    planned[plan] = claimed
            allow_interruption()
        for plan in generate_offers(list(planned), self._settings.max_tokens):
            self._record(planned[plan], plan)

    def finish(self, offer: WaitingOffer) -> None:
        """Record an offer that the model server is done with, even if it wrote nothing, or have it write some more."""
        assert self._server, "only an offer for a server waits"
        plan, written = offer.plan, offer.written.result()
        if written.error:
            log.warning("%s", written.error)
        if plan.take(written.replies):
            self._record(offer.claimed, plan, server_failed=bool(written.error and not plan.generated))
        else:
            self._waiting.start(self._server, offer.claimed, plan, self._settings.max_tokens)

    def settle_without_persona(self, claimed: ClaimedRequest) -> bool:
        """Record the result of a request that keeps failing or that is feedback, and say whether it was either."""
        if claimed.claim.tries > MAX_TRIES:
            self._requests.give_up(claimed)
        elif claimed.may_be_feedback and (kind := self._feedback_in(claimed.request)):
            self._requests.record_feedback(claimed, kind)
        else:
            return False
        return True

    def _feedback_in(self, request: Request) -> FeedbackKind | None:
        """Return the kind of feedback that a message is. Words of distress are none, since they need a reply."""
        kind = request.feedback_kind or (self._probe([request.message])[0] if self._probe else None)
        return None if not kind or self._guard.read(request.message).is_distressed else kind

    def answer_from_memory(self, claimed: ClaimedRequest, model: Responder) -> None:
        """Record the result of a search or a lookup."""
        message = claimed.request.message
        if claimed.request.style == "search":
            self._requests.record_found(claimed, model.search(message))
        else:
            lookup = model.look_up(message, claimed.context, claimed.asker.language)
            self._requests.record_lookup(claimed, lookup, model=self._model_name)

    def _plan_or_settle(self, claimed: ClaimedRequest) -> Plan | None:
        """Return the plan for a request's offer. If it gets no offer now, record what it gets and return None."""
        if self.settle_without_persona(claimed):
            return None
        if not (model := self._catch_up(claimed)):
            self._requests.put_back(claimed)
        elif claimed.needs_only_memory:
            self.answer_from_memory(claimed, model)
        elif plan := _plan(model, claimed, self._recaller.recall(claimed, model.answers)):
            return plan
        else:
            self._requests.record_end_of_drill(claimed)
        return None

    def _catch_up(self, claimed: ClaimedRequest) -> Responder | None:
        """Return the persona's model, with every lesson in memory and, for an offer, the last few in its weights.

        Return None if there is more to remember than fits a slice, so that only this request waits for the rest. A
        later try takes no step, because a step may be what failed. Nor does it stop after a slice, because putting the
        request back would reset its count of tries.
        """
        is_first_try = claimed.claim.tries == 1
        cached = self._personas.get(claimed.persona)
        if not self._personas.remember(cached, time.monotonic() + SLICE_SECONDS if is_first_try else math.inf):
            return None
        if claimed.needs_only_memory:
            return cached.model
        allowed = FRESH_STEPS + cached.save_every - 1
        lessons = cached.untrained(allowed + 1)
        if len(lessons) > allowed:
            self._learning.request(claimed.persona.id)  # After a change of model, nothing else has asked for that.
        elif lessons and is_first_try:
            cached.train(lessons, deadline=math.inf)
            with suppress(StoreFull):
                cached.save()
        return cached.model

    def _record(self, claimed: ClaimedRequest, plan: Plan, *, server_failed: bool = False) -> None:
        """Store a finished offer. After a direct reply, have the chat's next prompt read ahead."""
        request, is_sure = claimed.request, bool(plan.sure)
        is_shuffled = self._settings.shuffle and request.style != "reply"  # A plain reply is the best candidate.
        candidates = tuple(plan.offer(random.Random(request.id) if is_shuffled else None))
        if server_failed and request.style == "reply":  # An unsure taught reply must not move up in place of one.
            candidates = ()
        message = plan.order.prompt.message
        candidates = self._recaller.marked(candidates, plan.personal, message)
        lookup = None if request.style == "drill" else plan.lookup
        self._requests.record_candidates(
            claimed,
            candidates,
            model=self._model_name,
            sure=is_sure,
            message=message,
            lookup=lookup,
            server_failed=server_failed,
            recalled=plan.personal,
        )
        if candidates and (request.style == "reply" or (request.style == "auto" and is_sure)):
            self._personas.expect(claimed.persona, [*claimed.context, Turn(request.message, candidates[0].text)])


def _plan(model: Responder, claimed: ClaimedRequest, recalled: Recalled) -> Plan | None:
    """Plan a request's offer.

    A drill asks the first of its messages that makes sense alone and that memory is unsure of. Without one, the
    result is None.
    """
    request, persona, description = claimed.request, claimed.persona, claimed.persona.description
    kind = persona.kind if model.memory or persona.kind_is_chosen else "character"  # as the rules decide it
    if request.style == "drill":
        messages = (message for message in request.choices if not model.needs_context(message))
        plans = (model.plan(message, (), description, kind=kind) for message in messages)
        return next((plan for plan in plans if not plan.sure), None)
    brief = request.style in ("reply", "auto")
    plan = model.plan(
        request.message,
        claimed.context,
        description,
        brief=brief,
        kind=kind,
        recalled=recalled.for_prompt,
        language=claimed.asker.language,
    )
    plan.personal = recalled.sources
    plan.screen.is_direct = request.style == "reply"  # Unless memory is sure, /auto brings an offer.
    # A program gets the whole lookup from either kind.
    if request.style == "query" and kind == "character" and not plan.lookup.care:
        plan.lookup = replace(model.look_up(request.message, claimed.context), care="")
    return plan
