"""Runs the frozen linear layers of any torch network on the compiled kernel.

Shapes: K inputs, N outputs.
"""

import torch
from torch import Tensor, nn

from core.model.kernels.instructions import SUPPORTED
from core.model.kernels.linear import Linear
from core.model.kernels.packing import pack, random_signs
from core.model.kernels.tile import COLUMNS, GROUP


class CompiledLinear(nn.Module):
    """A frozen linear layer with 8-bit weights, which passes no gradient.

    Its inputs keep 16 bits. With 8, the slightest change in them would move the result by a whole rounding error, and
    a text's vector would depend on the texts that it is embedded with.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight, signs = layer.weight.detach().numpy(), random_signs(layer.in_features)
        bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach().clone()
        self._linear = Linear(pack(weight, signs, 8), 0 * signs, signs, bias.numpy())

    def forward(self, x: Tensor) -> Tensor:
        """Map [..., K] to [..., N]."""
        rows = x.detach().contiguous().numpy().reshape(-1, x.shape[-1])
        return torch.from_numpy(self._linear.precisely(rows).reshape(*x.shape[:-1], -1))


def compile_linears(network: nn.Module) -> None:
    """Replace a network's linear layers with compiled ones, if the kernel supports them all."""
    layers = {name: layer for name, layer in network.named_modules() if isinstance(layer, nn.Linear)}
    if SUPPORTED and not any(each.in_features % GROUP or each.out_features % COLUMNS for each in layers.values()):
        for name, layer in layers.items():
            network.set_submodule(name, CompiledLinear(layer))
