"""The task of reviewing a persona's inbox, one short slice at a time."""

import math
import time

from core.app.work.claims import MAX_TRIES, Claim
from core.app.work.services import WorkerServices
from workers.learning import SLICE_SECONDS
from workers.personas.persona_cache import PersonaCache


class ReviewTask:
    def __init__(self, services: WorkerServices, personas: PersonaCache) -> None:
        self._inbox, self._claims, self._learning = services.inbox, services.claims, services.learning
        self._personas = personas

    def run(self, claim: Claim, persona_id: str) -> None:
        """Find the waiting questions that memory is now sure of, and those that repeat an earlier one.

        A later try does not stop after a slice, because queueing the review again would reset its count of tries.
        """
        persona = self._learning.persona(persona_id)
        if not persona:
            self._claims.end(claim)
            return
        if claim.tries > MAX_TRIES:  # The questions stay in the inbox, and the next one brings another review.
            self._claims.end(claim, failure=f"the review of the inbox of {persona.qualified_name}")
            return
        deadline = time.monotonic() + SLICE_SECONDS if claim.tries == 1 else math.inf
        cached, questions = self._personas.get(persona), self._inbox.questions(persona_id)
        if self._personas.remember(cached, deadline) and cached.review_inbox(questions, deadline):
            review = cached.inbox_review
            self._inbox.record(claim, persona, questions, review.answers(), review.same_as())
        else:
            self._claims.continue_review_later(claim, persona_id)
