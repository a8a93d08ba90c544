"""Holds the vectors of a persona's lessons, and searches them for the answers that fit a message.

A message that was taught word for word gets every reply that stands for it. Other answers are found by similarity.

Shapes: N lessons, D dimensions.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from core.domain.lessons import Lesson, Turn
from core.domain.lookups import MAX_SUGGESTIONS
from core.domain.text.plain import normalized
from core.model.memory.confidence import Confidence
from core.model.memory.context import SAME_FOLLOW_UP, SAME_TURN, required_turns, turn_before
from core.model.memory.contrast import differs_in_meaning
from core.model.memory.encoder import Encoder
from core.model.memory.evidence import Evidence, gather_evidence, letter_similarity
from core.model.memory.log import AnswerKey, Case, SearchableLog, answer_key, with_room
from core.model.memory.spelling import Speller

SEARCHED = 512  # the most lessons that a search looks at, once they are ranked
NEIGHBOURS = 64  # the most lessons that the regression is fitted to
MAX_WORDINGS = 14  # the most neighbours with the same reply, which leaves room for other replies
MAX_MATCHES = 4
OFFERED_PROBABILITY = 0.03  # a less likely answer is not worth the place of a generated candidate
ALTERNATIVE_PROBABILITY = 0.05  # from this on, an answer is named beside the one that is given
RUNNER_UP = 0.1  # once one answer is suggested, another costs the asker little, and needs this share of the relevance
PASSED_OVER_COSINE = 0.7  # from this cosine on, a reply that a lesson passed over is wrong for this message too
SAME_LETTERS = 0.8  # with an encoder that the confidence model does not know, being sure takes this letter similarity
COSINE_TOLERANCE = 0.005  # two cosines in 16 bits count as equal if they differ by less


@dataclass(frozen=True, slots=True)
class Match:
    """A taught reply that may fit a message, and whether memory is sure that it does."""

    reply: str
    sure: bool
    answer: int = 0
    wording: str = ""  # the taught message that is nearest to the one that was asked
    probability: float = 0.0  # that this answer is the right one
    variants: tuple[int, ...] = ()  # if answers take turns for that wording, all their numbers
    is_worth_suggesting: bool = False  # to an asker, who would otherwise get no answer

    @property
    def is_worth_offering(self) -> bool:
        """Whether a teacher should see it in place of a generated candidate."""
        return self.probability >= OFFERED_PROBABILITY


def alternatives(matches: Sequence[Match]) -> list[Match]:
    """Return the answers to name beside one that memory is sure of. A message that was taught as it is has none."""
    if not (matches and matches[0].sure and matches[0].probability < 1):
        return []
    return [match for match in matches[1:MAX_SUGGESTIONS] if match.probability >= ALTERNATIVE_PROBABILITY]


class Memory:
    def __init__(self, encoder: Encoder, confidence: Confidence | None = None) -> None:
        self._log, self._confidence = SearchableLog(), confidence or Confidence.load()
        self.lessons, self.answers = self._log.lessons, self._log.answers
        self._encoder, self._speller = encoder, Speller(encoder.familiarity)
        self._vectors = torch.empty(0, encoder.width, dtype=torch.float16)  # [N, D], with room to grow
        self._turn_vectors: dict[str, Tensor] = {}  # a required turn is embedded when it is first needed

    def add(self, lessons: Sequence[Lesson], vectors: Tensor) -> None:
        """Append the next lessons of the log, of any kind, with the vectors [N, D] of their messages."""
        first, end = len(self.lessons), len(self.lessons) + len(lessons)
        self._vectors = with_room(self._vectors, end)
        self._vectors[first:end] = vectors
        self._log.add(lessons, required_turns(lessons, vectors, self._encoder))
        for lesson in lessons:
            if lesson.is_wording:
                self._speller.learn(lesson.message)

    def rewind(self, number: int) -> None:
        """Remove the lesson with that number and all later ones, as if they had never been added."""
        for lesson in self.lessons[self.count_before(number) :]:
            if lesson.is_wording:
                self._speller.unlearn(lesson.message)
        self._log.rewind(number)
        self._turn_vectors.clear()

    def embed(self, message: str) -> Tensor:
        """Return the vector [D] to search by, which is that of the message with its typos corrected."""
        return self._encoder([self._speller.correct(message)])[0]

    def recall(self, message: str, vector: Tensor, context: Sequence[Turn] = ()) -> list[Match]:
        """Return the answers that are worth suggesting or offering, the best first. Only the first can be sure."""
        turn = turn_before(message, context)
        if not self._log.newest_teachings(message):
            message = self._speller.correct(message)
        exact = self._log.newest_teachings(message)
        cosines = self._cosines(vector)  # [N]
        follow_ups = self._applicable_follow_ups(turn, cosines, exact)
        cosines[[index for index in self._log.required_turns if index not in follow_ups]] = -math.inf

        # The best case is the one that was taught after the most similar turn, and among equals the newest.
        exact = [index for index in exact if index in follow_ups or index not in self._log.required_turns]
        exact.sort(key=lambda index: (follow_ups.get(index, 0), index), reverse=True)
        case = self._log.case_of(exact[0]) if exact else Case({}, {}, {})
        matches = _exact_matches(case)
        taken_away = set(map(answer_key, case.reversed.values()))
        for key, match in self._similar_matches(message, vector, self._neighbours(cosines), may_be_sure=not exact):
            if key not in taken_away:
                matches.setdefault(key, match)
        return list(matches.values())[:MAX_MATCHES]

    def evidence(self, message: str, vector: Tensor) -> Evidence | None:
        """Return what the confidence model is told about a new message, or None if there is nothing to compare."""
        return self._evidence(self._speller.correct(message), vector, self._neighbours(self._cosines(vector)))

    def near(self, vector: Tensor, cosine: float) -> Iterator[Lesson]:
        """Yield the teachings that have at least that cosine to a vector, the nearest first, but no follow-ups."""
        cosines = self._cosines(vector)
        neighbours = self._neighbours(cosines.masked_fill(cosines < cosine, -math.inf))
        return (lesson for index, lesson in neighbours.items() if index not in self._log.required_turns)

    def latest(self) -> Iterator[Lesson]:
        """Yield the recent teachings, the newest first, but no follow-ups."""
        recent = reversed(self._log.searched().nonzero().flatten()[-SEARCHED:].tolist())
        return (self._log.read(index) for index in recent if index not in self._log.required_turns)

    def vector_of(self, lesson: Lesson) -> Tensor:
        """Return the vector [D] of a lesson that has been added."""
        return self._vectors[self.count_before(lesson.number)]

    def count_before(self, number: int) -> int:
        """Count the lessons whose number is lower."""
        return self._log.count_before(number)

    def _cosines(self, vector: Tensor) -> Tensor:
        """Return the cosines [N] to the lessons, with minus infinity for those that are not searched.

        The product is taken in 16 bits, because most of its time goes into reading the vectors.
        """
        searched = self._log.searched()  # [N]
        return (self._vectors[: len(searched)] @ vector).float().masked_fill(~searched, -math.inf)

    def _neighbours(self, cosines: Tensor) -> dict[int, Lesson]:
        """Return the nearest lessons by their indices, the nearest first and at most MAX_WORDINGS for an answer."""
        nearest = cosines.topk(min(SEARCHED, len(cosines)))
        chosen, wordings = dict[int, Lesson](), Counter[AnswerKey]()
        for index in nearest.indices[nearest.values > -math.inf].tolist():
            lesson = self._log.read(index)
            wordings[key := answer_key(lesson)] += 1
            if wordings[key] <= MAX_WORDINGS:
                chosen[index] = lesson
                if len(chosen) == NEIGHBOURS:
                    break
        return chosen

    def _applicable_follow_ups(self, turn: str, cosines: Tensor, exact: list[int]) -> dict[int, float]:
        """Find the follow-ups that are near the message and were taught after a turn like this one.

        The result maps each one's index to the cosine between the two turns, or to infinity if they are the same.
        """
        if not (turn and self._log.required_turns):
            return {}
        near = {*exact, *(cosines >= SAME_FOLLOW_UP).nonzero().flatten().tolist()}
        required = {index: self._log.required_turns[index] for index in sorted(near & self._log.required_turns.keys())}
        if not required:
            return {}
        similarity = self._similarity_to_turns(turn, list(dict.fromkeys(required.values())))
        return {index: similarity[other] for index, other in required.items() if similarity[other] >= SAME_TURN}

    def _similarity_to_turns(self, turn: str, others: list[str]) -> dict[str, float]:
        """Return a turn's cosine to each of some required turns, or infinity where the text is the same."""
        new = [other for other in others if other not in self._turn_vectors]
        vectors = self._encoder([turn, *new]).float()
        self._turn_vectors.update(zip(new, vectors[1:], strict=True))
        cosines = (torch.stack([self._turn_vectors[other] for other in others]) @ vectors[0]).tolist()
        return {
            other: math.inf if normalized(other) == normalized(turn) else cosine
            for other, cosine in zip(others, cosines, strict=True)
        }

    def _evidence(self, message: str, vector: Tensor, neighbours: dict[int, Lesson]) -> Evidence | None:
        if not (neighbours and vector.any()):
            return None
        lessons, vectors = list(neighbours.values()), self._vectors[list(neighbours)].float()
        return gather_evidence(message, vector.float(), lessons, vectors, self._encoder)

    def _similar_matches(
        self, message: str, vector: Tensor, neighbours: dict[int, Lesson], *, may_be_sure: bool
    ) -> Iterator[tuple[AnswerKey, Match]]:
        """Yield the neighbours' answers that may fit, the most probable first, each after its key."""
        if not (evidence := self._evidence(message, vector, neighbours)):
            return
        passed_over = self._passed_over(vector, neighbours)
        judged = zip(self._confidence.judge(evidence.features), evidence.wordings, evidence.cosines, strict=True)
        least_relevance = float(self._confidence.suggested)
        for (probability, relevance), wordings, cosine in sorted(judged, key=lambda each: each[0], reverse=True):
            nearest, key = wordings[0], answer_key(wordings[0])
            is_relevant = relevance >= least_relevance
            is_unwanted = key in passed_over or self._is_nearer_to_refusal(vector, nearest, cosine)
            if is_unwanted or not (is_relevant or probability >= OFFERED_PROBABILITY):
                continue
            is_likely = may_be_sure and probability >= float(self._confidence.sure)
            sure = is_likely and self._agrees(message, wordings, cosine)
            variants = _variants(self._log.case_of(self.count_before(nearest.number)))
            suggested = sure or is_relevant
            yield key, Match(nearest.reply, sure, nearest.answer, nearest.message, probability, variants, suggested)
            may_be_sure = False
            if is_relevant:
                least_relevance = RUNNER_UP * float(self._confidence.suggested)

    def _passed_over(self, vector: Tensor, neighbours: dict[int, Lesson]) -> set[AnswerKey]:
        """Find the answers that a teacher passed over for a message nearer to this one than their own wordings are."""
        cosines = (self._vectors[list(neighbours)] @ vector).tolist()
        replies, is_passed_over = set[str](), dict[AnswerKey, bool]()
        for lesson, cosine in zip(neighbours.values(), cosines, strict=True):
            reply = normalized(lesson.reply)
            is_passed_over.setdefault(answer_key(lesson), reply in replies)
            if cosine >= PASSED_OVER_COSINE:
                replies.update(set(map(normalized, lesson.candidates)) - {reply})
        return {key for key, verdict in is_passed_over.items() if verdict}

    def _is_nearer_to_refusal(self, vector: Tensor, wording: Lesson, cosine: float) -> bool:
        """Say whether a wording's answer was rejected for, or detached from, a message with a higher cosine."""
        if not (refusals := self._log.refusals_of(wording)):
            return False
        return float((self._vectors[refusals].float() @ vector.float()).max()) > cosine + COSINE_TOLERANCE

    def _agrees(self, message: str, wordings: list[Lesson], cosine: float) -> bool:
        """Say whether a message passes the checks on its words that being sure of an answer takes.

        The probability cannot be trusted with another encoder than the fitted one, so the message must then be nearly
        the same text as the nearest wording.
        """
        texts = [lesson.message for lesson in wordings]
        is_trusted = self._encoder.has_fingerprint(self._confidence.fingerprint)
        if not is_trusted and letter_similarity(message, texts[0]) < SAME_LETTERS:
            return False
        return not differs_in_meaning(message, texts, cosine, self._encoder)


def _exact_matches(case: Case) -> dict[AnswerKey, Match]:
    """Return a match for each reply that stands for the very message that was asked, with the newest first."""
    matches: dict[AnswerKey, Match] = {}
    for index, lesson in reversed((case.behind | case.given).items()):
        is_given = index in case.given
        sure, variants = is_given and not matches, _variants(case) if is_given else ()
        probability = 1.0 if is_given else 0.5  # teachers disagree about a reply that only stands
        match = Match(
            lesson.reply, sure, lesson.answer, lesson.message, probability, variants, is_worth_suggesting=True
        )
        matches.setdefault(answer_key(lesson), match)
    return matches


def _variants(case: Case) -> tuple[int, ...]:
    """Return the numbers of the answers that take turns in a case, the oldest first, or none if it has just one."""
    numbers = tuple(lesson.answer for lesson in case.given.values() if lesson.answer)
    return numbers if len(numbers) > 1 else ()
