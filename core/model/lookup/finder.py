"""Works out what an asker gets for a message: answers, suggestions, a word of small talk, or nothing."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import TypeVar

from torch import Tensor

from core.domain.lessons import Lesson, Turn
from core.domain.lookups import MAX_SUGGESTIONS, Lookup, Suggestion
from core.domain.text.phrases import is_listed_follow_up
from core.domain.text.plain import normalized
from core.model.knowledge import Knowledge
from core.model.lookup.courtesies import small_talk, wants_human, without_courtesies
from core.model.lookup.questions import (
    Completion,
    asks_together,
    complete,
    leans_on_another,
    questions_in,
    sentences_of,
)
from core.model.memory import Match
from core.model.memory.recall import alternatives

T = TypeVar("T")
LIKELY = 0.5  # the probability from which a question is taken to be covered by an answer that is given anyway


def sure_answer(matches: Sequence[Match]) -> tuple[int, ...]:
    """Return the number of the answer that memory is sure of, or those of its variants, or nothing."""
    return next((match.variants or (match.answer,) for match in matches if match.sure), ())


class Finder:
    """Looks up one message. `embed` can stand in for the persona's own embedding, so as to keep the vectors."""

    def __init__(
        self,
        knowledge: Knowledge,
        message: str,
        context: Sequence[Turn] = (),
        embed: Callable[[str], Tensor | None] | None = None,
    ) -> None:
        self._knowledge, self._message, self._context = knowledge, message, tuple(context)
        self._embed = embed or knowledge.embed
        self._rejected = {normalized(each.reply) for each in knowledge.rejections_of(message, context)}
        self._recalled: dict[str, list[Match]] = {}

    def look_up(self) -> Lookup:
        """Return what the asker gets. A message that was taught as it is gets its answer, whatever it looks like."""
        message = self._message
        question = without_courtesies(message) or message
        kind = small_talk(message)
        for text in (message, question):
            is_whole = kind or is_listed_follow_up(text) or self._knowledge.answers.log.for_message(text)
            if is_whole and (answer := sure_answer(self._recall(text))):
                return Lookup((answer,))
        if kind:
            return Lookup(small_talk=kind)
        previous = self._previous_question()
        if previous and (completion := complete(question, previous)):
            return self._look_up_follow_up(completion, self._context[-1].reply)
        lookup = self._look_up_each(question) or self._look_up_one(question)
        if not lookup.answers and any(map(wants_human, sentences_of(question))):
            return Lookup(small_talk="wants_human")
        return lookup

    def _recall(self, text: str) -> list[Match]:
        """Return the matches for the message or a part of it, but none that was rejected for the whole message."""
        if text not in self._recalled:
            matches = self._knowledge.recall(text, self._embed(text), self._context)
            self._recalled[text] = [match for match in matches if normalized(match.reply) not in self._rejected]
        return self._recalled[text]

    def _look_up_one(self, question: str) -> Lookup:
        matches = self._recall(question)
        if answer := sure_answer(matches):
            return Lookup((answer,), suggestions=self._suggestions(alternatives(matches)))
        return Lookup((), question, self._suggestions(matches))

    def _look_up_each(self, message: str) -> Lookup | None:
        """Look up the questions of a message one by one, or return None if it is better looked up as a whole."""
        lookups, follow_ups = [], []
        questions = questions_in(message)
        for previous, question in zip(["", *questions], questions, strict=False):
            if previous and (completion := complete(question, previous)):
                given = next((match.reply for match in self._recall(previous) if match.sure), "")
                follow_ups.append(self._look_up_follow_up(completion, given))
            elif previous and leans_on_another(question) and not sure_answer(self._recall(question)):
                # Alone it would mean nothing to a teacher, so it is left open together with the question before it.
                lookups.append(Lookup((), message, self._suggestions(self._recall(message))))
            else:
                lookups.append(self._look_up_one(question))
        answers = tuple(dict.fromkeys(answer for lookup in lookups + follow_ups for answer in lookup.answers))
        if not answers:
            return None
        given_numbers = {number for variants in answers for number in variants}
        if len(answers) == 1 and (whole := sure_answer(self._recall(message))) and whole not in answers:
            return None
        left = [each for each in lookups if each.unanswered and not self._is_covered(each.unanswered, given_numbers)]
        left += [each for each in follow_ups if each.unanswered]
        texts = [lookup.unanswered for lookup in left]
        suggestions = _in_turns(lookup.suggestions for lookup in left)
        return Lookup(answers, message if message in texts else " ".join(texts), _distinct(suggestions, given_numbers))

    def _is_covered(self, question: str, given: set[int]) -> bool:
        """Say whether a question is likely to ask for one of the given answers in other words."""
        return any(match.answer in given and match.probability >= LIKELY for match in self._recall(question)[:1])

    def _previous_question(self) -> str:
        """Return the question of the last turn, completed in turn if it was a follow-up, or "" if there is none."""
        previous = ""
        for turn in self._context:
            if (question := without_courtesies(turn.message)) and turn.message != self._message:
                question = (questions_in(question) or [question])[-1]
                completion = complete(question, previous) if previous else None
                previous = completion.question if completion else question
        return previous

    def _look_up_follow_up(self, completion: Completion, last_reply: str) -> Lookup:
        """Look up a follow-up. The reply that it follows is not given again at once, since more was asked for."""
        if completion.fragment:  # Joined to the question before it, a new subject would find that question's kin.
            readings = [self._recall(completion.fragment), self._recall(completion.question)]
            trusted = readings[0]
        else:
            readings = [trusted := self._recall(completion.question)]
        if answer := sure_answer([match for match in trusted if match.reply != last_reply]):
            return Lookup((answer,))
        matches = _in_turns([match for match in matches if match.reply != last_reply] for matches in readings)
        given = [match.wording for match in self._recall(completion.previous) if match.reply == last_reply]
        earlier = " ".join([completion.previous, *given])
        fitting = {x.answer: x for x in matches if asks_together(x.wording, completion.follow_up, earlier)}
        if len(fitting) == 1 and self._may_suggest(match := fitting.popitem()[1]):
            return Lookup((match.variants or (match.answer,),))
        return Lookup((), completion.question, self._suggestions(matches))

    def _suggestions(self, matches: Iterable[Match]) -> tuple[Suggestion, ...]:
        """Return the matches that are worth suggesting, and that the bot would give for their own wording."""
        return _distinct(Suggestion(match.answer, match.wording) for match in matches if self._may_suggest(match))

    def _may_suggest(self, match: Match) -> bool:
        given = self._knowledge.answers.given_for(Lesson(match.wording, "", self._context))
        return match.is_worth_suggesting and any(lesson.answer == match.answer for lesson in given)


def _in_turns(lists: Iterable[Sequence[T]]) -> list[T]:
    """Return the first item of each list, then the second of each, and so on."""
    return [item for items in zip_longest(*lists) for item in items if item]


def _distinct(suggestions: Iterable[Suggestion], left_out: Iterable[int] = ()) -> tuple[Suggestion, ...]:
    """Return the first few suggestions that differ from each other in both their answer and their question."""
    answers, chosen = set(left_out), dict[str, Suggestion]()
    for suggestion in suggestions:
        if suggestion.answer not in answers and normalized(suggestion.wording) not in chosen:
            answers.add(suggestion.answer)
            chosen[normalized(suggestion.wording)] = suggestion
    return tuple(chosen.values())[:MAX_SUGGESTIONS]
