"""The forward pass of a Llama and its relatives, over the kernels. It computes what transformers does, but no gradients.

Shapes: M rows, L layers, D width, H query heads, J key heads, E head size, S parts, T tokens, V vocabulary.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from core.model.backbones.compiled.architectures import head_size
from core.model.backbones.compiled.packed_file import PackedFile
from core.model.backbones.compiled.weights import EMBEDDINGS, PRODUCTS, exact_head
from core.model.interruptions import allow_interruption
from core.model.kernels.attention import attend, padded_size
from core.model.kernels.linear import Linear
from core.model.kernels.operations import highest, norm_heads, rms_norm, rotate, swiglu
from core.model.kernels.packing import Floats
from core.model.kernels.threads import Integers

EXACT_LOGITS = 8


@dataclass(frozen=True, slots=True)
class Layer:
    """The weights of one transformer layer."""

    attention_gain: Floats
    mlp_gain: Floats
    head_gains: Floats | None  # [H + J, E], in a model that normalizes each head's queries and keys, as Qwen 3 does
    has_positions: bool  # SmolLM3 leaves them out of every fourth layer
    qkv: Linear
    out: Linear
    gate_and_up: Linear
    down: Linear

    @classmethod
    def read(cls, file: PackedFile, config: Any, index: int) -> "Layer":
        name, head_gains = f"model.layers.{index}", None
        if f"{name}.self_attn.q_norm.weight" in file:
            gains = [file[f"{name}.self_attn.{each}_norm.weight"] for each in "qk"]
            head_gains = np.repeat(gains, [config.num_attention_heads, config.num_key_value_heads], axis=0)
        biases = {product: [f"{name}.{each}.bias" for each in modules] for product, modules in PRODUCTS.items()}
        return cls(
            file[f"{name}.input_layernorm.weight"],
            file[f"{name}.post_attention_layernorm.weight"],
            head_gains,
            config.model_type != "smollm3" or bool(config.no_rope_layers[index]),
            **{product: _linear(file, f"{name}.{product}", biases[product]) for product in PRODUCTS},
        )


def _linear(file: PackedFile, name: str, biases: list[str]) -> Linear:
    """Return a packed product, with the biases of its matrices if the model has them."""
    found = [file[each] for each in biases if each in file]
    return Linear(file[f"{name}.blocks"], file[f"{name}.input_scales"], np.concatenate(found) if found else None)


class Llama:
    def __init__(self, file: PackedFile, config: Any, rotary: Any) -> None:
        """`rotary` is the module of transformers that has worked out the positions' frequencies."""
        self._file, self._exact_head = file, exact_head(config)
        self.layers = [Layer.read(file, config, index) for index in range(config.num_hidden_layers)]
        self.head, self._gain = _linear(file, "head", []), file["model.norm.weight"]
        self.head_size = head_size(config)
        self._queries: int = config.num_attention_heads
        self._keys: int = config.num_key_value_heads
        self._epsilon: float = config.rms_norm_eps
        self._frequencies: Floats = rotary.inv_freq.float().numpy()  # [E / 2]
        self._amplitude = float(rotary.attention_scaling)

    def new_part(self, tokens: int, rows: tuple[int, ...] = ()) -> Tensor:
        """Allocate room for the keys and values of some tokens, as `attend` keeps them."""
        shape = len(self.layers), 2 * self._keys, tokens, padded_size(self.head_size)
        return torch.empty(*rows, *shape, dtype=torch.float16)

    def embed(self, tokens: list[int]) -> Floats:
        """Return the tokens' vectors [M, D]."""
        return self._table_rows(EMBEDDINGS, tokens)

    def run(self, tokens: list[int], parts: Integers, voice: Floats | None = None, *, only_store: bool = False) -> Floats:
        """Run all layers on one token for each row, and return the last layer's output [M, D].

        `parts` [M, S, 3] says where each row's keys and values are, as in `attend`. `voice` holds a vector [M, D] for
        each of the top layers, which is added to its output. With `only_store`, the result is not needed.
        """
        x, positions = self.embed(tokens), parts[..., -1].sum(1, dtype=np.float32) - 1
        angles = positions[:, None] * self._frequencies
        cos, sin = self._amplitude * np.cos(angles), self._amplitude * np.sin(angles)  # [M, E / 2]
        for index, layer in enumerate(self.layers):
            allow_interruption()
            heads = layer.qkv(rms_norm(x, layer.attention_gain, self._epsilon)).reshape(len(x), -1, self.head_size)
            if layer.head_gains is not None:
                norm_heads(heads, layer.head_gains, self._epsilon)
            if layer.has_positions:
                rotate(heads, self._queries + self._keys, cos, sin)
            found, from_top = attend(heads, self._queries, parts, index), len(self.layers) - index
            if only_store and from_top == 1:
                break
            layer.out(found, onto=x)
            layer.down(swiglu(layer.gate_and_up(rms_norm(x, layer.mlp_gain, self._epsilon))), onto=x)
            if voice is not None and from_top <= len(voice):
                x += voice[-from_top]
        return x

    def logits(self, x: Floats) -> Tensor:
        """Return the logits [M, V] for the last layer's output.

        The highest few are computed again from the exact weights, since their order decides the token.
        """
        x = rms_norm(x, self._gain, self._epsilon)
        logits = self.head(x)
        best = highest(logits, EXACT_LOGITS)  # [M, EXACT_LOGITS]
        exact = self._table_rows(self._exact_head, best.ravel().tolist()).reshape(*best.shape, -1)
        np.put_along_axis(logits, best, np.einsum("mkd,md->mk", exact, x), axis=1)
        return torch.from_numpy(logits)

    def _table_rows(self, name: str, tokens: list[int]) -> Floats:
        """Read rows of a table in bf16, whose numbers are the upper halves of floats."""
        return np.left_shift(self._file.rows(name, tokens), 16, dtype=np.uint32).view(np.float32)
