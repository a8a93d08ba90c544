"""What a Llama layer does between its matrix products, each as one compiled pass.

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
FAST = {"reassoc", "contract", "nsz", "arcp"}  # lets sums vectorize, and keeps NaN a NaN


@njit(cache=True, fastmath=FAST, inline="always")
def _exp(x: np.float32) -> np.float32:
    """To a few parts in a million. The C library's takes one number at a time."""
    power = min(max(x, np.float32(-80)), np.float32(80)) * np.float32(1.442695041)
    whole = np.rint(power)
    rest = (power - whole) * np.float32(0.693147181)
    series = ONE + rest * np.float32(1 / 5)
    for factor in (np.float32(1 / 4), np.float32(1 / 3), np.float32(1 / 2), ONE):
        series = ONE + rest * factor * series
    return np.float32(series * np.int32((np.int32(whole) + 127) << 23).view(np.float32))


@njit(cache=True, fastmath=FAST, error_model="numpy")
def rms_norm(x: Floats, gain: Floats, epsilon: float) -> Floats:
    out = np.empty_like(x)  # [M, D]
    for row in range(len(x)):
        squares = np.float32(0)
        for index in range(len(gain)):
            squares += x[row, index] * x[row, index]
        factor = np.float32(1 / np.sqrt(squares / len(gain) + epsilon))
        for index in range(len(gain)):
            out[row, index] = x[row, index] * factor * gain[index]
    return out


@njit(cache=True, fastmath=FAST, error_model="numpy")
def swiglu(gate_and_up: Floats) -> Floats:
    width = gate_and_up.shape[1] // 2
    out = np.empty((len(gate_and_up), width), np.float32)
    for row in range(len(out)):
        gate, up = gate_and_up[row, :width], gate_and_up[row, width:]
        for index in range(width):
            out[row, index] = gate[index] * up[index] / (ONE + _exp(-gate[index]))
    return out


@njit(cache=True, fastmath=FAST)
def rotate(heads: Floats, count: int, cos: Floats, sin: Floats) -> None:
    """Rotary positions, in place, for the first `count` of heads [M, H + 2J, E]; cos and sin are [M, E / 2]."""
    half = cos.shape[1]
    for row in range(len(heads)):
        for head in range(count):
            front, back = heads[row, head, :half], heads[row, head, half:]
            for i in range(half):
                a, b = front[i], back[i]
                front[i], back[i] = a * cos[row, i] - b * sin[row, i], b * cos[row, i] + a * sin[row, i]


@njit(cache=True, parallel=True)
def attend_in_prompt(heads: Floats, prompt: Floats, first: int, out: Floats) -> None:
    """Causal attention for a prompt's tokens from `first` on, whose keys and values are added to the prompt's.

    heads [M, H + 2J, E] are queries, keys and values; prompt [2J, P, E] is keys and values; out [M, H, E] is zeros.
    """
    rows, queries, keys = len(out), out.shape[1], len(prompt) // 2
    for row in range(rows):
        _store(heads[row, queries:], prompt, first + row)
    for task in prange(queries * rows):
        head, row = task // rows, task % rows
        _attend(heads[row, head], head * keys // queries, prompt, first + row + 1, prompt, 0, out[row, head])


@njit(cache=True, parallel=True)
def attend_in_replies(heads: Floats, prompt: Floats, replies: Floats, which: Integers, step: int, out: Floats) -> None:
    """The same for the next token of some replies [?, 2J, R, E]. They share their prompt, which is never copied."""
    rows, queries, keys = len(out), out.shape[1], len(prompt) // 2
    for row in range(rows):
        _store(heads[row, queries:], replies[which[row]], step)
    for task in prange(queries * rows):
        head, row = task // rows, task % rows
        key, own = head * keys // queries, replies[which[row]]
        _attend(heads[row, head], key, prompt, prompt.shape[1], own, step + 1, out[row, head])


@njit(cache=True)
def _store(keys_and_values: Floats, cache: Floats, place: int) -> None:
    for head in range(len(cache)):
        for i in range(HEAD):
            cache[head, place, i] = keys_and_values[head, i]


@njit(cache=True, fastmath=FAST, error_model="numpy")
def _attend(query: Floats, key: int, early: Floats, split: int, late: Floats, more: int, out: Floats) -> None:
    """One query, over the first `split` tokens of one cache and the first `more` of another."""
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
