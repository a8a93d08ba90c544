"""A persona that makes offers from its memory and a generator. `PersonaModel` adds weights that are trained."""

import sys
from collections.abc import Iterable, Sequence

from torch import Tensor

from core.domain.answers import Answers
from core.domain.lessons import Candidate, Lesson, Turn
from core.domain.text import normalized
from core.model.backbones.transcript import STOCK_EXAMPLES
from core.model.knowledge import Knowledge
from core.model.memory import Memory
from core.model.memory.encoder import Encoder
from core.model.plan import Plan, generate_offers
from core.model.prompting import compose
from core.model.protocols import GenerationRequest, Generator
from core.settings import Settings

LESSON_OVERHEAD = 1500  # the bytes of a lesson in memory besides its texts and vector; fewer with a small vocabulary
MAX_TAUGHT = 2  # the most taught replies in an offer


class Responder:
    """Without an encoder there is no memory, and offers hold only generated replies."""

    def __init__(self, generator: Generator, encoder: Encoder | None, settings: Settings) -> None:
        self.knowledge = Knowledge(encoder)
        self.memory_bytes = 0  # an estimate of what `knowledge` takes
        self._generator, self._encoder, self._settings = generator, encoder, settings

    @property
    def memory(self) -> Memory | None:
        return self.knowledge.memory

    @property
    def answers(self) -> Answers:
        return self.knowledge.answers

    @property
    def voice(self) -> Tensor | None:
        """The trained vectors that offers are generated with, if there are any."""
        return None

    def remember(self, lessons: Sequence[Lesson], vectors: Tensor | None) -> None:
        """Add the next lessons of the log to memory, with the vectors of their messages."""
        self.knowledge.add(lessons, vectors)
        self.memory_bytes += self._bytes_of(lessons)

    def inherit(self, other: "Responder") -> None:
        """Take over everything that another model of the same persona has remembered."""
        self.knowledge, self.memory_bytes = other.knowledge, other.memory_bytes

    def rewind(self, number: int) -> int:
        """Forget the lessons from one number on, and return the number of the last one that is still remembered."""
        if self.memory:
            self.memory_bytes -= self._bytes_of(self.memory.lessons[self.memory.count_before(number) :])
        else:
            self.memory_bytes = 0
        return self.knowledge.rewind(number)

    def search(self, query: str) -> tuple[int, ...]:
        """Return the numbers of the standing answers that fit some words or "by NAME", the best first."""
        return self.knowledge.search_index.search(query, self.memory)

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
        vector = self.knowledge.embed(message)
        matches = self.knowledge.recall(message, vector, context)[:MAX_TAUGHT] if memory else []
        rejections = self.knowledge.rejections_of(message, context)
        wrong = {normalized(each.reply) for each in rejections}
        sure = [Candidate(match.reply, True, match.answer) for match in matches if match.sure]
        count = 1 if brief and sure else self._settings.candidates
        # An unsure reply goes below the best generated one, so there must be room for that.
        unsure = [Candidate(match.reply, True, match.answer) for match in matches if not match.sure][: count - 1]
        taught = [each.text for each in sure + unsure]

        prompt = compose(memory, message, vector, context, description, rejections=rejections)
        known = wrong | set(map(normalized, taught))
        has_room = not brief and len(unsure) < count - 1
        hinted = [_as_sentence(fact) for fact in prompt.facts[-1:] if has_room and normalized(fact) not in known]
        # Without a memory, a reply that was just taught can come back only by being generated, so it is not refused.
        said = context if self.memory else ()
        shown = [turn.reply for turn in (*STOCK_EXAMPLES, *prompt.examples, *prompt.nearby, *said)]
        missing = count - len(taught) - len(hinted)
        outdated = self.knowledge.former_texts.normalized_texts()
        request = GenerationRequest(prompt, missing, (*shown, *taught, *hinted, *wrong), self.voice, outdated)
        return Plan(sure, unsure, self._generator, request, tuple(hinted))

    def needs_context(self, message: str) -> bool:
        """Say whether a message, such as "why?", makes sense only after the turn before it."""
        return self.knowledge.needs_context(message)

    def anticipate(self, context: Sequence[Turn], description: str) -> None:
        """Have the generator read the start of a chat's next prompt, while its person is still typing."""
        self._generator.prepare(compose(self.memory, "", None, context, description))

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
