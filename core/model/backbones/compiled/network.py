"""Builds a network from transformers around the packed weights, for gradients. It holds no copy of them."""

from typing import Any, cast

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from core.model.backbones.compiled.llama import PRODUCTS, Llama
from core.model.backbones.compiled.packed_file import PackedFile
from core.model.kernels.layers import CompiledLinear
from core.model.kernels.linear import Linear


class Embeddings(nn.Module):
    """Looks tokens up in the packed file."""

    def __init__(self, llama: Llama) -> None:
        super().__init__()
        self._llama = llama

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.from_numpy(self._llama.embed(tokens.flatten().tolist())).unflatten(0, tokens.shape)


def empty_network(config: Any) -> Any:
    """Return a network whose parameters have shapes but no memory."""
    with torch.device("meta"):
        network = AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    network.model.rotary_emb = type(network.model.rotary_emb)(config)
    return network.eval()


def fill_network(network: Any, llama: Llama, file: PackedFile) -> None:
    """Make an empty network compute with the same weights as the Llama."""
    network.model.embed_tokens, network.lm_head = Embeddings(llama), CompiledLinear(cast(Linear, llama.head))
    for module, layer in zip(network.model.layers, llama.layers, strict=True):
        for product, names in PRODUCTS.items():
            first = 0
            for name in names:
                outputs = module.get_submodule(name).out_features
                module.set_submodule(name, CompiledLinear(getattr(layer, product).part(first, outputs)))
                first += outputs
    network.load_state_dict({name: torch.tensor(file[name]) for name, _ in network.named_parameters()}, assign=True)
