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
    """A frozen linear layer with a bias, which passes no gradient."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._multiply, self.bias = Linear(layer.weight), layer.bias

    def forward(self, x: Tensor) -> Tensor:
        """Map [..., K] to [..., N]."""
        return _apply_linear(self._multiply, x).add_(self.bias)


class DifferentiableLinear(nn.Module):
    """A frozen linear layer that passes a gradient back to its input, by a second copy of its weights, transposed."""

    def __init__(self, forwards: Linear, weight: Tensor) -> None:
        super().__init__()
        self._both = forwards, Linear(weight.T)

    def forward(self, x: Tensor) -> Tensor:
        return _CompiledProduct.apply(x, *self._both)  # type: ignore[no-untyped-call]


class _CompiledProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, forwards: Linear, backwards: Linear) -> Tensor:
        context.backwards = backwards
        return _apply_linear(forwards, x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _apply_linear(context.backwards, gradient), None, None


def _apply_linear(linear: Linear, x: Tensor) -> Tensor:
    """Apply a compiled layer to a tensor [..., K], and return a tensor [..., N]."""
    return torch.from_numpy(linear(x.detach().flatten(0, -2).contiguous().numpy()).reshape(*x.shape[:-1], -1))


def compile_linears(network: nn.Module) -> None:
    """Replace a network's linear layers with compiled ones, if the kernel supports them all and this processor."""
    layers = {name: layer for name, layer in network.named_modules() if isinstance(layer, nn.Linear)}
    if tile.SUPPORTED and all(map(_is_supported, layers.values())):
        match_threads()
        for name, layer in layers.items():
            network.set_submodule(name, CompiledLinear(layer))


def match_threads() -> None:
    """Give the kernels as many threads as torch has."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    torch.set_num_threads(threads)  # the two may share an OpenMP pool, which numba resets as it starts


def _is_supported(layer: nn.Linear) -> bool:
    """Say whether a layer has a bias, and sizes that divide into the kernel's groups and tiles."""
    return layer.bias is not None and not (layer.in_features % tile.GROUP or layer.out_features % tile.COLUMNS)
