"""Corrects typos towards the words of the taught messages.

A single typo can split a word into tokens that mean something else to the encoder.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from core.domain.text.plain import normalized
from core.model.memory.words import NEGATIONS, WORD, is_one_edit_apart

LENGTHS = range(3, 25)  # only words of these lengths are corrected


class Speller:
    def __init__(self, familiarity: Callable[[str], float]) -> None:
        """Start with no words. `familiarity` gives the share of the encoders that know a word."""
        self._familiarity = familiarity
        self._counts = Counter[str]()
        self._by_deletion: dict[str, list[str]] = defaultdict(list)  # words one edit apart share a deletion

    def learn(self, text: str) -> None:
        """Add the words of a taught message."""
        for word in WORD.findall(normalized(text)):
            if word not in self._counts:
                for deletion in _deletions(word):
                    self._by_deletion[deletion].append(word)
            self._counts[word] += 1

    def unlearn(self, text: str) -> None:
        """Remove the words of a message that `learn` was given."""
        for word in WORD.findall(normalized(text)):
            self._counts[word] -= 1
            if not self._counts[word]:
                del self._counts[word]
                for deletion in _deletions(word):
                    self._by_deletion[deletion].remove(word)

    def correct(self, text: str) -> str:
        """Replace each word that looks like a typo for a taught word with that word."""

        def corrected(match: re.Match[str]) -> str:
            word = match[0]
            return self._intended_word(normalized(word), is_name=word[0].isupper() and match.start() > 0) or word

        return WORD.sub(corrected, text)

    def _intended_word(self, word: str, is_name: bool) -> str | None:
        """Return the taught word that this one is a typo for, or None.

        A word that the encoders know well is never a typo, so "car" does not become "cat".
        """
        if word in self._counts or word in NEGATIONS or "'" in word:
            return None
        similar = {other for deletion in _deletions(word) for other in self._by_deletion.get(deletion, ())}
        near = sorted(other for other in similar if is_one_edit_apart(word, other))
        # Typos rarely hit the first letter, and many languages negate there, as in "asymptomatic".
        near = [other for other in near if other[0] == word[0] or sorted(other) == sorted(word)]
        if near and ((familiarity := self._familiarity(word)) or is_name):
            # A name, or a word that only some encoders know, is a typo only if it has no letter that the taught word
            # lacks. So "helo" becomes "hello", but "Marta" does not become "Marla".
            near = [other for other in near if familiarity < 1 and other[0] == word[0] and set(word) <= set(other)]
        return max(near, key=self._counts.__getitem__, default=None)


def _deletions(word: str) -> set[str]:
    """Return a word and each way to delete one of its letters, or nothing if the word is never corrected."""
    if len(word) not in LENGTHS or any(char.isdigit() for char in word):
        return set()
    return {word[:index] + word[index + 1 :] for index in range(len(word) + 1)}
