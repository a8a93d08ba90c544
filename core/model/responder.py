"""A persona that makes offers from its memory and a generator. `PersonaModel` adds weights that are trained."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from torch import Tensor

from core.domain.answers import Answers
from core.domain.lessons import Candidate, Lesson, Turn
from core.domain.lookups import Lookup
from core.domain.personas import Kind
from core.domain.text.plain import normalized
from core.model import planning
from core.model.choosing.chooser import Chooser
from core.model.decency.care import with_care
from core.model.decency.guard import Guard, Reading
from core.model.decency.screen import Screen
from core.model.interruptions import interruptible_by
from core.model.knowledge import Knowledge
from core.model.lookup.courtesies import without_courtesies
from core.model.lookup.finder import Finder, sure_answer
from core.model.memory import Memory
from core.model.memory.encoder import Encoder
from core.model.plan import Plan, generate_offers
from core.model.prompts.composing import compose
from core.model.protocols import Generator
from core.settings import Settings

LESSON_OVERHEAD = 1500  # the bytes of a lesson in memory besides its texts and vector; fewer with a small vocabulary


class Responder:
    """Without an encoder there is no memory, and a character's offers hold only generated replies."""

    def __init__(
        self, generator: Generator, encoder: Encoder | None, settings: Settings, guard: Guard | None = None
    ) -> None:
        self.knowledge = Knowledge(encoder)
        self.memory_bytes = 0  # an estimate of what `knowledge` takes
        self._generator, self._encoder, self._settings = generator, encoder, settings
        self._guard = guard or Guard(encoder)
        self._lessons_learned = 0  # through `learn`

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

    def teach(self, message: str, reply: str, context: Sequence[Turn] = ()) -> None:
        """Learn the right reply to a message."""
        self.learn(Lesson(message, reply, tuple(context)))

    def learn(self, lesson: Lesson) -> Lesson:
        """Remember a lesson for a caller that keeps no log of its own, and return it with its number."""
        self._lessons_learned += 1
        lesson = replace(lesson, number=len(self.memory.lessons) + 1 if self.memory else self._lessons_learned)
        if lesson.is_wording and not lesson.answer:
            joined = self.answers.answer_to_join(lesson)
            lesson = replace(lesson, answer=joined.number if joined else lesson.number)
        self.remember([lesson], self._encoder([lesson.message]) if self._encoder else None)
        return lesson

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

    def propose(
        self, message: str, context: Sequence[Turn] = (), description: str = "", *, recalled: Sequence[str] = ()
    ) -> list[Candidate]:
        """Return the candidates for a message, the best first."""
        return self._offer(self.plan(message, context, description, recalled=recalled))

    def reply(
        self, message: str, context: Sequence[Turn] = (), description: str = "", *, recalled: Sequence[str] = ()
    ) -> str:
        """Return the one reply that someone gets who just talks to a character."""
        offer = self._offer(self.plan(message, context, description, brief=True, recalled=recalled))
        return offer[0].text if offer else ""

    def look_up(self, message: str, context: Sequence[Turn] = (), language: str = "") -> Lookup:
        """Return what an asker gets for a message from memory alone. `language` is the one that they have set."""
        embed = cache(self.knowledge.embed)  # The guard reads the vector that the search has made.
        lookup = Finder(self.knowledge, message, context, embed).look_up()
        reading = self._guard.read(message, embed(without_courtesies(message) or message), language)
        return with_care(lookup, message, reading, self._guard, self.answers)

    def plan(
        self,
        message: str,
        context: Sequence[Turn] = (),
        description: str = "",
        *,
        brief: bool = False,
        kind: Kind = "character",
        recalled: Sequence[str] = (),
        language: str = "",
    ) -> Plan:
        """Work out which candidates come from memory, and what is left to generate.

        A `brief` plan is for a single reply. It generates nothing if memory is sure, and it never offers a hint,
        because only a teacher's pick may turn a hint into a reply.
        """
        knowledge, settings = self.knowledge, self._settings
        memory = self.memory if self.memory and self.memory.lessons else None
        vector = knowledge.embed(message)
        matches = knowledge.recall(message, vector, context) if memory else []
        found = [Candidate(match.reply, True, match.answer) for match in matches if match.is_worth_offering]
        if kind == "helpdesk":
            lookup = self.look_up(message, context, language)
            found = planning.candidates_of(lookup, self.answers) + found
            is_sure = len(lookup.answers) == 1 and not lookup.unanswered
            reading = self._read(message, vector, language, is_sure=is_sure)
        else:
            answer = sure_answer(matches)
            lookup, is_sure = Lookup((answer,)) if answer else Lookup(unanswered=message), bool(answer)
            reading = self._read(message, vector, language, is_sure=is_sure)
            lookup = with_care(lookup, message, reading, self._guard, self.answers)

        rejections = knowledge.rejections_of(message, context)
        rejected = {normalized(each.reply) for each in rejections}
        places = planning.free_places(settings.candidates, lookup, brief=brief, is_sure=is_sure)
        sure, unsure = planning.taught_candidates(found, rejected, places, kind, is_sure=is_sure)
        taught = [each.text for each in sure + unsure]
        prompt = compose(memory, message, vector, context, description, rejections=rejections, recalled=recalled)
        # No reminder keeps a model that is described as rude from taking bait, so that reply is out of character.
        prompt = replace(prompt, caution=reading.caution, description="" if reading.caution == "bait" else description)
        may_hint = not brief and len(unsure) < places - 1
        hinted = planning.hinted_replies(prompt, rejected | set(map(normalized, taught))) if may_hint else ()

        missing, refused = places - len(taught) - len(hinted), (*taught, *hinted, *rejected)
        screen = Screen(self._guard, reading, self.answers, missing, is_direct=brief)
        request = screen.with_spares(
            planning.generation_request(knowledge, prompt, context, missing, refused, self.voice, settings.max_tokens)
        )
        chooser = Chooser(self.memory, self._encoder) if self.memory and self._encoder else None
        return Plan(sure, unsure, self._generator, request, lookup, screen, hinted, kind == "helpdesk", chooser)

    def needs_context(self, message: str) -> bool:
        """Say whether a message, such as "why?", makes sense only after the turn before it."""
        return self.knowledge.needs_context(message)

    def anticipate(self, context: Sequence[Turn], description: str) -> None:
        """Have the generator read the start of a chat's next prompt, while its person is still typing."""
        self._generator.prepare(compose(self.memory, "", None, context, description))

    def _read(self, message: str, vector: Tensor | None, language: str, *, is_sure: bool) -> Reading:
        """Have the guard read a message. A taught reply that memory is sure of does not wait for the backbone."""
        reading = self._guard.read(message, vector, language)
        with interruptible_by(None):  # A lookup in between could change the memory that the plan is being made from.
            return reading if is_sure else self._guard.read_again(reading)

    def _offer(self, plan: Plan) -> list[Candidate]:
        (finished,) = generate_offers([plan], self._settings.max_tokens)
        return finished.offer()

    def _bytes_of(self, lessons: Sequence[Lesson]) -> int:
        vector_bytes = 2 * self._encoder.width if self._encoder else 0
        text_bytes = sum(sys.getsizeof(text) for lesson in lessons for text in _texts_of(lesson))
        return len(lessons) * (LESSON_OVERHEAD + vector_bytes) + text_bytes


def _texts_of(lesson: Lesson) -> Iterable[str]:
    context = (text for turn in lesson.context for text in (turn.message, turn.reply))
    return lesson.message, lesson.reply, *lesson.candidates, *context
