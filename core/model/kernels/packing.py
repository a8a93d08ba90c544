"""Rounds a matrix of weights to a few bits each, in the layout that `tile.py` describes.

Each group of 64 inputs is first rotated by a Hadamard matrix, and the layer later rotates its inputs in the same way.
That leaves the product as it is, but spreads a large weight or input over its group, so that it rounds like the others.

Shapes: K inputs, N outputs, G groups of inputs, T tiles of outputs.
"""

import numpy as np

from core.model.kernels.arrays import Bytes, Floats, Integers, Vector
from core.model.kernels.compiling import helper, kernel
from core.model.kernels.threads import POOL, in_parallel
from core.model.kernels.tile import COLUMNS, GROUP
from core.model.kernels.vectors import clipped, full, hadamard, largest, load, rounded, store, total

TRIED_SCALES = 12  # With 8 bits only the first is tried, which clips no weight, because a search would gain little.


def aligned(shape: tuple[int, ...]) -> Bytes:
    """Allocate an uninitialized array that starts on a cache line."""
    size = int(np.prod(shape))
    memory = np.empty(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].reshape(shape)


def random_signs(inputs: int) -> Floats:
    """Return fixed factors [K] of 1 or -1. With them, the rotation also spreads a group whose numbers are all alike."""
    return np.random.RandomState(0).choice(np.array([-1, 1], np.float32), inputs)


def pack(weight: Floats, input_scales: Floats, bits: int) -> Bytes:
    """Pack weights [N, K] as blocks [T, G, bytes], for a layer that first multiplies its inputs by some scales [K]."""
    blocks = aligned((len(weight) // COLUMNS, weight.shape[1] // GROUP, COLUMNS * (8 * bits + 2)))
    _pack(POOL, np.ascontiguousarray(weight), 1 / (GROUP * input_scales), bits, blocks)
    return blocks


@kernel
def _pack(pool: Integers, weight: Floats, factors: Floats, bits: int, blocks: Bytes) -> None:
    _pack_tiles(pool, len(blocks), (weight, factors, bits, blocks))


@in_parallel
@kernel
def _pack_tiles(first: int, last: int, weight: Floats, factors: Floats, bits: int, blocks: Bytes) -> None:
    numbers, middle = np.empty(GROUP, np.uint8), np.float32(2 ** (bits - 1))
    for output in range(first * COLUMNS, last * COLUMNS):
        column = output % COLUMNS
        for group in range(blocks.shape[1]):
            rotated = hadamard(load(weight, output * len(factors) + group * GROUP) * load(factors, group * GROUP))
            scale, block = _best_scale(rotated, middle), blocks[output // COLUMNS, group]
            store(numbers, 0, _in_steps(rotated, scale, middle) + full(middle))
            _write_numbers(numbers, bits, block, column)
            pattern, place = np.float32(scale).view(np.uint32), 8 * bits * COLUMNS + 2 * column
            block[place], block[place + 1] = (pattern >> 16) & 255, pattern >> 24


@helper
def _in_steps(weights: Vector, scale: np.float32, middle: np.float32) -> Vector:
    """Return the whole numbers from `-middle` to `middle - 1` whose multiples of a scale are nearest to the weights."""
    return clipped(rounded(weights * full(np.float32(1) / scale)), -middle, middle - 1)


@helper
def _best_scale(weights: Vector, middle: np.float32) -> np.float32:
    """Return the best of some 16-bit scales that put the largest weight near the end of the range."""
    highest, lowest = largest(weights), -largest(full(0) - weights)
    extreme = highest if highest > -lowest else lowest - np.float32(1e-30)
    best, least_error = np.float32(np.nan), np.float32(np.inf)
    for trial in range(TRIED_SCALES if middle < 128 else 1):
        exact = np.float32(-extreme / (middle - 1 + trial / 5))
        scale = np.float32(np.uint32(np.float32(exact).view(np.uint32) & 0xFFFF0000).view(np.float32))
        errors = _in_steps(weights, scale, middle) * full(scale) - weights
        error = total(errors * errors)
        if error < least_error:
            best, least_error = scale, error
    return best


@helper
def _write_numbers(numbers: Bytes, bits: int, block: Bytes, column: int) -> None:
    """Write one column's 64 numbers into a block."""
    spare = 8 - bits
    for part in range(2):
        for byte in range(4):
            first, high_bits = 32 * part + byte, np.int64(0)
            for other in range(spare):
                high_bits |= np.int64(numbers[first + 4 * (bits + other)]) << (other * bits)
            for index in range(bits):
                both = numbers[first + 4 * index] | (high_bits >> (index * spare)) << bits
                block[4 * ((part * bits + index) * COLUMNS + column) + byte] = both & 255
