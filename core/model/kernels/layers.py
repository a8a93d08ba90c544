"""Runs the frozen linear layers of any torch network on the compiled kernel.

Shapes: K inputs, N outputs.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from core.model.kernels.instructions import SUPPORTED
from core.model.kernels.linear import Linear
from core.model.kernels.packing import Floats, pack, random_signs
from core.model.kernels.tile import COLUMNS, GROUP


class CompiledLinear(nn.Module):
    """A frozen linear layer, which passes a gradient back to its input."""

    def __init__(self, linear: Linear) -> None:
        super().__init__()
        self._linear = linear

    def forward(self, x: Tensor) -> Tensor:
        """Map [..., K] to [..., N]."""
        return _CompiledProduct.apply(x, self._linear) if x.requires_grad else _apply(self._linear, x)


class _CompiledProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, linear: Linear) -> Tensor:
        context.linear = linear
        return _apply(linear, x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _apply(context.linear.backward, gradient), None


def _apply(function: Callable[[Floats], Floats], x: Tensor) -> Tensor:
    """Apply a function of rows to the last dimension of a tensor."""
    return torch.from_numpy(function(x.detach().flatten(0, -2).contiguous().numpy()).reshape(*x.shape[:-1], -1))


def compile_linears(network: nn.Module) -> None:
    """Replace a network's linear layers with compiled ones of 8 bits, if the kernel supports them all."""
    layers = {name: layer for name, layer in network.named_modules() if isinstance(layer, nn.Linear)}
    if SUPPORTED and not any(each.in_features % GROUP or each.out_features % COLUMNS for each in layers.values()):
        for name, layer in layers.items():
            weight, signs = layer.weight.detach().numpy(), random_signs(layer.in_features)
            bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach().clone()
            network.set_submodule(name, CompiledLinear(Linear(pack(weight, signs, 8), 0 * signs, signs, bias.numpy())))
