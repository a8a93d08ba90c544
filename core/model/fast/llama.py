"""The Llama's forward pass, over the compiled kernels. It computes what transformers does, but no gradients.

Shapes: M rows, L layers, D width, H query heads, J key heads, E head size, V vocabulary.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from core.model.fast import tile
from core.model.fast.kernels import HEAD, rms_norm, rotate, swiglu
from core.model.fast.linear import Floats, Linear

Attention = Callable[[int, Floats, Floats], None]  # (layer, heads [M, H + 2J, E], zeros [M, H, E] to fill)


def fits(network: Any) -> bool:
    """Whether a model from transformers is of the family that the kernels compute, on a processor that runs them."""
    config = network.config
    return bool(
        tile.SUPPORTED
        and config.model_type == "llama"
        and (config.head_dim, config.hidden_act) == (HEAD, "silu")
        and not (config.attention_bias or config.mlp_bias)
        and config.rope_parameters["rope_type"] in ("default", "llama3")  # others change with the length
        and not any(size % tile.GROUP for size in (config.hidden_size, config.intermediate_size))
        and not config.vocab_size % tile.COLUMNS
    )


@dataclass(frozen=True, slots=True)
class Layer:
    attention_gain: Floats
    qkv: Linear
    out: Linear
    mlp_gain: Floats
    gate_and_up: Linear
    down: Linear

    @classmethod
    def of(cls, layer: Any) -> "Layer":
        attention, mlp = layer.self_attn, layer.mlp
        return cls(
            _gain(layer.input_layernorm),
            Linear(attention.q_proj.weight, attention.k_proj.weight, attention.v_proj.weight),
            Linear(attention.o_proj.weight),
            _gain(layer.post_attention_layernorm),
            Linear(mlp.gate_proj.weight, mlp.up_proj.weight),
            Linear(mlp.down_proj.weight),
        )


def _gain(norm: nn.Module) -> Floats:
    gain: Floats = norm.get_parameter("weight").detach().float().numpy()
    return gain


class Llama:
    def __init__(self, network: Any) -> None:
        config, self._model = network.config, network.model
        self.queries: int = config.num_attention_heads
        self.keys: int = config.num_key_value_heads
        self.layers = [Layer.of(layer) for layer in self._model.layers]
        self._gain, self._head = _gain(self._model.norm), Linear(network.lm_head.weight)
        self._epsilon: float = config.rms_norm_eps
        self._frequencies: Floats = self._model.rotary_emb.inv_freq.float().numpy()  # [E / 2]

    def run(self, tokens: list[int], positions: list[int], attention: Attention, voice: Floats | None = None) -> Floats:
        """The last layer's output [M, D]. The rows' voices [?, M, D] are added after the top layers."""
        x: Floats = self._model.embed_tokens.weight.detach()[torch.tensor(tokens)].float().numpy()  # [M, D]
        angles = np.array(positions, np.float32)[:, None] * self._frequencies
        cos, sin = np.cos(angles), np.sin(angles)  # [M, E / 2]
        for index, layer in enumerate(self.layers):
            heads = layer.qkv(rms_norm(x, layer.attention_gain, self._epsilon)).reshape(len(x), -1, HEAD)
            rotate(heads, self.queries + self.keys, cos, sin)
            attention(index, heads, mixed := np.zeros((len(x), self.queries, HEAD), np.float32))
            layer.out(mixed.reshape(len(x), -1), onto=x)
            layer.down(swiglu(layer.gate_and_up(rms_norm(x, layer.mlp_gain, self._epsilon))), onto=x)
            if voice is not None and (from_top := len(self.layers) - index) <= len(voice):
                x += voice[-from_top]
        return x

    def logits(self, x: Floats) -> Floats:
        return self._head(rms_norm(x, self._gain, self._epsilon))  # [M, V]
