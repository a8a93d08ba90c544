"""The small operations of a layer between its matrix products, each compiled as one pass.

Shapes: M rows, D width, H query heads, J key heads, E head size.
"""

import numpy as np

from core.model.kernels.arrays import Floats, Integers, Vector
from core.model.kernels.compiling import helper, kernel
from core.model.kernels.vectors import (
    SIZE,
    clipped,
    full,
    largest,
    load,
    multiply_add,
    power_of_two,
    rounded,
    store,
    total,
)


@helper
def exp(x: Vector) -> Vector:
    """Approximate e ** x for a vector, to a few parts in a million."""
    power = clipped(x, -80, 80) * full(1.442695041)
    whole = rounded(power)
    rest, series = (power - whole) * full(0.693147181), full(1 / 120)
    for factor in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = multiply_add(series, rest, full(factor))
    return series * power_of_two(whole)


@kernel
def rms_norm(x: Floats, gain: Floats, epsilon: float) -> Floats:
    """Divide each row of x [M, D] by its root mean square, and multiply it by the gain [D]."""
    out, width = np.empty_like(x), len(gain)
    for start in range(0, x.size, width):
        squares = full(0)
        for index in range(start, start + width, SIZE):
            squares = multiply_add(load(x, index), load(x, index), squares)
        factor = full(1 / np.sqrt(total(squares) / width + epsilon))
        for index in range(0, width, SIZE):
            store(out, start + index, load(x, start + index) * factor * load(gain, index))
    return out


@kernel
def swiglu(gate_and_up: Floats) -> Floats:
    """Return silu(gate) * up, where each row holds the gate in its first half and `up` in its second."""
    width = gate_and_up.shape[1] // 2
    out = np.empty((len(gate_and_up), width), np.float32)
    for row in range(len(out)):
        for index in range(0, width, SIZE):
            gate, up = load(gate_and_up, 2 * row * width + index), load(gate_and_up, (2 * row + 1) * width + index)
            store(out, row * width + index, gate * up / (full(1) + exp(full(0) - gate)))
    return out


@kernel
def norm_heads(heads: Floats, gains: Floats, epsilon: float) -> Floats:
    """Return heads [M, H + 2J, E] with `rms_norm` applied to the queries and keys, whose gains are [H + J, E]."""
    heads = heads.copy()
    for row in range(len(heads)):
        for head in range(len(gains)):
            values, squares = heads[row, head], 0.0
            for value in values:
                squares += value * value
            factor = np.float32(1 / np.sqrt(squares / len(values) + epsilon))
            for i in range(len(values)):
                values[i] *= factor * gains[head, i]
    return heads


@kernel
def rotate(heads: Floats, count: int, cos: Floats, sin: Floats) -> None:
    """Apply rotary positions in place to the first `count` of heads [M, H + 2J, E]. cos and sin are [M, E / 2]."""
    half = cos.shape[1]
    for row in range(len(heads)):
        for head in range(count):
            front, back = heads[row, head, :half], heads[row, head, half:]
            for i in range(half):
                a, b = front[i], back[i]
                front[i], back[i] = a * cos[row, i] - b * sin[row, i], b * cos[row, i] + a * sin[row, i]


@kernel
def highest(x: Floats, count: int) -> Integers:
    """Return the indices [M, count] of the highest numbers in each row of x [M, D], which is much longer than that."""
    indices, width = np.zeros((len(x), count), np.int64), x.shape[1]
    for row in range(len(x)):
        best = np.full(count, -np.inf, np.float32)  # in descending order
        for start in range(0, width, SIZE):
            if start + SIZE <= width and largest(load(x, row * width + start)) <= best[-1]:
                continue
            for index in range(start, min(start + SIZE, width)):
                place = count
                while place and x[row, index] > best[place - 1]:
                    place -= 1
                for later in range(count - 1, place, -1):
                    best[later], indices[row, later] = best[later - 1], indices[row, later - 1]
                if place < count:
                    best[place], indices[row, place] = x[row, index], index
    return indices
