"""Reviews the questions in a persona's inbox: which ones memory is now sure of, and which ones ask the same.

What was found for a question is kept, and looked up again only after a lesson that could change it.

Shapes: Q questions, N lessons, D dimensions.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import torch
from torch import Tensor

from core.domain.lessons import Lesson
from core.domain.lookups import Lookup
from core.domain.text.plain import normalized
from core.model.interruptions import allow_interruption
from core.model.knowledge import Knowledge
from core.model.lookup.courtesies import without_courtesies
from core.model.lookup.finder import Finder
from core.model.memory.contrast import differs_in_meaning
from core.model.memory.encoder import Encoder

SAME_COSINE = 0.95  # from which two questions ask the same; `benchmarks/helpdesk/lookups.py` measures other values
SAME_COSINE_IF_PARTLY_READ = 0.97  # One encoder alone finds more texts alike.
AFFECTED_COSINE = 0.45  # A lesson that is farther from a question cannot make memory sure of a new answer for it.
MAX_CHECKED_LESSONS = 1000  # After more new lessons than this, every question is looked up again.


@dataclass(slots=True)
class _Question:
    message: str
    text: str  # without its courtesies
    vector: Tensor | None  # [D], of that text as it was typed
    searched: dict[str, Tensor | None] = field(default_factory=dict)  # the vectors that its lookup used, by text
    lookup: Lookup | None = None  # None if it is yet to be looked up
    same_as: str | None = None  # the id of an earlier item, "" if there is none, or None if that is yet to be found

    @property
    def exact_forms(self) -> tuple[str, str]:
        return normalized(self.message), normalized(self.text)


class InboxReview:
    """Holds one persona's waiting questions. After lessons were forgotten, `look_again` must be called."""

    def __init__(self) -> None:
        self._questions: dict[str, _Question] = {}
        self._lessons_seen = 0

    def look_again(self) -> None:
        """Have every question looked up again. Their vectors are kept."""
        for question in self._questions.values():
            question.lookup = None

    def update(self, knowledge: Knowledge, messages: Mapping[str, str], deadline: float) -> bool:
        """Review these items, the oldest first, and return False if the deadline comes before the last one."""
        self._questions = {
            item: known for item, known in self._questions.items() if messages.get(item) == known.message
        }
        self._note_new_lessons(knowledge)
        for question in self._questions.values():
            if question.same_as and question.same_as not in self._questions:
                question.same_as = None
        for item, message in messages.items():
            known = self._questions.get(item)
            if known and known.lookup and known.same_as is not None:
                continue
            self._review(knowledge, item, message)
            allow_interruption()
            if time.monotonic() > deadline and knowledge.memory:
                return False
        return True

    def answers(self) -> dict[str, tuple[int, ...]]:
        """Return, for each item that one answer now settles, that answer's number or those of its variants."""
        lookups = {item: question.lookup for item, question in self._questions.items() if question.lookup}
        return {item: x.answers[0] for item, x in lookups.items() if len(x.answers) == 1 and not x.unanswered}

    def same_as(self) -> dict[str, str]:
        """Return, for each item that asks the same as an earlier one, the id of that one."""
        return {item: question.same_as for item, question in self._questions.items() if question.same_as}

    def _review(self, knowledge: Knowledge, item: str, message: str) -> None:
        if item not in self._questions:
            text = without_courtesies(message) or message
            self._questions[item] = _Question(
                message, text, knowledge.encoder([text])[0] if knowledge.encoder else None
            )
        question = self._questions[item]

        def embed(text: str) -> Tensor | None:
            if question.searched.get(text) is None:
                question.searched[text] = knowledge.embed(text)
            return question.searched[text]

        question.lookup = question.lookup or Finder(knowledge, message, embed=embed).look_up()
        if question.same_as is None:
            question.same_as = self._earlier_twin(item, knowledge.encoder)

    def _earlier_twin(self, item: str, encoder: Encoder | None) -> str:
        """Return the id of the earlier item that asks the same, or "". It is never itself the twin of another."""
        question, items = self._questions[item], list(self._questions)
        earlier = {each: self._questions[each] for each in items[: items.index(item)]}
        earlier = {each: other for each, other in earlier.items() if not other.same_as}
        vectors = [other.vector for other in earlier.values() if other.vector is not None]
        if not (encoder and vectors and question.vector is not None and question.vector.any()):
            text = normalized(question.text)
            return next((each for each, other in earlier.items() if normalized(other.text) == text), "")
        cosines = (torch.stack(vectors) @ question.vector).float()  # [Q]
        nearest = list(earlier)[int(cosines.argmax())]
        is_same = ask_the_same(question.text, earlier[nearest].text, float(cosines.max()), question.vector, encoder)
        return nearest if is_same else ""

    def _note_new_lessons(self, knowledge: Knowledge) -> None:
        """Mark the questions whose lookup the lessons since the last review may have changed."""
        memory = knowledge.memory
        log = memory.lessons if memory else []
        lessons, self._lessons_seen = log[self._lessons_seen :], len(log)
        if not memory or len(lessons) > MAX_CHECKED_LESSONS:  # Without a memory, a lookup takes microseconds.
            self.look_again()
        elif lessons and self._questions:
            self._mark_affected(lessons, torch.stack([memory.vector_of(lesson) for lesson in lessons]))

    def _mark_affected(self, lessons: Sequence[Lesson], vectors: Tensor) -> None:
        """Mark the questions that are near one of the lessons [N, D], or that found an answer which one touches."""
        touched = {number for lesson in lessons for number in (lesson.answer, lesson.merged, lesson.replaces)}
        messages = {normalized(lesson.message) for lesson in lessons}  # for texts that no encoder can read
        pairs = [(x, vector) for x in self._questions.values() for vector in x.searched.values() if vector is not None]
        if pairs:
            cosines = (torch.stack([vector for _, vector in pairs]).float() @ vectors.float().T).amax(1)  # [Q]
            for index in (cosines >= AFFECTED_COSINE).nonzero().flatten().tolist():
                pairs[index][0].lookup = None
        for question in self._questions.values():
            if lookup := question.lookup:
                found = chain(*lookup.answers, (each.answer for each in lookup.suggestions))
                is_touched = not touched.isdisjoint(found)
                was_memory_empty = any(vector is None for vector in question.searched.values())
                if is_touched or was_memory_empty or not messages.isdisjoint(question.exact_forms):
                    question.lookup = None


def ask_the_same(one: str, other: str, cosine: float, vector: Tensor, encoder: Encoder) -> bool:
    """Say whether two questions with this cosine can be given one answer. `vector` is that of the first."""
    if normalized(one) == normalized(other):
        return True
    least = SAME_COSINE_IF_PARTLY_READ if encoder.unreadable_share(vector) else SAME_COSINE
    return cosine >= least and not differs_in_meaning(one, [other], cosine, encoder)
