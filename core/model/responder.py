"""A persona that makes offers from its memory and a generator. `PersonaModel` adds weights that are trained."""

import sys
from collections.abc import Iterable, Sequence

from torch import Tensor

from core.domain.lessons import Candidate, Lesson, Turn
from core.domain.text import normalized
from core.model.backbones.transcript import STOCK_EXAMPLES
from core.model.memory import Memory
from core.model.memory.context import is_follow_up, turn_before
from core.model.memory.encoder import Encoder
from core.model.memory.rejections import Rejections
from core.model.plan import Plan, generate_offers
from core.model.prompting import compose
from core.model.protocols import GenerationRequest, Generator
from core.settings import Settings

LESSON_OVERHEAD = 1500  # the bytes of a lesson in memory besides its texts and vector; fewer with a small vocabulary


class Responder:
    """Without an encoder there is no memory, and of all lessons only the rejections are kept."""

    def __init__(self, generator: Generator, encoder: Encoder | None, settings: Settings) -> None:
        self.memory = Memory(encoder) if encoder else None
        self.memory_bytes = 0  # an estimate of what `memory` takes
        self._generator, self._encoder, self._settings = generator, encoder, settings
        self._rejections = Rejections()

    @property
    def voice(self) -> Tensor | None:
        """The trained vectors that offers are generated with, if there are any."""
        return None

    def remember(self, lessons: Sequence[Lesson], vectors: Tensor | None) -> None:
        """Add the next lessons of the log to memory, with the vectors of their messages."""
        self._rejections.add(lessons)
        if self.memory and vectors is not None:
            self.memory.add(lessons, vectors)
            self.memory_bytes += self._bytes_of(lessons)

    def inherit(self, other: "Responder") -> None:
        """Take over everything that another model of the same persona has remembered."""
        self.memory, self.memory_bytes, self._rejections = other.memory, other.memory_bytes, other._rejections

    def rewind(self, number: int) -> int:
        """Forget the lessons from one number on, and return the number of the last one that is still remembered."""
        self._rejections = Rejections()
        if not self.memory:
            return 0
        self.memory_bytes -= self._bytes_of(self.memory.lessons[self.memory.count_before(number) :])
        self.memory.rewind(number)
        self._rejections.add(self.memory.lessons)
        return self.memory.lessons[-1].number if self.memory.lessons else 0

    def propose(self, message: str, context: Sequence[Turn] = (), description: str = "") -> list[Candidate]:
        """Return the candidates for a message, the best first."""
        (plan,) = generate_offers([self.plan(message, context, description)], self._settings.max_tokens)
        return plan.offer()

    def plan(self, message: str, context: Sequence[Turn] = (), description: str = "", *, brief: bool = False) -> Plan:
        """Work out which candidates come from memory, and what is left to generate.

        A `brief` plan is for a single reply. It generates nothing if memory is sure, and it never offers a hint,
        because only a teacher's pick may turn a hint into a reply.
        """
        memory = self.memory if self.memory and self.memory.lessons else None
        vector = memory.embed(message) if memory else None
        matches = memory.recall(message, vector, context) if memory and vector is not None else []
        rejections = self._rejections_of(message, context)
        wrong = {normalized(each.reply) for each in rejections}
        texts = [normalized(match.reply) for match in matches]  # two answers may have the same text
        matches = [matches[texts.index(text)] for text in dict.fromkeys(texts) if text not in wrong][:2]
        sure = [match.reply for match in matches if match.sure]
        count = 1 if brief and sure else self._settings.candidates
        # An unsure reply goes below the best generated one, so there must be room for that.
        unsure = [match.reply for match in matches if not match.sure][: count - 1]

        prompt = compose(memory, message, vector, context, description, rejections=rejections)
        known = wrong | set(map(normalized, sure + unsure))
        has_room = not brief and len(unsure) < count - 1
        hinted = [_as_sentence(fact) for fact in prompt.facts[-1:] if has_room and normalized(fact) not in known]
        # Without a memory, a reply that was just taught can come back only by being generated, so it is not refused.
        said = context if self.memory else ()
        shown = [turn.reply for turn in (*STOCK_EXAMPLES, *prompt.examples, *prompt.nearby, *said)]
        missing = count - len(sure) - len(unsure) - len(hinted)
        request = GenerationRequest(prompt, missing, (*shown, *sure, *unsure, *hinted, *wrong), self.voice)
        return Plan(sure, unsure, self._generator, request, tuple(hinted))

    def needs_context(self, message: str) -> bool:
        """Say whether a message, such as "why?", makes sense only after the turn before it."""
        return self._encoder is not None and is_follow_up(message, self._encoder)

    def anticipate(self, context: Sequence[Turn], description: str) -> None:
        """Have the generator read the start of a chat's next prompt, while its person is still typing."""
        self._generator.prepare(compose(self.memory, "", None, context, description))

    def _rejections_of(self, message: str, context: Sequence[Turn]) -> list[Lesson]:
        """Return the rejections that apply to a message. Those of a follow-up apply only after the same turn."""
        rejections = self._rejections.of(message)
        if rejections and self.needs_context(message):
            turn = normalized(turn_before(message, context))
            return [each for each in rejections if normalized(turn_before(message, each.context)) == turn]
        return rejections

    def _bytes_of(self, lessons: Sequence[Lesson]) -> int:
        vector_bytes = 2 * self._encoder.width if self._encoder else 0
        text_bytes = sum(sys.getsizeof(text) for lesson in lessons for text in _texts_of(lesson))
        return len(lessons) * (LESSON_OVERHEAD + vector_bytes) + text_bytes


def _texts_of(lesson: Lesson) -> Iterable[str]:
    context = (text for turn in lesson.context for text in (turn.message, turn.reply))
    return lesson.message, lesson.reply, *lesson.candidates, *context


def _as_sentence(fact: str) -> str:
    capitalized = fact[0].upper() + fact[1:]
    return f"{capitalized}." if fact[-1].isalnum() else capitalized
