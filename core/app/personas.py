"""Reads personas and their lessons, outside any chat."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import repeat

from core.app.forgetting.cleanups import Cleanups
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.store import personas
from core.store.lessons import logs
from core.store.store import Store


class Personas:
    def __init__(self, store: Store, cleanups: Cleanups) -> None:
        self._client, self._cleanups = store.client, cleanups

    def get(self, persona_id: str) -> Persona | None:
        return personas.read(self._client, persona_id)

    def all(self) -> list[Persona]:
        return sorted(personas.read_all(self._client), key=lambda persona: persona.qualified_name)

    def counts(self, these: Sequence[Persona]) -> list[int]:
        return logs.counts(self._client, these)

    def lessons(self, persona_id: str) -> Iterator[Lesson]:
        """Yield a persona's lessons, the oldest first, once they hold no copy of anything that it has forgotten."""
        self._cleanups.finish(persona_id)
        if persona := self.get(persona_id):
            yield from logs.between(self._client, persona)

    def export(self, these: Sequence[Persona], format: str) -> Iterator[bytes]:
        """Yield the bytes of a file with the personas' lessons, the oldest first."""
        from core.formats import writing  # every format's writer, which most processes never need

        their_logs = [zip(repeat(persona), self.lessons(persona.id)) for persona in these]
        return writing.write(format, heapq.merge(*their_logs, key=lambda entry: entry[1].at))
