"""The personas that a worker holds, and the choice of which ones to drop when they take too much memory."""

import gc
import math
import time
from collections.abc import Callable, Sequence

from core.app.work.caches import ModelCaches
from core.domain.lessons import CONTEXT_TURNS, Turn
from core.domain.personas import Persona
from core.model.responder import Responder
from core.model.shared_models import Models
from workers.personas.cached_persona import READ_AT_ONCE, CachedPersona
from workers.personas.vectors import EMBED_AT_ONCE

MAX_PERSONAS = 256
MAX_MEMORY_BYTES = 2 * 2**30  # for the memories of all personas but the largest
MAX_WEIGHT_BYTES = 768 * 2**20  # for the weights of all personas but the one in use
MOMENT_SECONDS = 0.03  # for which one persona's loading may keep the askers of others waiting
FREEZE_BYTES = 4 * 2**20  # of new memories, after which the garbage collector is told to leave them alone
FIXED_LOAD_COST = 2**17  # Making and restoring the weights is counted like loading this many bytes of lessons.


class PersonaCache:
    def __init__(self, models: Models, caches: ModelCaches, on_progress: Callable[[], None]) -> None:
        """Make an empty cache. `on_progress` is called after each small part of a long load or of training."""
        self._models, self._caches, self._on_progress = models, caches, on_progress
        self._personas: dict[str, CachedPersona] = {}
        self._uses = self._unfrozen_bytes = 0
        self._last_use: dict[str, int] = {}  # persona id -> the value of `_uses` at that time
        self._expected: tuple[Persona, Sequence[Turn]] | None = None

    def take_over(self, other: "PersonaCache") -> None:
        """Take the personas of a cache whose models have the same encoders. Their memories stay as they are."""
        self._personas, self._uses, self._last_use = other._personas, other._uses, other._last_use
        for cached in self._personas.values():
            cached.change_models(self._models, self._caches)

    def clear(self) -> None:
        self._personas, self._last_use, self._expected = {}, {}, None

    def get(self, persona: Persona) -> CachedPersona:
        """Return a persona with its newest checkpoint. Its memory may differ from its log until `remember`."""
        cached = self._use(persona)
        cached.refresh(persona)
        return cached

    def with_memory_at_once(self, persona: Persona) -> Responder | None:
        """Return a persona's model with its whole log in memory, unless that takes more than a moment.

        The weights are left as they are. A persona that the interrupted task is working on is not changed at all.
        Before there is a backbone, a persona gets all the time it needs, since no other task could load it.
        """
        cached = self._use(persona)
        if not cached.remembers_all_of(persona):
            if cached.is_busy:
                return None
            cached.refresh_memory(persona)
            deadline = time.monotonic() + MOMENT_SECONDS if self._models.can_generate else math.inf
            if not self.remember(cached, deadline, page_size=EMBED_AT_ONCE if deadline < math.inf else READ_AT_ONCE):
                return None
        return cached.model

    def remember(self, cached: CachedPersona, deadline: float, page_size: int = READ_AT_ONCE) -> bool:
        """Put the rest of a persona's log into its memory, and return False if the deadline comes first."""
        size = cached.model.memory_bytes
        is_complete = cached.remember(deadline, page_size)
        if cached.model.memory_bytes > size:
            self._evict(in_use=cached.persona.id)
            self._freeze(cached.model.memory_bytes - size)
        return is_complete

    def remember_some(self, persona: Persona) -> bool:
        """Put more of a persona's log into its memory for a moment, and say whether all of it is there."""
        cached = self._use(persona)
        cached.refresh_memory(persona)
        return self.remember(cached, time.monotonic() + MOMENT_SECONDS, page_size=EMBED_AT_ONCE)

    def discard_weights(self, persona_id: str) -> None:
        """Have the next use of a persona start from its newest checkpoint."""
        if cached := self._personas.get(persona_id):
            cached.discard_weights()

    def expect(self, persona: Persona, turns: Sequence[Turn]) -> None:
        """Note the turns that a chat has just had, because its next message is the likeliest to come."""
        self._expected = persona, turns[-CONTEXT_TURNS:]

    def read_ahead(self) -> None:
        """Have the generator read the start of the prompt that is expected next, if there is one."""
        if not self._expected:
            return
        (persona, turns), self._expected = self._expected, None
        if cached := self._personas.get(persona.id):
            cached.model.anticipate(turns, persona.description)

    def _use(self, persona: Persona) -> CachedPersona:
        """Return a persona as it is held, or an empty one, and note that it was used."""
        is_new = persona.id not in self._personas
        if is_new:
            self._personas[persona.id] = CachedPersona(persona, self._models, self._caches, self._on_progress)
        self._uses += 1
        self._last_use[persona.id] = self._uses
        if is_new:
            self._evict(in_use=persona.id)
        return self._personas[persona.id]

    def _freeze(self, added_bytes: int) -> None:
        """Keep memories out of the garbage collector's rounds, each of which would stop the worker for longer.

        A frozen object is still freed when its last reference goes, and a persona holds no cycle of references.
        """
        self._unfrozen_bytes += added_bytes
        if self._unfrozen_bytes >= FREEZE_BYTES:
            self._unfrozen_bytes = 0
            gc.collect()
            gc.freeze()

    def _evict(self, in_use: str) -> None:
        """Drop personas until the rest fit the limits. The one in use and the one with the largest memory stay.

        The first to go is the one that has been idle longest for what it costs to load again. So a large persona
        outlasts thousands of small ones that come and go.
        """
        memories = {each: cached.model.memory_bytes for each, cached in self._personas.items()}
        largest = max(memories, key=lambda each: (memories[each], self._last_use[each]))

        def idleness_per_cost(persona_id: str) -> float:
            return (self._uses - self._last_use[persona_id]) / (FIXED_LOAD_COST + memories[persona_id])

        while self._is_over_limit(largest, in_use) and (droppable := self._personas.keys() - {largest, in_use}):
            dropped = max(droppable, key=idleness_per_cost)
            del self._personas[dropped], self._last_use[dropped]

    def _is_over_limit(self, largest: str, in_use: str) -> bool:
        memory = sum(cached.model.memory_bytes for each, cached in self._personas.items() if each != largest)
        weights = sum(cached.weight_bytes for each, cached in self._personas.items() if each != in_use)
        return len(self._personas) > MAX_PERSONAS or memory > MAX_MEMORY_BYTES or weights > MAX_WEIGHT_BYTES
