"""The task of learning: one short slice of a persona's backlog at a time, so that offers never wait for long."""

import math
import time

from core.app.work.caches import ModelCaches
from core.app.work.claims import MAX_TRIES, Claim
from core.app.work.learning import Learning
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from workers.personas.persona_cache import PersonaCache

SLICE_SECONDS = 0.05  # which another chat's offer may have to wait
STEPS_PER_SLICE = 64
MAX_TRIES_IN_ALL = 2 * MAX_TRIES  # The later tries take no step, so if they fail too, no step is at fault.


class LearningTask:
    def __init__(self, learning: Learning, personas: PersonaCache, caches: ModelCaches) -> None:
        self._learning, self._personas, self._caches = learning, personas, caches

    def run(self, claim: Claim, persona_id: str) -> None:
        """Learn one slice of a persona's backlog, and record how far that got."""
        persona = self._learning.persona(persona_id)
        if not persona:
            self._learning.record_progress(claim, None, done=True)
        elif claim.tries <= 1:
            self._learning.record_progress(claim, persona, done=self._learn_slice(persona))
        elif claim.tries <= MAX_TRIES_IN_ALL:
            self._learn_one_step(claim, persona)
        else:
            self._learning.give_up(claim, persona)

    def _learn_slice(self, persona: Persona) -> bool:
        """Remember lessons and take their steps until the time is up, and say whether all are learned."""
        deadline = time.monotonic() + SLICE_SECONDS
        cached = self._personas.get(persona)
        if not self._personas.remember(cached, deadline):
            return False
        self._expect_next_message(persona, cached.train(cached.untrained(STEPS_PER_SLICE), deadline))
        cached.save()
        return not cached.untrained(1)

    def _learn_one_step(self, claim: Claim, persona: Persona) -> None:
        """After a failure, take only the first step after the newest checkpoint, or skip it if it keeps failing.

        Every worker then tries the same step, so the count of tries says which lesson is at fault, even if that
        lesson ends the worker's process.
        """
        self._personas.discard_weights(persona.id)
        cached = self._personas.get(persona)
        self._personas.remember(cached, deadline=math.inf)
        lessons = cached.untrained(1)
        if lessons and claim.tries > MAX_TRIES:
            self._learning.skip_step(claim, persona, lessons[0].number, self._caches)
            return
        cached.train(lessons, deadline=math.inf)
        cached.save(even_if_early=True)
        self._learning.record_progress(claim, persona, done=not cached.untrained(1))

    def _expect_next_message(self, persona: Persona, lesson: Lesson | None) -> None:
        """If the newest lesson was just learned, expect its teacher to go on with that conversation."""
        if lesson and lesson.number == persona.last and not lesson.rejected:
            self._personas.expect(persona, (*lesson.context, lesson.turn))
