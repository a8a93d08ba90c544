"""The operations of a Llama layer between its matrix products, each compiled as one pass.

Shapes: M rows, D width, H query heads, J key heads, E head size, P prompt tokens, R written tokens.
"""

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from core.model.kernels.linear import Floats
from core.model.kernels.vectors import SIZE, add_weighted, dot

Integers = NDArray[np.int64]
HEAD = SIZE
ONE = np.float32(1)
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}  # lets sums vectorize, and keeps NaN a NaN


@njit(cache=True, fastmath=FAST_MATH, inline="always")
def _exp(x: np.float32) -> np.float32:
    """Approximate e ** x to a few parts in a million. Unlike the C library's function, this one vectorizes."""
    power = min(max(x, np.float32(-80)), np.float32(80)) * np.float32(1.442695041)
    whole = np.rint(power)
    rest = (power - whole) * np.float32(0.693147181)
    series = ONE + rest * np.float32(1 / 5)
    for factor in (np.float32(1 / 4), np.float32(1 / 3), np.float32(1 / 2), ONE):
        series = ONE + rest * factor * series
    return np.float32(series * np.int32((np.int32(whole) + 127) << 23).view(np.float32))


@njit(cache=True, fastmath=FAST_MATH, error_model="numpy")
def rms_norm(x: Floats, gain: Floats, epsilon: float) -> Floats:
    """Divide each row of x [M, D] by its root mean square, and multiply it by the gain [D]."""
    out = np.empty_like(x)  # [M, D]
    for row in range(len(x)):
        squares = np.float32(0)
        for index in range(len(gain)):
            squares += x[row, index] * x[row, index]
        factor = np.float32(1 / np.sqrt(squares / len(gain) + epsilon))
        for index in range(len(gain)):
            out[row, index] = x[row, index] * factor * gain[index]
    return out


@njit(cache=True, fastmath=FAST_MATH, error_model="numpy")
def swiglu(gate_and_up: Floats) -> Floats:
    """Return silu(gate) * up, where each row holds the gate in its first half and `up` in its second."""
    width = gate_and_up.shape[1] // 2
    out = np.empty((len(gate_and_up), width), np.float32)
    for row in range(len(out)):
        gate, up = gate_and_up[row, :width], gate_and_up[row, width:]
        for index in range(width):
            out[row, index] = gate[index] * up[index] / (ONE + _exp(-gate[index]))
    return out


@njit(cache=True, fastmath=FAST_MATH)
def rotate(heads: Floats, count: int, cos: Floats, sin: Floats) -> None:
    """Apply rotary positions in place to the first `count` of heads [M, H + 2J, E]. cos and sin are [M, E / 2]."""
    half = cos.shape[1]
    for row in range(len(heads)):
        for head in range(count):
            front, back = heads[row, head, :half], heads[row, head, half:]
            for i in range(half):
                a, b = front[i], back[i]
                front[i], back[i] = a * cos[row, i] - b * sin[row, i], b * cos[row, i] + a * sin[row, i]


@njit(cache=True, parallel=True)
def attend_in_prompt(heads: Floats, prompt: Floats, first: int, out: Floats) -> None:
    """Compute causal attention for a prompt's tokens from `first` on, and store their keys and values in `prompt`.

    heads [M, H + 2J, E] are queries, keys and values; prompt [2J, P, E] is keys and values; out [M, H, E] is zeros.
    """
    rows, queries, keys = len(out), out.shape[1], len(prompt) // 2
    for row in range(rows):
        _store(heads[row, queries:], prompt, first + row)
    for task in prange(queries * rows):
        head, row = task // rows, task % rows
        _attend(heads[row, head], head * keys // queries, prompt, first + row + 1, prompt, 0, out[row, head])


@njit(cache=True, parallel=True)
def attend_in_replies(
    heads: Floats, prompt: Floats, replies: Floats, row_indices: Integers, step: int, out: Floats
) -> None:
    """Compute attention for the next token of some replies to one prompt, and store its keys and values.

    replies [all rows, 2J, R, E] holds each reply's own keys and values, and row_indices [M] says which of them these
    rows are. The prompt's keys and values are shared, and never copied.
    """
    rows, queries, keys = len(out), out.shape[1], len(prompt) // 2
    for row in range(rows):
        _store(heads[row, queries:], replies[row_indices[row]], step)
    for task in prange(queries * rows):
        head, row = task // rows, task % rows
        key, own = head * keys // queries, replies[row_indices[row]]
        _attend(heads[row, head], key, prompt, prompt.shape[1], own, step + 1, out[row, head])


@njit(cache=True)
def _store(keys_and_values: Floats, cache: Floats, place: int) -> None:
    """Write one token's keys and values [2J, E] to a position in a cache."""
    for head in range(len(cache)):
        for i in range(HEAD):
            cache[head, place, i] = keys_and_values[head, i]


@njit(cache=True, fastmath=FAST_MATH, error_model="numpy")
def _attend(query: Floats, key: int, early: Floats, split: int, late: Floats, more: int, out: Floats) -> None:
    """Compute one query's attention over the first `split` tokens of `early` and the first `more` tokens of `late`."""
    value, scores = len(early) // 2 + key, np.empty(split + more, np.float32)
    best, total = np.float32(-3e38), np.float32(0)
    for token in range(split):
        scores[token] = score = dot(query, early[key, token])
        best = score if score > best else best
    for token in range(more):
        scores[split + token] = score = dot(query, late[key, token])
        best = score if score > best else best
    for token in range(len(scores)):
        scores[token] = weight = _exp((scores[token] - best) * np.float32(HEAD**-0.5))
        total += weight
    add_weighted(out, scores[:split], early[value])
    add_weighted(out, scores[split:], late[value])
    for i in range(HEAD):
        out[i] /= total
