"""The forward pass of a Llama and its relatives, over the kernels. It computes what transformers does.

Shapes: M rows, L layers, D width, H query heads, J key heads, E head size, S parts, T tokens, V vocabulary.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core.model.backbones.compiled.architectures import head_size
from core.model.backbones.prompt_cache import Parts
from core.model.interruptions import allow_interruption
from core.model.kernels.arrays import Floats, Integers
from core.model.kernels.attention import LENGTH, attend, padded_size
from core.model.kernels.operations import highest, norm_heads, rms_norm, rotate, swiglu

EXACT_LOGITS = 16
EMBEDDINGS, HEAD = "model.embed_tokens.weight", "lm_head.weight"
# The matrices of a layer that read the same input are packed as one product, whose outputs are theirs side by side.
PRODUCTS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "gate_and_up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}
Product = Callable[..., Floats]  # takes the arguments of a `Linear`


class WeightSource(Protocol):
    """A model's weights, under the names that transformers gives them."""

    def __contains__(self, name: str) -> bool: ...

    def __getitem__(self, name: str) -> Floats:
        """Return the gain of a norm."""

    def rows(self, name: str, indices: Iterable[int]) -> NDArray[Any]:
        """Return some rows of the embeddings or of the output layer, in bf16."""

    def product(self, modules: Sequence[str]) -> Product:
        """Return the linear modules that read one input, as one function."""


@dataclass(frozen=True, slots=True)
class Layer:
    """The weights of one transformer layer."""

    attention_gain: Floats
    mlp_gain: Floats
    head_gains: Floats | None  # [H + J, E], in a model that normalizes each head's queries and keys, as Qwen 3 does
    has_positions: bool  # SmolLM3 leaves them out of every fourth layer
    qkv: Product
    out: Product
    gate_and_up: Product
    down: Product

    @classmethod
    def read(cls, weights: WeightSource, config: Any, index: int) -> "Layer":
        name, head_gains = f"model.layers.{index}", None
        if f"{name}.self_attn.q_norm.weight" in weights:
            gains = [weights[f"{name}.self_attn.{each}_norm.weight"] for each in "qk"]
            head_gains = np.repeat(gains, [config.num_attention_heads, config.num_key_value_heads], axis=0)
        return cls(
            weights[f"{name}.input_layernorm.weight"],
            weights[f"{name}.post_attention_layernorm.weight"],
            head_gains,
            config.model_type != "smollm3" or bool(config.no_rope_layers[index]),
            **{key: weights.product([f"{name}.{each}" for each in modules]) for key, modules in PRODUCTS.items()},
        )


@dataclass(frozen=True, slots=True)
class Trace:
    """What one layer has computed for some rows, as far as a gradient needs it."""

    layer: int
    parts: Integers
    cos: Floats
    sin: Floats
    layer_input: Floats
    raw_heads: Floats
    heads: Floats  # with their norm and their positions
    mlp_input: Floats
    gate_and_up: Floats


def describe(rows: Sequence[Parts]) -> Integers:
    """Describe each row's parts for `attend` [M, S, 3]. A row with fewer parts than others starts with empty ones."""
    table = np.zeros((len(rows), max(map(len, rows)), 3), np.int64)
    for line, parts in zip(table, rows, strict=True):
        line[-len(parts) :] = [(part.data_ptr(), part.stride(1) // part.shape[3], part.shape[2]) for part in parts]
    return table


class Llama:
    def __init__(self, weights: WeightSource, network: Any) -> None:
        """The network from transformers gives the configuration and the positions' frequencies. It may be empty."""
        config, rotary = network.config, network.model.rotary_emb
        self._weights, self._exact_head = weights, EMBEDDINGS if config.tie_word_embeddings else HEAD
        self.layers = [Layer.read(weights, config, index) for index in range(config.num_hidden_layers)]
        self.head = weights.product([self._exact_head.removesuffix(".weight")])
        self.head_size, self.gain = head_size(config), weights["model.norm.weight"]
        self.queries: int = config.num_attention_heads
        self.keys: int = config.num_key_value_heads
        self.epsilon: float = config.rms_norm_eps
        self._frequencies: Floats = rotary.inv_freq.float().numpy()  # [E / 2]
        self._amplitude = float(rotary.attention_scaling)

    def new_part(self, tokens: int) -> Tensor:
        """Allocate room for the keys and values of some tokens, as `attend` keeps them."""
        shape = len(self.layers), 2 * self.keys, tokens, padded_size(self.head_size)
        return torch.empty(shape, dtype=torch.float16)

    def embed(self, tokens: list[int]) -> Floats:
        """Return the tokens' vectors [M, D]."""
        return self._table_rows(EMBEDDINGS, tokens)

    def read(
        self, known: Parts, tokens: list[int], voice: Floats | None = None, traces: list[Trace] | None = None
    ) -> tuple[Tensor, Floats]:
        """Run tokens that follow a known start, and return their keys and values, and the last layer's output."""
        part = self.new_part(len(tokens))
        table = describe([[*known, part]]).repeat(len(tokens), axis=0)
        table[:, -1, LENGTH] = range(1, len(tokens) + 1)
        return part, self.run(tokens, table, voice, traces)

    def read_each(self, start: list[int], texts: Sequence[list[int]], depth: int) -> Floats:
        """Run a start and some texts that each follow it, and return the output [M, D] for the texts' tokens.

        It takes one pass, through the lowest `depth` layers.
        """
        shared, *own = (self.new_part(len(tokens)) for tokens in (start, *texts))
        rows = [[shared]] * len(start) + [[shared, part] for part in own for _ in range(part.shape[2])]
        table = describe(rows)
        table[:, -1, LENGTH] = [place + 1 for tokens in (start, *texts) for place in range(len(tokens))]
        return self.run(list(chain(start, *texts)), table, depth=depth)[len(start) :]

    def run(
        self,
        tokens: list[int],
        parts: Integers,
        voice: Floats | None = None,
        traces: list[Trace] | None = None,
        depth: int | None = None,
    ) -> Floats:
        """Run all layers, or the lowest `depth`, on one token for each row, and return the last one's output [M, D].

        `parts` [M, S, 3] says where each row's keys and values are, as in `attend`. `voice` holds, for each of the top
        layers, the vectors to add to the last rows of its output. Those layers' traces are appended to `traces`.
        """
        x, positions = self.embed(tokens), parts[..., LENGTH].sum(1, dtype=np.float32) - 1
        angles = positions[:, None] * self._frequencies
        cos, sin = self._amplitude * np.cos(angles), self._amplitude * np.sin(angles)  # [M, E / 2]
        for index, layer in enumerate(self.layers[:depth]):
            allow_interruption()
            raw_heads = layer.qkv(rms_norm(x, layer.attention_gain, self.epsilon)).reshape(len(x), -1, self.head_size)
            heads = raw_heads if layer.head_gains is None else norm_heads(raw_heads, layer.head_gains, self.epsilon)
            if layer.has_positions:
                rotate(heads, self.queries + self.keys, cos, sin)
            layer_input, mlp_input = x, layer.out(attend(heads, self.queries, parts, index), plus=x)
            gate_and_up = layer.gate_and_up(rms_norm(mlp_input, layer.mlp_gain, self.epsilon))
            x = layer.down(swiglu(gate_and_up), plus=mlp_input)
            if voice is not None and (from_top := len(self.layers) - index) <= len(voice):
                x[-voice.shape[1] :] += voice[-from_top]
                if traces is not None:
                    traces.append(Trace(index, parts, cos, sin, layer_input, raw_heads, heads, mlp_input, gate_and_up))
        return x

    def logits(self, x: Floats) -> Tensor:
        """Return the logits [M, V] for the last layer's output.

        The highest few are computed again from the exact weights, since their order decides the token.
        """
        x = rms_norm(x, self.gain, self.epsilon)
        logits = self.head(x)
        for row, inputs, best in zip(logits, x, highest(logits, EXACT_LOGITS), strict=True):
            row[best] = np.einsum("kd,d->k", self._table_rows(self._exact_head, best.tolist()), inputs)
        return torch.from_numpy(logits)

    def _table_rows(self, name: str, tokens: list[int]) -> Floats:
        """Read rows of a table in bf16, whose numbers are the upper halves of floats."""
        return (self._weights.rows(name, tokens).astype(np.uint32) << 16).view(np.float32)
