"""Packs the weights of a model's safetensors files, one matrix at a time, and names the arrays that come of it.

Shapes: K inputs, N outputs.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from torch import Tensor

from core.model.kernels.packing import Floats, pack, random_signs

LAYER_BITS = 6
HEAD_BITS = 6
ROWS_AT_ONCE = 2048
EMBEDDINGS, HEAD = "model.embed_tokens.weight", "lm_head.weight"
# The matrices of a layer that read the same input are packed as one, whose outputs are theirs side by side.
PRODUCTS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "gate_and_up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}
NORM_BEFORE = {"qkv": "input_layernorm", "gate_and_up": "post_attention_layernorm"}


class Checkpoint:
    """The tensors in a model's files. A file is mapped only for as long as a tensor from it is in use."""

    def __init__(self, folder: Path) -> None:
        self._paths = {name: path for path in folder.glob("model*.safetensors") for name in safe_open(path, "pt").keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._paths

    def __getitem__(self, name: str) -> Tensor:
        if name not in self:
            raise ValueError(f"it has no tensor {name}")
        tensor: Tensor = safe_open(self._paths[name], "pt").get_tensor(name)
        return tensor


def exact_head(config: Any) -> str:
    """Name the table that holds the output layer's unrounded weights."""
    return EMBEDDINGS if config.tie_word_embeddings else HEAD


def packed_arrays(checkpoint: Checkpoint, network: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield all that the packed file holds for a network, whose own parameters only give the names and shapes."""
    for name, parameter in network.named_parameters():
        if (shape := checkpoint[name].shape) != parameter.shape:
            raise ValueError(f"its tensor {name} has the shape {list(shape)}, which its configuration contradicts")
        if parameter.dim() == 1:  # gains and biases
            yield name, checkpoint[name].float().numpy()
        elif name in (EMBEDDINGS, HEAD):
            yield name, checkpoint[name].bfloat16().view(torch.uint16).numpy()
    for layer in (f"model.layers.{index}" for index in range(network.config.num_hidden_layers)):
        for product, modules in PRODUCTS.items():
            gain = checkpoint[f"{layer}.{NORM_BEFORE[product]}.weight"] if product in NORM_BEFORE else None
            matrices = [checkpoint[f"{layer}.{module}.weight"] for module in modules]
            yield from _packed(f"{layer}.{product}", matrices, gain, LAYER_BITS)
    yield from _packed("head", [checkpoint[exact_head(network.config)]], checkpoint["model.norm.weight"], HEAD_BITS)


def _packed(
    name: str, matrices: Sequence[Tensor], gain: Tensor | None, bits: int
) -> Iterator[tuple[str, NDArray[Any]]]:
    pieces = [piece for matrix in matrices for piece in matrix.split(ROWS_AT_ONCE)]
    scales = input_scales(name, pieces, gain)
    yield f"{name}.input_scales", scales
    yield f"{name}.blocks", np.concatenate([pack(piece.float().numpy(), scales, bits) for piece in pieces])


def input_scales(name: str, pieces: Sequence[Tensor], gain: Tensor | None) -> Floats:
    return random_signs(pieces[0].shape[1])
