"""Mends typos by the words of the taught messages. One slip splits a word into tokens that mean something else."""

from collections import Counter, defaultdict
from collections.abc import Callable

from core.domain.text import normalized
from core.model.memory.words import NEGATIONS, WORD, is_slip

LENGTHS = range(3, 25)  # of a word that is worth mending


class Speller:
    def __init__(self, familiarity: Callable[[str], float]) -> None:
        self._familiarity = familiarity
        self._counts = Counter[str]()
        self._by_stub: dict[str, list[str]] = defaultdict(list)  # words that are one slip apart share a stub

    def learn(self, text: str) -> None:
        for word in WORD.findall(normalized(text)):
            if word not in self._counts:
                for stub in _stubs(word):
                    self._by_stub[stub].append(word)
            self._counts[word] += 1

    def unlearn(self, text: str) -> None:
        for word in WORD.findall(normalized(text)):
            self._counts[word] -= 1
            if not self._counts[word]:
                del self._counts[word]
                for stub in _stubs(word):
                    self._by_stub[stub].remove(word)

    def mend(self, text: str) -> str:
        return WORD.sub(
            lambda match: self._meant(normalized(match[0]), match[0][0].isupper() and match.start() > 0) or match[0],
            text,
        )

    def _meant(self, word: str, is_name: bool) -> str | None:
        """The taught word that this one is a typo for. Of two real words, such as car and cat, neither is."""
        if word in self._counts or word in NEGATIONS or "'" in word:
            return None
        near = sorted({other for stub in _stubs(word) for other in self._by_stub.get(stub, ()) if is_slip(word, other)})
        # Few slips hit the first letter, and many languages negate there: symptomatic is not asymptomatic.
        near = [other for other in near if other[0] == word[0] or sorted(other) == sorted(word)]
        if near and ((familiarity := self._familiarity(word)) or is_name):
            # Helo and teh are words in some language, but unlike Marta for Marla they bring no letter of their own.
            near = [other for other in near if familiarity < 1 and other[0] == word[0] and set(word) <= set(other)]
        return max(near, key=self._counts.__getitem__, default=None)


def _stubs(word: str) -> set[str]:
    """A word, and each way to lose one of its letters."""
    if len(word) not in LENGTHS or any(char.isdigit() for char in word):
        return set()
    return {word[:index] + word[index + 1 :] for index in range(len(word) + 1)}
