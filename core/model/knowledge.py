"""Everything that a persona has been taught, apart from its weights."""

from collections.abc import Sequence

from torch import Tensor

from core.domain.answers import Answers, LogInMemory
from core.domain.lessons import Lesson, Turn
from core.domain.text.plain import normalized
from core.model.lookup.former_texts import FormerTexts
from core.model.lookup.search import SearchIndex
from core.model.memory import Match, Memory
from core.model.memory.context import is_follow_up, turn_before
from core.model.memory.encoder import Encoder
from core.model.memory.rejections import Rejections


class Knowledge:
    """Without an encoder there is no memory, and an answer is found only for a message that was taught as it is."""

    def __init__(self, encoder: Encoder | None) -> None:
        self.encoder = encoder
        self._start_empty()

    def _start_empty(self) -> None:
        self.memory = Memory(self.encoder) if self.encoder else None
        self._log = LogInMemory()  # stays empty if there is a memory, which has a log of its own
        self.answers = self.memory.answers if self.memory else Answers(self._log)
        self.former_texts, self.search_index = FormerTexts(self.answers), SearchIndex(self.answers)
        self._rejections = Rejections()

    def add(self, lessons: Sequence[Lesson], vectors: Tensor | None) -> None:
        """Take in the next lessons of the log, with the vectors of their messages if there is a memory."""
        if self.memory and vectors is not None:
            self.memory.add(lessons, vectors)
        else:
            for lesson in lessons:
                self._log.add(lesson)
            self.answers.reset()
        self._rejections.add(lessons)
        self.former_texts.add(lessons)
        self.search_index.add(lessons)

    def rewind(self, number: int) -> int:
        """Forget the lessons from one number on, or all if there is no memory, and return the last number left."""
        if not self.memory:
            self._start_empty()
            return 0
        removed = self.memory.lessons[self.memory.count_before(number) :]
        self.memory.rewind(number)
        self.search_index.remove_newest(removed)
        # These two start from the few lessons that matter to them, since a large log is rewound in many slices.
        kept = [lesson for lesson in self._rejections.lessons if lesson.number < number]
        self._rejections, self.former_texts = Rejections(), FormerTexts(self.answers)
        self._rejections.add(kept)
        self.former_texts.add(kept)
        return self.memory.lessons[-1].number if self.memory.lessons else 0

    def embed(self, message: str) -> Tensor | None:
        """Return the vector to search by, or None if there is no memory to search."""
        return self.memory.embed(message) if self.memory and self.memory.lessons else None

    def recall(self, message: str, vector: Tensor | None, context: Sequence[Turn] = ()) -> list[Match]:
        """Return the answers that may fit a message, the best first, and none that was rejected for it."""
        if self.memory and vector is not None:
            matches = self.memory.recall(message, vector, context)
        else:
            given = self.answers.given_for(Lesson(message, "", tuple(context)))
            variants = tuple(each.answer for each in given) if len(given) > 1 else ()
            matches = [Match(each.reply, True, each.answer, each.message, 1.0, variants) for each in given[-1:]]
        rejected = {normalized(each.reply) for each in self.rejections_of(message, context)}
        return [match for match in matches if normalized(match.reply) not in rejected]

    def needs_context(self, message: str) -> bool:
        """Say whether a message, such as "why?", makes sense only after the turn before it."""
        return self.encoder is not None and is_follow_up(message, self.encoder)

    def rejections_of(self, message: str, context: Sequence[Turn]) -> list[Lesson]:
        """Return the rejections that apply to a message. Those of a follow-up apply only after the same turn."""
        rejections = self._rejections.of(message)
        if rejections and self.needs_context(message):
            turn = normalized(turn_before(message, context))
            return [each for each in rejections if normalized(turn_before(message, each.context)) == turn]
        return rejections


def is_about_a_reply(lesson: Lesson) -> bool:
    """Say whether a lesson teaches or rejects a reply for its message. Only those need a vector and can take a step."""
    return lesson.is_wording or lesson.rejected
