"""Finds small differences that change a message's meaning but hardly move its vector, such as a negation."""

import re
import unicodedata
from collections.abc import Sequence

from core.domain.text.plain import normalized
from core.model.memory.encoder import Encoder
from core.model.memory.words import NEGATIONS, WORD, is_one_edit_apart

FIGURE = re.compile(r"(?<![a-z])[a-z]*\d+[a-z]*|\d+[a-z]*|(?<=\d)[^\w\s](?=\d)")
NEGATION_SIMILARITY = 0.78  # a word counts as a negation from this cosine to one of the examples
FEW_WORDS = 4  # if messages differ in more words, a negation among them may be just a turn of phrase
SYNONYM_COSINE = 0.93  # from this cosine on, two messages that differ in one word are taken to mean the same


def differs_in_meaning(message: str, wordings: Sequence[str], cosine: float, encoder: Encoder) -> bool:
    """Say whether a message means something other than the wordings that a reply was taught for.

    The nearest wording comes first, and `cosine` is its cosine to the message.
    """
    names = {normalized(word) for word in WORD.findall(wordings[0])[1:] if word[0].isupper() and len(word) > 2}
    message, wordings = normalized(message), [normalized(wording) for wording in wordings]
    ours, theirs = WORD.findall(message), [WORD.findall(wording) for wording in wordings]
    return (
        _has_other_figures(message, wordings)
        or _has_other_symbols(message, wordings)
        or _swaps_two_words(ours, theirs[0])
        or _replaces_one_word(ours, theirs, cosine, names)
        or _differs_in_negation(ours, theirs[0], encoder)
    )


def _has_other_figures(message: str, wordings: list[str]) -> bool:
    """Say whether the message's numbers differ from those of every wording, as in "order 1234" and "order 5678".

    Numbers are ignored for a reply that was taught both with and without them.
    """
    taught = [FIGURE.findall(wording) for wording in wordings]
    return FIGURE.findall(message) not in taught and (all(taught) or not any(taught))


def _has_other_symbols(message: str, wordings: list[str]) -> bool:
    """Say whether the message and every wording have emoji or symbols, but different ones, such as 😀 and 😢.

    A symbol on one side only counts as decoration.
    """
    ours = _symbols(message)
    return bool(ours) and all(theirs and theirs != ours for theirs in map(_symbols, wordings))


def _symbols(text: str) -> set[str]:
    """Return the emoji, mathematical signs, currency signs and emoticon characters in a text."""
    return {char for char in text if char in "()#*" or unicodedata.category(char) in ("So", "Sm", "Sc")}


def _differing_places(ours: list[str], theirs: list[str]) -> list[int]:
    """Return the positions at which two lists of words differ, or none if their lengths differ."""
    return [index for index, word in enumerate(ours) if word != theirs[index]] if len(ours) == len(theirs) else []


def _swaps_two_words(ours: list[str], theirs: list[str]) -> bool:
    """Say whether two words that are not neighbours changed places, as in "from Paris to Rome"."""
    places = _differing_places(ours, theirs)
    return len(places) == 2 and places[1] - places[0] > 1 and sorted(ours) == sorted(theirs)


def _replaces_one_word(ours: list[str], theirs: list[list[str]], cosine: float, names: set[str]) -> bool:
    """Say whether the only change replaces a word that every wording has, as "Sunday" replaces "Monday".

    A synonym or a typo does not count, unless it replaces a name: encoders find "Marta" much like "Marla".
    """
    places = _differing_places(ours, theirs[0])
    if len(places) != 1 or len(ours) == 1:
        return False
    new, old = ours[places[0]], theirs[0][places[0]]
    # typos rarely hit the first letter, as in "mein" and "dein"
    mistyped = is_one_edit_apart(new, old) and new[0] == old[0]
    return all(old in words for words in theirs) and (old in names or not (mistyped or cosine >= SYNONYM_COSINE))


def _differs_in_negation(ours: list[str], theirs: list[str], encoder: Encoder) -> bool:
    """Say whether exactly one side has a negation that the other lacks, in any language that the encoder reads."""
    words = sorted(set(ours) ^ set(theirs))
    if not 0 < len(words) <= FEW_WORDS:
        return False
    similarity = dict(zip(words, encoder.similarity(encoder(words), NEGATIONS).tolist(), strict=True))
    return len({word in ours for word in words if similarity[word] >= NEGATION_SIMILARITY or word.endswith("n't")}) == 1
