"""Tells near from same: finds the small differences that change a message's meaning, but hardly move its vector."""

import re
import unicodedata
from collections.abc import Sequence

from core.domain.text import normalized
from core.model.memory.encoder import Encoder
from core.model.memory.words import NEGATIONS, WORD, is_slip

FIGURE = re.compile(r"(?<![a-z])[a-z]*\d+[a-z]*|\d+[a-z]*|(?<=\d)[^\w\s](?=\d)")
NEGATING = 0.78  # a word's likeness to a negation, from which it counts as one
FEW_WORDS = 4  # between messages that differ in more, a negation is as likely to be a turn of phrase
SYNONYMOUS = 0.93  # the cosine from which one word may stand for another in an otherwise equal message


def contrasts(message: str, wordings: Sequence[str], cosine: float, encoder: Encoder) -> bool:
    """Whether a message says something else than a reply's wordings. The nearest comes first, at that cosine."""
    message, wordings = normalized(message), [normalized(wording) for wording in wordings]
    ours, theirs = WORD.findall(message), [WORD.findall(wording) for wording in wordings]
    return (
        _has_other_figures(message, wordings)
        or _has_other_symbols(message, wordings)
        or _exchanges(ours, theirs[0])
        or (cosine < SYNONYMOUS and _replaces(ours, theirs))
        or _negates(ours, theirs[0], encoder)
    )


def _has_other_figures(message: str, wordings: list[str]) -> bool:
    """Order 1234 is not order 5678. Figures do not matter to a reply that was taught both with and without them."""
    taught = [FIGURE.findall(wording) for wording in wordings]
    return FIGURE.findall(message) not in taught and (all(taught) or not any(taught))


def _has_other_symbols(message: str, wordings: list[str]) -> bool:
    """Feeling 😀 is not feeling 😢. An emoji on one side only is decoration."""
    ours = _symbols(message)
    return bool(ours) and all(theirs and theirs != ours for theirs in map(_symbols, wordings))


def _symbols(text: str) -> set[str]:
    return {char for char in text if char in "()#*" or unicodedata.category(char) in ("So", "Sm", "Sc")}


def _changes(ours: list[str], theirs: list[str]) -> list[int]:
    """The places in which two messages of one length differ."""
    return [index for index, word in enumerate(ours) if word != theirs[index]] if len(ours) == len(theirs) else []


def _exchanges(ours: list[str], theirs: list[str]) -> bool:
    """From Paris to Rome, or from Rome to Paris."""
    places = _changes(ours, theirs)
    return len(places) == 2 and places[1] - places[0] > 1 and sorted(ours) == sorted(theirs)


def _replaces(ours: list[str], theirs: list[list[str]]) -> bool:
    """Open on Monday, or open on Sunday: one word stands in the place of another that every wording has."""
    places = _changes(ours, theirs[0])
    if len(places) != 1 or len(ours) == 1:
        return False
    new, old = ours[places[0]], theirs[0][places[0]]
    mistyped = is_slip(new, old) and new[0] == old[0]  # few slips hit the first letter: mein is not dein
    return all(old in words for words in theirs) and not mistyped


def _negates(ours: list[str], theirs: list[str], encoder: Encoder) -> bool:
    """Whether just one side has a negation of its own, in any language that the encoder reads."""
    words = sorted(set(ours) ^ set(theirs))
    if not 0 < len(words) <= FEW_WORDS:
        return False
    likeness = dict(zip(words, encoder.likeness(encoder(words), NEGATIONS).tolist(), strict=True))
    return len({word in ours for word in words if likeness[word] >= NEGATING or word.endswith("n't")}) == 1
