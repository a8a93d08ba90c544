"""Runs the linear layers of any torch network on the compiled kernel, where no gradient is needed.

Shapes: K inputs, N outputs.
"""

import numba
import torch
from torch import Tensor, nn

from core.model.fast import tile
from core.model.fast.linear import Linear


class CompiledLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._multiply, self.bias = Linear(layer.weight), layer.bias

    def forward(self, x: Tensor) -> Tensor:
        """[..., K] -> [..., N]"""
        product = torch.from_numpy(self._multiply(x.flatten(0, -2).contiguous().numpy()))
        return product.view(*x.shape[:-1], -1).add_(self.bias)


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
