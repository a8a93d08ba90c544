"""The task of looking up: an asker's question or a teacher's search, which memory alone answers."""

from collections.abc import Sequence

from core.app.work.claims import Claim
from core.app.work.requests import Requests
from workers.offers.answering import AnsweringTask
from workers.personas.persona_cache import PersonaCache


class LookupTask:
    """This may run in the middle of any other task, so it touches neither the backbone nor a persona's weights."""

    def __init__(self, requests: Requests, personas: PersonaCache, answering: AnsweringTask) -> None:
        self._requests, self._personas, self._answering = requests, personas, answering

    def run(self, claims: Sequence[Claim]) -> None:
        """Answer each claimed request. One whose persona takes long to load is moved to the queue of offers."""
        for claim in claims:
            claimed = self._requests.read(claim)
            # If the chat has asked for an offer since the claim, the claim is lost and that request is queued anew.
            if not claimed or not claimed.needs_only_memory or self._answering.settle_without_persona(claimed):
                continue
            if model := self._personas.with_memory_at_once(claimed.persona):
                self._answering.answer_from_memory(claimed, model)
            else:
                self._requests.put_back(claimed)
