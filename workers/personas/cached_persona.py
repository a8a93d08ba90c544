"""One persona as a worker holds it, and the steps that bring its memory and its weights up to date with its log."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice

from core.app.work.caches import ModelCaches
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.model.interruptions import allow_interruption
from core.model.knowledge import is_about_a_reply
from core.model.lookup.review import InboxReview
from core.model.protocols import DamagedCheckpoint, Trainable
from core.model.shared_models import Models
from workers.personas.vectors import load_vectors

log = logging.getLogger(__name__)
READ_AT_ONCE = 128
REWIND_AT_ONCE = 1000


class CachedPersona:
    """After a method has failed halfway, `refresh` repairs what it left."""

    def __init__(self, persona: Persona, models: Models, caches: ModelCaches, on_progress: Callable[[], None]) -> None:
        self.persona = persona  # the record as of the latest `refresh`
        self._models, self._caches, self._on_progress = models, caches, on_progress
        self._remembered = 0  # the number of the last lesson in memory
        self._outdated_from = math.inf  # the number of the first lesson in memory that the log may no longer have
        self._saved = 0  # the number of the last lesson in the newest checkpoint
        self._skipped: frozenset[int] = frozenset()  # the lessons whose steps the weights do without
        self._memory_is_sound = True
        self.inbox_review = InboxReview()
        self.is_busy = False  # it is being embedded, trained or reviewed, so an interruption must not change it
        self._use_new_model()

    @property
    def save_every(self) -> int:
        """The number of lessons between two checkpoints."""
        return self._trainable.save_every if self._trainable else 1

    def change_models(self, models: Models, caches: ModelCaches) -> None:
        """Go on with other models that have the same encoders. Memory stays, and the weights start anew."""
        self._models, self._caches = models, caches
        self._start_weights_anew()

    def refresh(self, persona: Persona) -> None:
        """Drop whatever no longer agrees with the store, and load the newest checkpoint if it is ahead."""
        self.refresh_memory(persona)
        if self._trainable:
            self._refresh_weights()

    def refresh_memory(self, persona: Persona) -> None:
        """Drop the lessons that no longer agree with the store, and leave the weights for the next `refresh`."""
        first_change, self.persona = persona.first_change_since(self.persona.epoch), persona
        if first_change != math.inf:
            self.discard_weights()
        if first_change != math.inf or not self._memory_is_sound:
            self.inbox_review.look_again()
        if first_change == 0 or not self._memory_is_sound:
            self._use_new_model()
            self._remembered, self._memory_is_sound = 0, True
        elif first_change <= self._remembered:
            self._outdated_from = min(self._outdated_from, first_change)

    def remembers_all_of(self, persona: Persona) -> bool:
        """Say whether memory holds just the lessons that this record of the persona describes."""
        is_sound = self._memory_is_sound and self._remembered < self._outdated_from
        return is_sound and (self.persona.epoch, self._remembered) == (persona.epoch, persona.last)

    def discard_weights(self) -> None:
        """Have the next `refresh` start from the newest checkpoint. Memory stays."""
        self._weights_are_sound = False

    def remember(self, deadline: float, page_size: int = READ_AT_ONCE) -> bool:
        """Make the memory agree with the whole log, and return False if the deadline comes first."""
        if not self._rewind(deadline):
            return False
        persona, encoder = self.persona, self._models.encoder
        lessons = self._caches.lessons_after(persona, self._remembered)
        while self._remembered < persona.last and (page := list(islice(lessons, page_size))):
            with self._busy():
                allow_interruption()
                vectors = load_vectors(self._caches, encoder, persona, page) if encoder else None
            self._memory_is_sound = False
            self.model.remember(page, vectors)
            self._remembered, self._memory_is_sound = page[-1].number, True
            self._on_progress()
            if time.monotonic() > deadline and self._remembered < persona.last:
                return False
        self._remembered = persona.last
        return True

    def review_inbox(self, questions: Mapping[str, str], deadline: float) -> bool:
        """Bring `inbox_review` up to date with the waiting questions, and return False if the deadline comes first."""
        with self._busy():
            return self.inbox_review.update(self.model.knowledge, questions, deadline)

    def untrained(self, most: int) -> list[Lesson]:
        """Return the next lessons whose steps the weights lack. They must be in memory already."""
        if not self._trainable or self._trained >= self.persona.last:
            return []
        return list(islice((each for each in self._lessons_to_train() if each.number not in self._skipped), most))

    def train(self, lessons: Sequence[Lesson], deadline: float) -> Lesson | None:
        """Take the steps of some untrained lessons until the deadline, but at least one, and return the last taken."""
        lesson = None
        for lesson in lessons:
            assert self._trainable, "only a trainable persona has untrained lessons"
            self._weights_are_sound = False
            with self._busy():
                allow_interruption()
                self._trainable.train(lesson)
            self._trained, self._weights_are_sound = lesson.number, True
            self._on_progress()
            if time.monotonic() > deadline:
                break
        return lesson

    def save(self, *, even_if_early: bool = False) -> None:
        """Save a checkpoint if enough steps were taken since the last one. This raises `StoreFull` without room."""
        if self._trainable and self._trained - self._saved >= (1 if even_if_early else self.save_every):
            self._caches.save_checkpoint(self.persona, self._trained, self._trainable.checkpoint(), self._skipped)
            self._saved = self._trained

    def _rewind(self, deadline: float) -> bool:
        """Take the outdated lessons out of memory, the newest first, and return False if the deadline comes first."""
        while self._remembered >= self._outdated_from:
            self._memory_is_sound = False
            self._remembered = self.model.rewind(int(max(self._outdated_from, self._remembered - REWIND_AT_ONCE + 1)))
            self._memory_is_sound = True
            self._on_progress()
            if time.monotonic() > deadline and self._remembered >= self._outdated_from:
                return False
        self._outdated_from = math.inf
        return True

    @contextmanager
    def _busy(self) -> Iterator[None]:
        self.is_busy = True
        try:
            yield
        finally:
            self.is_busy = False

    def _use_new_model(self) -> None:
        self.model = self._models.new_persona()
        self._trainable = self.model if isinstance(self.model, Trainable) else None
        self.weight_bytes = self._trainable.weight_bytes if self._trainable else 0
        self._trained = 0  # the number of the last lesson in the weights
        self._weights_are_sound = True

    def _start_weights_anew(self) -> None:
        outdated = self.model
        self._use_new_model()
        self.model.inherit(outdated)

    def _refresh_weights(self) -> None:
        stored = self._caches.stored_weights(self.persona.id)
        if not self._weights_are_sound or not stored.skips_the_same(self._skipped, self._trained):
            self._start_weights_anew()
        self._skipped = stored.skipped
        newest_first = sorted((each for each in stored.checkpoints if each <= self.persona.last), reverse=True)
        self._saved = next((each for each in newest_first if each <= self._trained or self._restore(each)), 0)

    def _restore(self, number: int) -> bool:
        """Load a checkpoint into the weights, and return False if it is gone or damaged."""
        if not self._trainable or (data := self._caches.checkpoint(self.persona.id, number)) is None:
            return False
        self._weights_are_sound = False
        try:
            self._trainable.restore(data)
            self._trained = number
        except DamagedCheckpoint:
            log.warning("Checkpoint %d of persona %s is damaged. Rebuilding it from the log.", number, self.persona.id)
            self._caches.replace_damaged_checkpoint(self.persona.id, number)
        self._weights_are_sound = True
        return self._trained == number

    def _lessons_to_train(self) -> Iterator[Lesson]:
        """Yield the lessons after the trained ones that take a step. Without a memory, an import is not sampled."""
        if not (memory := self.model.memory):
            return filter(is_about_a_reply, self._caches.lessons_after(self.persona, self._trained))
        later = (memory.lessons[i] for i in range(memory.count_before(self._trained + 1), len(memory.lessons)))
        return (lesson for lesson in later if lesson.trains and is_about_a_reply(lesson))
