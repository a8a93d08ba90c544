"""Separates a question from the greetings, thanks and pleas around it, and recognises small talk."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.domain.lookups import SmallTalk
from core.model.lookup import vocabulary
from core.model.lookup.vocabulary import Phrase, Word, keys_of, opens_question, words_of

_GREETINGS = vocabulary.GREETINGS | vocabulary.WEAK_GREETINGS
_THANKS = vocabulary.THANKS | vocabulary.ACKNOWLEDGEMENTS
_COURTESIES = _GREETINGS | _THANKS | vocabulary.PLEAS | vocabulary.ASIDES
_OPENERS = vocabulary.QUESTION_WORDS | vocabulary.ASKING_VERBS | vocabulary.FIRST_PERSON
LONGEST_PHRASE = max(map(len, _COURTESIES | vocabulary.ADDITIONS))
LONGEST_RUN = 24  # the most words of courtesies at one end of a message
BREAK = re.compile(r"[,.!?:;()\n–—…¿¡]|\s-|-\s|[\u2600-\U0001faff]")  # what sets a courtesy off from the question
LEADING_MARKS = re.compile(r"^[\s,.!?:;)\-–—…\u2600-\U0001faff\ufe0f]+")


@dataclass(frozen=True, slots=True)
class _Run:
    """Some courtesies in a row."""

    phrases: tuple[Phrase, ...]
    end: int  # the index of the word after them


def without_courtesies(message: str) -> str:
    """Return a message without the courtesies at its two ends, or "" if it holds nothing else."""
    words = words_of(message)
    if not words:
        return message
    first = max((run.end for run in _runs(message, words, 0) if _may_lead(message, words, run)), default=0)
    if first == len(words):
        return ""
    starts = range(max(first + 1, len(words) - LONGEST_RUN), len(words))
    last = next((start for start in starts if _may_trail(message, words, start)), len(words))
    start, end = words[first - 1].end if first else 0, words[last].start if last < len(words) else len(message)
    question = LEADING_MARKS.sub("", message[start:end]) if first else message[:end]
    if last < len(words):
        question = question.rstrip(" \n,;:(-–—¡¿")
        if "?" in message[end:] and question[-1:].isalnum():  # The mark stood after the courtesy, as in "..., please?".
            question += "?"
    return question.strip()


def small_talk(message: str) -> SmallTalk | None:
    """Say whether a message is nothing but a greeting or thanks. A bare "help" or "I have a question" is a greeting."""
    words = words_of(message)
    phrases = {phrase for run in _runs(message, words, 0) if run.end == len(words) for phrase in run.phrases}
    if phrases & vocabulary.THANKS:
        return "thanks"
    if phrases & _GREETINGS:
        return "greeting"
    if phrases & vocabulary.CALLS_FOR_HELP:
        return "greeting"
    return "thanks" if phrases & _THANKS and not phrases & vocabulary.ASIDES else None


def wants_human(sentence: str) -> bool:
    """Say whether a sentence without courtesies asks for a person to talk to, and for nothing else."""
    keys = set(keys_of(sentence))
    allowed = vocabulary.HUMANS | vocabulary.WISH_WORDS
    if keys & vocabulary.CONTACT_VERBS:
        allowed |= vocabulary.HELPERS | vocabulary.CONTACT_VERBS | vocabulary.REQUEST_WORDS
    return keys <= allowed and bool(keys & (vocabulary.HUMANS | vocabulary.HELPERS))


def _runs(message: str, words: Sequence[Word], start: int) -> Iterator[_Run]:
    """Yield, for each word that courtesies from `start` on can reach, one run of them that ends there."""
    runs = {start: _Run((), start)}
    for index in range(start, min(len(words), start + LONGEST_RUN)):
        if not (run := runs.get(index)):
            continue
        takes_addition = any(phrase in _GREETINGS or phrase in _THANKS for phrase in run.phrases)
        for end in range(index + 1, min(index + LONGEST_PHRASE, len(words)) + 1):
            phrase = tuple(word.key for word in words[index:end])
            is_known = phrase in _COURTESIES or (takes_addition and phrase in vocabulary.ADDITIONS)
            if end not in runs and (is_known or _is_greeted_name(message, words, run, end)):
                runs[end] = _Run((*run.phrases, phrase), end)
                yield runs[end]


def _is_greeted_name(message: str, words: Sequence[Word], run: _Run, end: int) -> bool:
    """Say whether the one word after a run is a name, as in "Hi Anna, where is ...". A question must follow it."""
    if end != run.end + 1 or end == len(words) or not run.phrases or run.phrases[-1] not in vocabulary.GREETINGS:
        return False
    is_set_off = _gap(message, words, run.end) == " " and _gap(message, words, end)[0] in ",!\n"
    return is_set_off and message[words[run.end].start].isupper() and words[end].key in _OPENERS


def _may_lead(message: str, words: Sequence[Word], run: _Run) -> bool:
    """Say whether a run at the start of a message is apart from what follows it."""
    if run.end == len(words):
        return True
    gap, last = _gap(message, words, run.end), run.phrases[-1]
    if len(gap) == 1 and gap not in " \n,!?":  # The words are joined, as in hello@example.org.
        return False
    if BREAK.search(gap) or last in vocabulary.GREETINGS or last in vocabulary.PLEAS:
        return True
    keys = tuple(word.key for word in words[run.end : run.end + 2])
    return (opens_question(keys) or keys[0] in vocabulary.FIRST_PERSON) and last not in vocabulary.WEAK_GREETINGS


def _may_trail(message: str, words: Sequence[Word], start: int) -> bool:
    """Say whether a message ends in courtesies from a word on, and they are apart from what precedes them."""
    run = next((run for run in _runs(message, words, start) if run.end == len(words)), None)
    gap = _gap(message, words, start)
    if not run or gap == "." or (words[start - 1].key in vocabulary.QUOTING_WORDS and gap == " "):
        return False
    needs_no_break = run.phrases[0] in vocabulary.PLEAS or run.phrases[0] in vocabulary.THANKS
    return bool(BREAK.search(gap)) or (needs_no_break and gap.endswith(" "))


def _gap(message: str, words: Sequence[Word], index: int) -> str:
    """Return what stands between a word and the one before it."""
    return message[words[index - 1].end : words[index].start]
