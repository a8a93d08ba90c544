"""The personas that a worker holds, each kept in step with its log."""

import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch

from core.domain.lessons import CONTEXT_TURNS, Lesson, Turn
from core.domain.personas import Persona
from core.model.persona_model import PersonaModel
from core.model.shared_models import SharedModels
from core.store import logs
from core.store.caches import Caches
from core.store.store import Store

EMBED_AT_ONCE = 128
MAX_SEATS = 256
MAX_BYTES = 768 * 2**20  # of memories and weights; the persona in use always stays


@dataclass(slots=True)
class CachedPersona:
    student: PersonaModel
    epoch: int
    remembered: int = 0  # the last lesson in memory,
    trained: int = 0  # in the weights,
    saved: int = 0  # and in a checkpoint


class PersonaCache:
    def __init__(self, store: Store, learner: SharedModels) -> None:
        self._store, self._learner = store, learner
        self.model = f"{Path(learner.settings.model).name}@{learner.weights_id}"
        self.probe = learner.probe
        self._caches = Caches(store.client, learner.encoder_id, learner.weights_id)
        self._seats: OrderedDict[str, CachedPersona] = OrderedDict()
        self._expected: tuple[Persona, Sequence[Turn]] | None = None

    def seat(self, persona: Persona) -> CachedPersona:
        """The persona as this worker holds it, with the newest checkpoint if that is ahead."""
        seat = self._seats.pop(persona.id, None)
        if not seat or seat.epoch != persona.epoch:
            seat = self._new_seat(persona, seat)
            self._make_room()
        if seat.trained < persona.last:
            seat.saved = self._caches.latest(persona.id)
            if seat.saved > seat.trained and (data := self._caches.checkpoint(persona.id, seat.saved)):
                seat.student.weights.restore(data)
                seat.trained = seat.saved
        self._seats[persona.id] = seat
        return seat

    def expect(self, persona: Persona, turns: Sequence[Turn]) -> None:
        """A chat has just had these turns, so its next message is the likeliest to come."""
        self._expected = persona, turns[-CONTEXT_TURNS:]

    def read_ahead(self) -> None:
        expected, self._expected = self._expected, None
        if expected and (seat := self._seats.get(expected[0].id)):
            seat.student.anticipate(expected[1], expected[0].description)

    def dismiss(self, persona_id: str) -> None:
        """The next use starts from the checkpoint."""
        self._seats.pop(persona_id, None)

    def remember(self, persona: Persona, seat: CachedPersona, deadline: float) -> bool:
        """Put the log into memory. False if time ran out first."""
        lessons = logs.between(self._store.client, persona, seat.remembered + 1)
        while seat.remembered < persona.last and (page := list(islice(lessons, EMBED_AT_ONCE))):
            seat.student.remember(page, self._vectors(persona, page))
            seat.remembered = page[-1].number
            if time.monotonic() > deadline and seat.remembered < persona.last:
                return False
        seat.remembered = persona.last
        return True

    def untrained(self, persona: Persona, seat: CachedPersona, most: int) -> list[Lesson]:
        """The next lessons that the weights lack. Without a memory, only a step can teach, so every lesson trains."""
        if seat.trained >= persona.last:
            return []
        if memory := seat.student.memory:
            later = (memory.lessons[i] for i in range(memory.count_before(seat.trained + 1), len(memory.lessons)))
            return list(islice((lesson for lesson in later if lesson.trains), most))
        lessons = logs.between(self._store.client, persona, seat.trained + 1)
        return list(islice((lesson for lesson in lessons), most))

    def train(
        self, persona: Persona, seat: CachedPersona, lessons: list[Lesson], deadline: float, *, save: bool
    ) -> None:
        """Take the lessons' steps in order, at least one, until the deadline."""
        for lesson in lessons:
            del self._seats[persona.id]  # if the step stops halfway, the next use starts from the checkpoint
            seat.student.train(lesson)
            seat.trained, self._seats[persona.id] = lesson.number, seat
            if lesson.number == persona.last and not lesson.rejected:
                self.expect(persona, (*lesson.context, Turn(lesson.message, lesson.reply)))
            if time.monotonic() > deadline:
                break
        if lessons and (save or seat.trained - seat.saved >= seat.student.weights.save_every):
            self._caches.save_checkpoint(persona, seat.trained, seat.student.weights.dump())
            seat.saved = seat.trained

    def _new_seat(self, persona: Persona, outdated: CachedPersona | None) -> CachedPersona:
        """After one change to the log, such as an Undo, what was remembered of the lessons before it still holds."""
        seat = CachedPersona(self._learner.student(), persona.epoch)
        if (
            outdated
            and (changed := int(persona.first_change_since(outdated.epoch)))
            and (memory := outdated.student.memory)
        ):
            memory.rewind(changed)
            seat.student.inherit(memory)
            seat.remembered = min(outdated.remembered, changed - 1)
        return seat

    def _vectors(self, persona: Persona, lessons: list[Lesson]) -> torch.Tensor | None:
        if not (encoder := self._learner.encoder):
            return None
        numbers = [lesson.number for lesson in lessons]
        found = dict(zip(numbers, self._caches.vectors(persona.id, numbers), strict=True))
        if missing := [lesson for lesson in lessons if not found[lesson.number]]:
            vectors = encoder([lesson.message for lesson in missing])
            fresh = {lesson.number: row.numpy().tobytes() for lesson, row in zip(missing, vectors, strict=True)}
            self._caches.save_vectors(persona, fresh)
            found |= fresh
        data = bytearray().join(filter(None, found.values()))
        return torch.frombuffer(data, dtype=torch.float16).view(len(lessons), -1)

    def _make_room(self) -> None:
        total = sum(_size(seat.student) for seat in self._seats.values())
        while self._seats and (len(self._seats) >= MAX_SEATS or total > MAX_BYTES):
            total -= _size(self._seats.popitem(last=False)[1].student)


def _size(student: PersonaModel) -> int:
    """Roughly: the weights and Adam's two moments, and each lesson's text and vector."""
    lessons = len(student.memory.lessons) if student.memory else 0
    return 3 * sum(tensor.nbytes for tensor in student.weights.tensors.values()) + 5000 * lessons
