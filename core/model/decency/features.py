"""Describes a text by its words and letters, which needs no encoder.

Shapes: N texts, B buckets.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import normalize

from core.domain.text.plain import fold_case

BUCKETS = 8192
MAX_LETTERS = 600
RUN_LENGTHS = (3, 4, 5)
_WORD = re.compile(r"[^\W\d_]+")


def spelling_features(texts: Sequence[str]) -> Tensor:
    """Return unit vectors [N, B] that mark each text's hashed words, pairs of words and runs of letters."""
    table = torch.zeros(len(texts), BUCKETS)
    cells = table.numpy()  # NumPy takes a list of indices much faster
    for row, text in enumerate(texts):
        cells[row, [zlib.crc32(piece.encode()) % BUCKETS for piece in _pieces(text)]] = 1
    return normalize(table)


def _pieces(text: str) -> Iterator[str]:
    words = _WORD.findall(fold_case(text[:MAX_LETTERS]).replace("'", ""))
    yield from words
    yield from map(" ".join, pairwise(["^", *words, "$"]))
    for word in (f"<{word}>" for word in words):
        yield from (word[start : start + length] for length in RUN_LENGTHS for start in range(len(word) - length + 1))
