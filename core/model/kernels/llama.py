"""The Llama's forward pass, over the compiled kernels. It computes what transformers does, but no gradients.

Shapes: M rows, L layers, D width, H query heads, J key heads, E head size, V vocabulary.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from core.model.interruptions import allow_interruption
from core.model.kernels import tile
from core.model.kernels.kernels import HEAD, rms_norm, rotate, swiglu
from core.model.kernels.layers import DifferentiableLinear
from core.model.kernels.linear import Floats, Linear

EXACT_LOGITS = 8
Attention = Callable[[int, Floats, Floats], None]  # (layer, heads [M, H + 2J, E], zeros [M, H, E] to fill)


def is_supported(config: Any) -> bool:
    """Say whether the kernels can compute a model with this configuration on this processor."""
    return bool(
        tile.SUPPORTED
        and config.model_type == "llama"
        and (config.head_dim, config.hidden_act) == (HEAD, "silu")
        and not (config.attention_bias or config.mlp_bias)
        and config.rope_parameters["rope_type"] in ("default", "llama3")  # others change with the length
        and not any(size % tile.GROUP for size in (config.hidden_size, config.intermediate_size, config.vocab_size))
    )


@dataclass(frozen=True, slots=True)
class Layer:
    """The weights of one transformer layer, packed for the kernels."""

    attention_gain: Floats
    qkv: Linear
    out: Linear
    mlp_gain: Floats
    gate_and_up: Linear
    down: Linear

    @classmethod
    def of(cls, layer: Any) -> "Layer":
        """Pack a layer from transformers, and make that layer use the packed weights too."""
        return cls(
            _gain(layer.input_layernorm),
            _compile_linears(layer.self_attn, "q_proj", "k_proj", "v_proj"),
            _compile_linears(layer.self_attn, "o_proj"),
            _gain(layer.post_attention_layernorm),
            _compile_linears(layer.mlp, "gate_proj", "up_proj"),
            _compile_linears(layer.mlp, "down_proj"),
        )


def _compile_linears(module: nn.Module, *names: str) -> Linear:
    """Pack some of a module's linear layers as one, and replace each in the module with its part of the result."""
    weights = [module.get_parameter(f"{name}.weight") for name in names]
    whole = Linear(*weights)
    for name, weight, part in zip(names, weights, whole.split(*map(len, weights)), strict=True):
        module.set_submodule(name, DifferentiableLinear(part, weight))
    return whole


def _gain(norm: nn.Module) -> Floats:
    """Return a copy of a norm layer's weights in fp32."""
    gain: Floats = norm.get_parameter("weight").detach().float().numpy().copy()
    return gain


class Llama:
    def __init__(self, network: Any) -> None:
        """Pack a network from transformers. It stays usable for gradients, in fp32 and on the same 8-bit weights."""
        config, self._model = network.config, network.model
        # Without a copy, the whole file would stay mapped.
        self._embeddings = self._model.embed_tokens.weight.detach().clone()
        self._exact_head = self._embeddings if config.tie_word_embeddings else network.lm_head.weight.detach().clone()
        self.queries: int = config.num_attention_heads
        self.keys: int = config.num_key_value_heads
        self.layers = [Layer.of(layer) for layer in self._model.layers]
        self._gain, self._head = _gain(self._model.norm), _compile_linears(network, "lm_head")
        self._epsilon: float = config.rms_norm_eps
        self._frequencies: Floats = self._model.rotary_emb.inv_freq.float().numpy()  # [E / 2]
        for name, parameter in network.named_parameters():
            parameter.data = self._embeddings if "embed_tokens" in name else parameter.data.to(torch.float32, copy=True)
        self._model.embed_tokens.register_forward_hook(lambda _, __, rows: rows.float())

    def run(self, tokens: list[int], positions: list[int], attention: Attention, voice: Floats | None = None) -> Floats:
        """Run all layers on one token for each row, and return the last layer's output [M, D].

        `voice` holds a vector [M, D] for each of the top layers, which is added to that layer's output.
        """
        x: Floats = self._embeddings[torch.tensor(tokens)].float().numpy()  # [M, D]
        angles = np.array(positions, np.float32)[:, None] * self._frequencies
        cos, sin = np.cos(angles), np.sin(angles)  # [M, E / 2]
        for index, layer in enumerate(self.layers):
            allow_interruption()
            heads = layer.qkv(rms_norm(x, layer.attention_gain, self._epsilon)).reshape(len(x), -1, HEAD)
            rotate(heads, self.queries + self.keys, cos, sin)
            attention(index, heads, mixed := np.zeros((len(x), self.queries, HEAD), np.float32))
            layer.out(mixed.reshape(len(x), -1), onto=x)
            layer.down(swiglu(layer.gate_and_up(rms_norm(x, layer.mlp_gain, self._epsilon))), onto=x)
            if voice is not None and (from_top := len(self.layers) - index) <= len(voice):
                x += voice[-from_top]
        return x

    def logits(self, x: Floats) -> Tensor:
        """Return the logits [M, V] for the last layer's output.

        The highest few are computed again from the exact weights, since their order decides the token.
        """
        x = rms_norm(x, self._gain, self._epsilon)
        logits = torch.from_numpy(self._head(x))
        best = logits.topk(EXACT_LOGITS).indices
        return logits.scatter_(1, best, (self._exact_head[best].float() * torch.from_numpy(x)[:, None]).sum(-1))
