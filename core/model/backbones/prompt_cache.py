"""Keeps the attention keys and values of recent prompts, so that a prompt is read only from where it parts from them.

Shapes: L layers, J key heads, T tokens, E head size.
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from itertools import takewhile

from torch import Tensor

CACHE_BYTES = 192 * 2**20
MAX_PROMPTS = 64  # Each new prompt is compared with all of them.
Parts = list[Tensor]  # the keys and values [L, 2J, T, E] of consecutive runs of tokens, with the keys first
Read = Callable[[Parts, list[int]], Tensor]  # (the start of a prompt, the tokens that follow) -> their part


class PromptCache:
    """Prompts that start alike share that start's memory. The voice does not act on prompts, so personas share them."""

    def __init__(self) -> None:
        self._recent: OrderedDict[tuple[int, ...], Parts] = OrderedDict()

    def parts(self, tokens: list[int], read: Read) -> Parts:
        """Return a prompt's keys and values, and drop the least recently used prompts if the cache is full.

        `read` is called at most once, for the tokens that no cached prompt starts with.
        """
        key = tuple(tokens)
        if key not in self._recent:
            self._recent[key] = self._compute(tokens, read)
        self._recent.move_to_end(key)
        while len(self._recent) > MAX_PROMPTS or (len(self._recent) > 1 and self._bytes() > CACHE_BYTES):
            self._recent.popitem(last=False)
        return self._recent[key]

    def _compute(self, tokens: list[int], read: Read) -> Parts:
        known, closest = max(((shared_length(tokens, other), other) for other in self._recent), default=(0, ()))
        parts, wanted = [], known
        for part in self._recent.get(closest, ()):
            if wanted > 0:
                parts.append(part[:, :, :wanted])
            wanted -= part.shape[2]
        return [*parts, read(parts, tokens[known:])] if known < len(tokens) else parts

    def _bytes(self) -> int:
        """Return the size of the memory that the parts lie in, with what they share counted once."""
        storages = (part.untyped_storage() for parts in self._recent.values() for part in parts)
        return sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())


def shared_length(one: Sequence[int], other: Sequence[int]) -> int:
    """Return the length of the prefix that two sequences share."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
