"""Puts helpdesks' new lessons into memory while the backbone is still loading, so that their answers work early."""

import logging
import math
import time

from core.app.errors import StoreError
from core.app.work.learning import Learning
from core.domain.personas import Persona
from workers.personas.persona_cache import PersonaCache

log = logging.getLogger(__name__)
LOOK_SECONDS = 0.5  # between two looks for helpdesks with new lessons


class Preloading:
    """This claims nothing. The personas' learning stays queued, and finds the vectors in the cache."""

    def __init__(self, learning: Learning, personas: PersonaCache) -> None:
        self._learning, self._personas = learning, personas
        self._waiting: list[Persona] = []
        self._done: dict[str, tuple[int, int]] = {}  # persona id -> its epoch and last lesson at that time
        self._next_look = -math.inf

    def take_turn(self) -> bool:
        """Remember a few lessons, and return False if there are none to remember."""
        if not self._waiting and time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + LOOK_SECONDS
            helpdesks = (each for each in self._learning.waiting_personas() if each.kind == "helpdesk")
            self._waiting = [each for each in helpdesks if self._done.get(each.id) != (each.epoch, each.last)]
        if not self._waiting:
            return False
        persona = self._learning.persona(self._waiting[-1].id)  # An asker may have brought a newer record meanwhile.
        if not persona or self._remember_some(persona):
            self._waiting.pop()
            self._done |= {persona.id: (persona.epoch, persona.last)} if persona else {}
        return True

    def _remember_some(self, persona: Persona) -> bool:
        """Say whether nothing is left to do for a persona. A failure is left to its learning, which records it."""
        try:
            return self._personas.remember_some(persona)
        except StoreError:
            raise
        except Exception:
            log.exception("Loading persona %s early failed.", persona.id)
            return True
