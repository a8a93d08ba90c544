"""For each small operation and for attention, the gradient by its input, given the gradient by its output.

Shapes: M rows, D width, H query heads, J key heads, E head size, S parts.
"""

import numpy as np

from core.model.kernels.arrays import Floats, Integers
from core.model.kernels.attention import LENGTH, exponentiate, padded, score, unpadded, weighted_sum
from core.model.kernels.compiling import kernel
from core.model.kernels.operations import exp
from core.model.kernels.threads import POOL, in_parallel
from core.model.kernels.vectors import SIZE, full, load, multiply_add, store


def rms_norm_backward(gradient: Floats, x: Floats, gain: Floats, epsilon: float) -> Floats:
    """Go back through a norm over the last dimension of x, which is that of `rms_norm` and of `norm_heads`."""
    factor = 1 / np.sqrt(np.einsum("...d,...d", x, x)[..., None] / x.shape[-1] + epsilon)
    scaled = gradient * gain
    return factor * (scaled - x * (np.einsum("...d,...d", scaled, x)[..., None] * factor**2 / x.shape[-1]))


@kernel
def swiglu_backward(gradient: Floats, gate_and_up: Floats) -> Floats:
    """Go back through `swiglu`."""
    width, out = gradient.shape[1], np.empty_like(gate_and_up)
    for row in range(len(out)):
        for index in range(0, width, SIZE):
            at, given = 2 * row * width + index, load(gradient, row * width + index)
            gate, up = load(gate_and_up, at), load(gate_and_up, at + width)
            sigmoid = full(1) / (full(1) + exp(full(0) - gate))
            store(out, at, given * up * sigmoid * (full(1) + gate * (full(1) - sigmoid)))
            store(out, at + width, given * gate * sigmoid)
    return out


def attend_backward(gradient: Floats, heads: Floats, parts: Integers, layer: int) -> Floats:
    """Go back through `attend`, for rows that are the consecutive tokens of their last part."""
    size = heads.shape[2]
    gradient, heads = padded(gradient.reshape(len(heads), -1, size)), padded(heads)
    _attend_backward(POOL, gradient, heads, parts, layer, size**-0.5, out := np.zeros_like(heads))
    return unpadded(out, size)


@kernel
def _attend_backward(
    pool: Integers, gradient: Floats, heads: Floats, parts: Integers, layer: int, scale: float, out: Floats
) -> None:
    keys = (heads.shape[1] - gradient.shape[1]) // 2
    _backward_with_keys(pool, keys, (gradient, heads, parts, layer, scale, parts[-1, :, LENGTH].sum(), out))


@in_parallel
@kernel
def _backward_with_keys(
    first: int,
    last: int,
    gradient: Floats,
    heads: Floats,
    parts: Integers,
    layer: int,
    scale: float,
    longest: int,
    out: Floats,
) -> None:
    """Do all that concerns some key heads, so that no other thread adds to their gradients."""
    (rows, queries, width), count = gradient.shape, heads.shape[1]
    keys = (count - queries) // 2
    weights, by_scores = np.empty(longest + SIZE, np.float32), np.empty(longest, np.float32)
    for head in range(first * queries // keys, last * queries // keys):
        key = head * keys // queries
        line = 2 * keys * layer + key
        for row in range(rows):
            query, given = (row * count + head) * width, (row * queries + head) * width
            tokens = score(heads, query, parts, row, line, weights)
            share, mean = np.float32(1) / exponentiate(weights, tokens, scale), np.float32(0)
            score(gradient, given, parts, row, line + keys, by_scores)
            for token in range(tokens):
                weights[token] *= share
                mean += weights[token] * by_scores[token]
            for token in range(tokens):
                by_scores[token] = weights[token] * (by_scores[token] - mean) * np.float32(scale)
            for lane in range(0, width, SIZE):
                store(out, query + lane, weighted_sum(by_scores, parts, row, line, width, lane))
                for earlier in range(row + 1):
                    token, at = tokens - 1 - row + earlier, (earlier * count + queries + key) * width + lane
                    store(out, at, multiply_add(full(by_scores[token]), load(heads, query + lane), load(out, at)))
                    at += keys * width
                    store(out, at, multiply_add(full(weights[token]), load(gradient, given + lane), load(out, at)))
