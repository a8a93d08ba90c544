"""Attention over keys and values that lie in several parts, so that rows share a prompt's without copying them.

A part is an array [L, 2J, T, C] of 16-bit floats, with the keys of all heads before their values. C is the head size,
padded with zeros to whole vectors.

Shapes: M rows, L layers, H query heads, J key heads, E head size, S parts, T tokens.
"""

import numpy as np

from core.model.kernels.arrays import Floats, Integers, Vector
from core.model.kernels.compiling import helper, kernel
from core.model.kernels.operations import exp
from core.model.kernels.threads import POOL, in_parallel
from core.model.kernels.vectors import (
    SIZE,
    clipped,
    full,
    largest,
    load,
    load_halves,
    multiply_add,
    store,
    store_halves,
    total,
)

ADDRESS, ROOM, LENGTH = range(3)  # what describes a part: where it starts, its T, and how many tokens a row reads
LARGEST_HALF = 65504


def padded_size(head_size: int) -> int:
    """Return the numbers that a part stores for each head and token."""
    return -(-head_size // SIZE) * SIZE


def attend(heads: Floats, queries: int, parts: Integers, layer: int) -> Floats:
    """Store one token's keys and values for each row, and return what its queries find [M, H * E].

    heads [M, H + 2J, E] are the queries, keys and values. parts [M, S, 3] describes what each row reads, and the row's
    own token becomes the last one of its last part.
    """
    size = heads.shape[2]
    return unpadded(_attend(POOL, padded(heads), queries, parts, layer, size**-0.5), size).reshape(len(heads), -1)


def padded(heads: Floats) -> Floats:
    """Pad each head with zeros to whole vectors."""
    padding = -heads.shape[2] % SIZE
    return np.pad(heads, ((0, 0), (0, 0), (0, padding))) if padding else heads


def unpadded(heads: Floats, size: int) -> Floats:
    """Cut each head back to its own size."""
    return np.ascontiguousarray(heads[..., :size])


@helper
def _address(parts: Integers, row: int, part: int, line: int, width: int) -> int:
    """Return where a part keeps its first token for one head of one layer. `line` counts through L and 2J."""
    return parts[row, part, ADDRESS] + 2 * line * parts[row, part, ROOM] * width


@kernel
def _attend(pool: Integers, heads: Floats, queries: int, parts: Integers, layer: int, scale: float) -> Floats:
    (rows, count, width), own = heads.shape, parts.shape[1] - 1
    stored = count - queries  # 2J
    for row in range(rows):
        for head in range(stored):
            target = _address(parts, row, own, layer * stored + head, width) + 2 * (parts[row, own, LENGTH] - 1) * width
            for lane in range(0, width, SIZE):
                vector = load(heads, (row * count + queries + head) * width + lane)
                store_halves(target + 2 * lane, clipped(vector, -LARGEST_HALF, LARGEST_HALF))
    out, longest = np.empty((rows, queries, width), np.float32), 0
    for row in range(rows):
        tokens = 0
        for part in range(own + 1):
            tokens += parts[row, part, LENGTH]
        longest = max(longest, tokens)
    _attend_with_heads(pool, queries * rows, (heads, parts, layer, scale, longest, out))
    return out


@in_parallel
@kernel
def _attend_with_heads(
    first: int, last: int, heads: Floats, parts: Integers, layer: int, scale: float, longest: int, out: Floats
) -> None:
    """Do some tasks, each of which is one query head of one row."""
    rows, queries, width = out.shape
    keys, scores = (heads.shape[1] - queries) // 2, np.empty(longest + SIZE, np.float32)
    for task in range(first, last):
        head, row = task // rows, task % rows
        line = 2 * keys * layer + head * keys // queries
        tokens = score(heads, (row * heads.shape[1] + head) * width, parts, row, line, scores)
        share = full(1 / exponentiate(scores, tokens, scale))
        for lane in range(0, width, SIZE):
            found = weighted_sum(scores, parts, row, line + keys, width, lane)
            store(out, (row * queries + head) * width + lane, found * share)


@helper
def score(heads: Floats, query: int, parts: Integers, row: int, line: int, scores: Floats) -> np.int64:
    """Write the products of what a row has stored in a line with the head at an index, and return their count."""
    width = heads.shape[2]
    for lane in range(0, width, SIZE):
        vector, token = load(heads, query + lane), np.uint64(0)
        for part in range(parts.shape[1]):
            address = _address(parts, row, part, line, width) + 2 * lane
            for index in range(parts[row, part, LENGTH]):
                product = total(vector * load_halves(address + 2 * index * width))
                scores[token] = scores[token] + product if lane else product
                token += np.uint64(1)
    return np.int64(token)


@helper
def exponentiate(scores: Floats, tokens: int, scale: float) -> np.float32:
    """Turn scores into the numerators of their softmax, and return its denominator."""
    for index in range(tokens, tokens + SIZE):
        scores[index] = -np.inf
    best, sums = np.float32(-np.inf), full(0)
    for index in range(0, tokens, SIZE):
        best = max(best, largest(load(scores, index)))
    for index in range(0, tokens, SIZE):
        weights = exp((load(scores, index) - full(best)) * full(scale))
        store(scores, index, weights)
        sums = sums + weights
    return total(sums)


@helper
def weighted_sum(weights: Floats, parts: Integers, row: int, line: int, width: int, lane: int) -> Vector:
    """Return one vector of the sum of what a row has stored in a line, each token times its weight."""
    found, token = full(0), np.uint64(0)
    for part in range(parts.shape[1]):
        address = _address(parts, row, part, line, width) + 2 * lane
        for index in range(parts[row, part, LENGTH]):
            found = multiply_add(full(weights[token]), load_halves(address + 2 * index * width), found)
            token += np.uint64(1)
    return found
