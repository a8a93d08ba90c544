"""A linear layer with 8-bit weights. A row's result is the same to the bit, whichever rows it is computed with.

Shapes: M rows, K inputs, N outputs, G groups of inputs, T tiles of outputs, B blocks of rows.
"""

import copy

import numpy as np
import torch
from numba import njit, prange
from numpy.typing import NDArray
from torch import Tensor

from core.model.kernels.tile import COLUMNS, GROUP, ROWS, add_tile
from core.model.kernels.vectors import quantize

Floats = NDArray[np.float32]


class Linear:
    def __init__(self, *weights: Tensor) -> None:
        """Quantize and pack several matrices [N, K] as one, with their outputs side by side."""
        self.outputs, groups = sum(map(len, weights)), weights[0].shape[1] // GROUP
        # torch allocates the arrays, because its memory starts on a cache line.
        self._weights = torch.empty(self.outputs // COLUMNS, groups, GROUP // 2, COLUMNS, 2, dtype=torch.int8).numpy()
        self._scales = torch.empty(self.outputs // COLUMNS, groups, COLUMNS).numpy()
        tile = 0
        for part in (part for weight in weights for part in weight.detach().split(32 * COLUMNS)):
            _pack(part.contiguous().float().numpy(), self._weights[tile:], self._scales[tile:])
            tile += len(part) // COLUMNS

    def split(self, *outputs: int) -> list["Linear"]:
        """Return the parts with these numbers of outputs as layers of their own, which share this layer's memory."""
        parts, first = [copy.copy(self) for _ in outputs], 0
        for part, count in zip(parts, outputs, strict=True):
            tiles, first = slice(first, first + count // COLUMNS), first + count // COLUMNS
            part.outputs, part._weights, part._scales = count, self._weights[tiles], self._scales[tiles]
        return parts

    def __call__(self, x: Floats, onto: Floats | None = None) -> Floats:
        """Multiply x [M, K] by the weights, and return the result [M, N], added in place to `onto` if given."""
        out = np.zeros((len(x), self.outputs), np.float32) if onto is None else onto
        _multiply(x, self._weights, self._scales, out)
        return out


@njit(cache=True, parallel=True)
def _pack(weight: Floats, packed: NDArray[np.int8], scales: Floats) -> None:
    """Round weights [N, K] to 8 bits, with a scale for each group of inputs, in the layout that `add_tile` reads."""
    for output in prange(len(weight)):
        tile, column, rounded = output // COLUMNS, output % COLUMNS, np.empty(GROUP, np.int8)
        for group in range(packed.shape[1]):
            scales[tile, group, column] = quantize(weight[output, group * GROUP :], rounded, 127.0)
            for index in range(GROUP):
                packed[tile, group, index // 2, column, index % 2] = rounded[index]


@njit(cache=True)
def _quantize(x: Floats) -> tuple[NDArray[np.int16], Floats]:
    """Round activations [M, K] to 16 bits, and return them [B, G, ROWS, GROUP] with their scales [B, G, ROWS]."""
    blocks, groups = -(-len(x) // ROWS), x.shape[1] // GROUP
    shorts, scales = np.empty((blocks, groups, ROWS, GROUP), np.int16), np.empty((blocks, groups, ROWS), np.float32)
    for row in range(len(x)):
        block, place = row // ROWS, row % ROWS
        for group in range(groups):
            scales[block, group, place] = quantize(x[row, group * GROUP :], shorts[block, group, place], 32_000.0)
    return shorts, scales


@njit(cache=True, parallel=True)
def _multiply(x: Floats, weights: NDArray[np.int8], scales: Floats, out: Floats) -> None:
    """Add the product of x [M, K] and the packed weights to out [M, N], with the tiles spread over the threads."""
    shorts, x_scales = _quantize(x)
    for tile in prange(len(weights)):
        for block in range(len(shorts)):
            add_tile(
                min(ROWS, len(out) - block * ROWS),
                out[block * ROWS, tile * COLUMNS :].ctypes.data,
                out.shape[1],
                shorts[block].ctypes.data,
                x_scales[block].ctypes.data,
                weights[tile].ctypes.data,
                scales[tile].ctypes.data,
                weights.shape[1],
            )
