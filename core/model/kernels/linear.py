"""A linear layer over packed weights. A row's result is the same to the bit, whichever rows it is computed with.

Shapes: M rows, K inputs, N outputs, G groups of inputs, T tiles of outputs, B blocks of rows.
"""

from dataclasses import dataclass

import numpy as np

from core.model.kernels.arrays import Bytes, Floats, Integers, SignedBytes, Vector
from core.model.kernels.compiling import helper, kernel
from core.model.kernels.instructions import LANES, ROWS
from core.model.kernels.threads import POOL, in_parallel
from core.model.kernels.tile import COLUMNS, GROUP, multiply_tile, unpack_block
from core.model.kernels.vectors import full, hadamard, largest, load, magnitudes, multiply_add, rounded, store, total


@dataclass(frozen=True)
class Linear:
    """Computes `((x - input_offsets) * input_scales) @ weights.T + bias`."""

    blocks: Bytes  # [T, G, bytes], as `pack` returns them
    input_offsets: Floats  # [K]
    input_scales: Floats  # [K], as `pack` was given them
    bias: Floats  # [N]

    def __post_init__(self) -> None:
        for array in vars(self).values():  # A mapped file's arrays are read-only, and numba compiles for each kind.
            array.flags.writeable = False

    def __call__(self, x: Floats, plus: Floats | None = None) -> Floats:
        """Apply the layer to x [M, K], and return the result [M, N], with `plus` added if given."""
        out = np.empty((len(x), len(self.bias)), np.float32) if plus is None else plus.copy()
        _multiply(POOL, x, self.blocks, self.input_offsets, self.input_scales, self.bias, out, plus is not None)
        return out

    def precisely(self, x: Floats) -> Floats:
        """Apply the layer with 16 bits for each input, at twice the arithmetic."""
        out = np.empty((2, len(x), len(self.bias)), np.float32)
        arrays = self.blocks, self.input_offsets, self.input_scales, self.bias
        _multiply(POOL, x, *arrays, out.reshape(-1, len(self.bias)), False)
        return out[0] + (out[1] - self.bias)

    def backward(self, gradient: Floats) -> Floats:
        """Turn a gradient by the outputs [M, N] into the gradient by the inputs [M, K]."""
        out = np.empty((len(gradient), len(self.input_scales)), np.float32)
        _multiply_transposed(POOL, gradient, self.input_scales, self.blocks, out)
        return out


@helper
def _bits(blocks: Bytes) -> int:
    return blocks.shape[2] // COLUMNS // 8


@kernel
def _multiply(
    pool: Integers, x: Floats, blocks: Bytes, offsets: Floats, scales: Floats, bias: Floats, out: Floats, adds: bool
) -> None:
    """If `out` has twice the rows of x, its second half is for what rounding has taken off each row."""
    shape = -(-len(out) // ROWS), blocks.shape[1], ROWS
    numbers, facts = np.empty((*shape, GROUP), np.int8), np.empty((*shape, 2), np.float32)
    _round_inputs(pool, len(numbers), (x, len(out), offsets, scales, numbers, facts))
    _multiply_tiles(pool, len(blocks), (numbers, facts, blocks, bias, out, adds))


@in_parallel
@kernel
def _round_inputs(
    first: int, last: int, x: Floats, rows: int, offsets: Floats, scales: Floats, numbers: SignedBytes, facts: Floats
) -> None:
    """Rotate some blocks of rows, and round them to 8 bits with a scale for each group, for `multiply_tile`."""
    groups = numbers.shape[1]
    for row in range(first * ROWS, min(last * ROWS, rows)):
        block, place, source = row // ROWS, row % ROWS, row % len(x)
        for group in range(groups):
            centred = load(x, (source * groups + group) * GROUP) - load(offsets, group * GROUP)
            rotated = hadamard(centred * load(scales, group * GROUP))
            whole, scale = _to_bytes(rotated)
            if row >= len(x):
                whole, scale = _to_bytes(rotated - whole * full(scale))
            store(numbers, ((block * groups + group) * ROWS + place) * GROUP, whole)
            facts[block, group, place, 0], facts[block, group, place, 1] = scale, total(whole)


@helper
def _to_bytes(values: Vector) -> tuple[Vector, np.float32]:
    """Round values to whole multiples, from -127 to 127, of a scale. Return those numbers and the scale."""
    scale = largest(magnitudes(values)) * np.float32(1 / 127) + np.float32(1e-30)
    return rounded(values * full(np.float32(1) / scale)), scale


@in_parallel
@kernel
def _multiply_tiles(
    first: int, last: int, numbers: SignedBytes, facts: Floats, blocks: Bytes, bias: Floats, out: Floats, adds: bool
) -> None:
    for tile in range(first, last):
        for block in range(len(numbers)):
            multiply_tile(
                _bits(blocks),
                min(ROWS, len(out) - block * ROWS),
                (np.int64(numbers[block].ctypes.data), np.int64(facts[block].ctypes.data)),
                (np.int64(blocks[tile].ctypes.data), blocks.shape[1], np.int64(bias[tile * COLUMNS :].ctypes.data)),
                (np.int64(out[block * ROWS, tile * COLUMNS :].ctypes.data), out.shape[1], np.int64(adds)),
            )


@kernel
def _multiply_transposed(pool: Integers, gradient: Floats, input_scales: Floats, blocks: Bytes, out: Floats) -> None:
    _multiply_groups(pool, blocks.shape[1], (gradient, input_scales, blocks, out))


@in_parallel
@kernel
def _multiply_groups(first: int, last: int, gradient: Floats, input_scales: Floats, blocks: Bytes, out: Floats) -> None:
    """Compute the gradient by some groups of inputs. This is done in floats, since a gradient's sizes vary too much."""
    rows, weights = len(gradient), np.empty((COLUMNS, GROUP), np.float32)
    sums = np.zeros((last - first, rows, GROUP), np.float32)
    for tile in range(len(blocks)):
        for group in range(first, last):
            block = np.int64(blocks[tile, group].ctypes.data)
            unpack_block(_bits(blocks), block, block + blocks.strides[0], weights.ctypes.data)
            _add_product(sums[group - first], gradient, tile * COLUMNS, weights)
    for group in range(first, last):
        for row in range(rows):
            unrotated = hadamard(load(sums, ((group - first) * rows + row) * GROUP))
            store(out, row * out.shape[1] + group * GROUP, unrotated * load(input_scales, group * GROUP))


@helper
def _add_product(sums: Floats, gradient: Floats, first: int, weights: Floats) -> None:
    """Add the gradient's columns from `first` on, times weights [COLUMNS, GROUP], to sums [M, GROUP]."""
    row = 0
    while LANES == 16 and row + 4 <= len(sums):  # Only the widest registers have room for four rows.
        a, b = load(sums, row * GROUP), load(sums, (row + 1) * GROUP)
        c, d = load(sums, (row + 2) * GROUP), load(sums, (row + 3) * GROUP)
        for column in range(COLUMNS):
            line, at = load(weights, column * GROUP), np.uint64(first + column)
            a, b = multiply_add(full(gradient[row, at]), line, a), multiply_add(full(gradient[row + 1, at]), line, b)
            c, d = (
                multiply_add(full(gradient[row + 2, at]), line, c),
                multiply_add(full(gradient[row + 3, at]), line, d),
            )
        for offset, vector in enumerate((a, b, c, d)):
            store(sums, (row + offset) * GROUP, vector)
        row += 4
    for single in range(row, len(sums)):
        a = load(sums, single * GROUP)
        for column in range(COLUMNS):
            a = multiply_add(full(gradient[single, np.uint64(first + column)]), load(weights, column * GROUP), a)
        store(sums, single * GROUP, a)
