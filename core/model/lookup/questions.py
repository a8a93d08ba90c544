"""Finds the separate questions in a message, and completes one that leans on the question before it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from core.domain.text.phrases import is_listed_follow_up
from core.domain.text.plain import split_sentences
from core.model.lookup import vocabulary
from core.model.lookup.courtesies import without_courtesies
from core.model.lookup.vocabulary import keys_of, opens_question, words_of

MAX_QUESTIONS = 3  # A message with more is looked up as a whole.
MAX_FRAGMENT_WORDS = 4
LIST_MARK = re.compile(r"^(?:[-*•]|\d[.)])(?:\s+|$)")
_OPENERS = vocabulary.QUESTION_WORDS | vocabulary.ASKING_VERBS
_SMALL_WORDS = _OPENERS.union(
    vocabulary.PREPOSITIONS, vocabulary.FIRST_PERSON, vocabulary.ARTICLES, *vocabulary.FOLLOW_UP_OPENINGS
)


@dataclass(frozen=True, slots=True)
class Completion:
    """A follow-up such as "and on Windows?", put together with the question before it."""

    question: str  # makes sense to someone who reads nothing else
    fragment: str  # the follow-up's own words, if they could also be a new question, as in "and the wifi password?"
    follow_up: str
    previous: str


def sentences_of(message: str) -> list[str]:
    """Split a message into its sentences and lines, each without its courtesies."""
    sentences = (without_courtesies(LIST_MARK.sub("", each)) for each in split_sentences(message))
    return [sentence for sentence in sentences if words_of(sentence)]


def questions_in(message: str) -> list[str]:
    """Return the questions of a message that holds two or three, and otherwise nothing.

    A sentence that asks nothing, such as "My laptop is slow.", stays with the question after it, or else with the last.
    """
    questions, statements = list[str](), list[str]()
    for clause in (clause for sentence in sentences_of(message) for clause in _clauses(sentence)):
        if _is_question(clause):
            questions.append(" ".join([*statements, clause]))
            statements = []
        else:
            statements.append(clause)
    if not 2 <= len(questions) <= MAX_QUESTIONS:
        return []
    return [*questions[:-1], " ".join([questions[-1], *statements])]


def leans_on_another(question: str) -> bool:
    """Say whether a question, such as "Does it cost anything?", may need the one before it to be understood."""
    keys = keys_of(question)
    return len(keys) < 3 or is_listed_follow_up(question) or not vocabulary.BACK_REFERENCES.isdisjoint(keys)


def complete(follow_up: str, previous: str) -> Completion | None:
    """Put a follow-up together with the question before it, or return None if it is a question of its own.

    "And on Windows?" takes the place of "on a Mac" in that question. Other follow-ups are written after it.
    """
    joined = " ".join(f"{each}?" if each[-1:].isalnum() else each for each in (previous, follow_up))
    if is_listed_follow_up(follow_up):
        return Completion(joined, "", follow_up, previous)
    words = words_of(follow_up)
    keys = tuple(word.key for word in words)
    opening = max((len(each) for each in vocabulary.FOLLOW_UP_OPENINGS if keys[: len(each)] == each), default=0)
    rest = keys[opening:]
    if not 0 < len(rest) <= MAX_FRAGMENT_WORDS or rest[0] in _OPENERS:
        return None
    if opening and not follow_up[words[opening].start - 1].isspace():  # "E-mail" does not open with the word "e".
        return None
    fragment = follow_up[words[opening].start :].rstrip(" ?!.")
    if rest[0] not in vocabulary.PREPOSITIONS:
        return Completion(joined, fragment, follow_up, previous) if opening else None
    if not opening and (len(rest) == 1 or not follow_up.endswith("?") or not _OPENERS.isdisjoint(rest)):
        return None
    return Completion(_with_phrase(previous, fragment, rest[0]), "", follow_up, previous)


def asks_together(wording: str, follow_up: str, earlier: str) -> bool:
    """Say whether a wording holds a follow-up's own words, and otherwise only words of the questions before it.

    "How do I print on Windows?" does, for "what about Windows?" after "How do I print on a Mac?".
    """
    taught, new, old = (_telling_words(text) for text in (wording, follow_up, earlier))
    return bool(new - old) and new <= taught <= new | old and bool(taught - new)


def _telling_words(text: str) -> set[str]:
    return set(keys_of(text)) - _SMALL_WORDS


def _with_phrase(question: str, phrase: str, preposition: str) -> str:
    """Return a question with a phrase in place of its last one with the same preposition, or else added at its end."""
    words = words_of(question)
    places = [index for index, word in enumerate(words) if word.key == preposition and 0 < index < len(words) - 1]
    if not places:
        return f"{question.rstrip(' ?!.')} {phrase}?"
    first = last = places[-1]
    while last + 1 < len(words) and question[words[last].end : words[last + 1].start] in (" ", "-"):
        if last > first and words[last + 1].key in vocabulary.PREPOSITIONS | _OPENERS:
            break
        last += 1
    return question[: words[first].start] + phrase + question[words[last].end :]


def _clauses(sentence: str) -> Iterator[str]:
    """Split a sentence where a conjunction joins two questions, as in "Where is the printer and how do I scan?"."""
    words, start, first = words_of(sentence), 0, 0
    for index, word in enumerate(words[:-2]):
        if word.key not in vocabulary.CONJUNCTIONS or index - first < 2:
            continue
        after = index + 2 if words[index + 1].key in vocabulary.CONJUNCTIONS else index + 1
        before = sentence[start : word.start].rstrip(" ,;")
        if opens_question(tuple(each.key for each in words[after : after + 2])) and _is_question(before):
            yield f"{before}?"
            start, first = words[after].start, after
    yield sentence[start:]


def _is_question(clause: str) -> bool:
    return clause.endswith(("?", "？")) or clause.startswith("¿") or opens_question(keys_of(clause))
