"""Runs the frozen linear layers of any torch network on the compiled kernel.

Shapes: K inputs, N outputs.
"""

from typing import Any

import numba
import torch
from torch import Tensor, nn

from core.model.kernels import tile
from core.model.kernels.linear import Linear


class CompiledLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._multiply, self.bias = Linear(layer.weight), layer.bias

    def forward(self, x: Tensor) -> Tensor:
        """[..., K] -> [..., N]"""
        return _times(self._multiply, x).add_(self.bias)


class TwoWayLinear(nn.Module):
    """One that a gradient passes through, on its way to the voice. It holds the transposed weights too."""

    def __init__(self, forwards: Linear, weight: Tensor) -> None:
        super().__init__()
        self._both = forwards, Linear(weight.T)

    def forward(self, x: Tensor) -> Tensor:
        return _TwoWays.apply(x, *self._both)  # type: ignore[no-untyped-call]


class _TwoWays(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, forwards: Linear, backwards: Linear) -> Tensor:
        context.backwards = backwards
        return _times(forwards, x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _times(context.backwards, gradient), None, None


def _times(linear: Linear, x: Tensor) -> Tensor:
    return torch.from_numpy(linear(x.detach().flatten(0, -2).contiguous().numpy()).reshape(*x.shape[:-1], -1))


def compile_linears(network: nn.Module) -> None:
    """Replace them in place, if the kernel fits them all and this processor."""
    layers = {name: layer for name, layer in network.named_modules() if isinstance(layer, nn.Linear)}
    if tile.SUPPORTED and all(map(_fits, layers.values())):
        match_threads()
        for name, layer in layers.items():
            network.set_submodule(name, CompiledLinear(layer))


def match_threads() -> None:
    """Give the kernels as many threads as torch has."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    torch.set_num_threads(threads)  # the two may share an OpenMP pool, which numba resets as it starts


def _fits(layer: nn.Linear) -> bool:
    return layer.bias is not None and not (layer.in_features % tile.GROUP or layer.out_features % tile.COLUMNS)
