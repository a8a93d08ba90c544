"""A persona that is taught directly, with no store and no weights."""

from core.domain.lessons import Lesson
from core.model.responder import Responder
from core.settings import Settings


class Taught(Responder):
    def __init__(self, encoder, generator=None):
        super().__init__(generator, encoder, Settings(_env_file=None))
        self.log = []

    def add(self, message, reply, **fields):
        """Append a lesson of any kind to the log."""
        self.log.append(Lesson(message, reply, number=len(self.log) + 1, **fields))
        self._remember(self.log[-1:])

    def forget_from(self, number):
        """Forget the lessons from one number on, as a worker does."""
        del self.log[number - 1 :]
        self._remember(self.log[self.rewind(number) :])

    def _remember(self, lessons):
        if lessons:
            self.remember(lessons, self._encoder([each.message for each in lessons]) if self._encoder else None)
