"""A backbone for a causal language model that runs through transformers.

Shapes: B rows, L layers, J key heads, T tokens, D width, E head size, V vocabulary.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, PreTrainedModel, PreTrainedTokenizerBase
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from core.model.backbones.continuing import ContinuingBackbone
from core.model.backbones.padded import CacheMemory, PaddedRows
from core.model.backbones.prompt_cache import Parts
from core.model.backbones.protocol import Prompt, RowGroup, Rows


@dataclass(slots=True)
class CausalContinuation:
    """A causal model's key-value cache after a prompt and the tokens fed since."""

    network: PreTrainedModel
    cache: Any
    start: int

    def fork(self, rows: int) -> "CausalContinuation":
        cache = copy.deepcopy(self.cache)
        cache.reorder_cache(torch.zeros(rows, dtype=torch.long, device=self.network.device))
        return CausalContinuation(self.network, cache, self.start)

    def feed(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.network(input_ids=tokens, cache=self.cache, use_cache=True).logits
        return logits  # [B, T, V]


class CausalBackbone(ContinuingBackbone):
    def __init__(self, network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, max_tokens: int) -> None:
        super().__init__(network, tokenizer, max_tokens, network.device)
        self._model, self._memory = network, CacheMemory()

    def prefill(self, prompt: Prompt) -> CausalContinuation:
        """Read the whole prompt. A cached one rounds by what was read before it, so a replayed step would differ."""
        *head, last = self.tokens(prompt)
        output = self._model.base_model(input_ids=torch.tensor([head], device=self.ends.device), use_cache=True)
        return CausalContinuation(self._model, output.cache, last)

    def prepare(self, prompt: Prompt) -> None:
        """Cache a prompt's keys and values, so that a prompt which starts the same way is quicker."""
        if self._caches_prompts:
            self._prompts.parts(self.tokens(prompt)[:-1], self._read)

    def start_decoding(self, groups: Sequence[RowGroup], steps: int) -> Rows:
        """Decode all groups in one batch if their prompts can be cached, and otherwise one after another."""
        if not self._caches_prompts:
            return super().start_decoding(groups, steps)
        prompts = [self.tokens(group.prompt) for group in groups]
        parts = [self._prompts.parts(tokens[:-1], self._read) for tokens in prompts]
        starts = [tokens[-1] for tokens in prompts]
        return PaddedRows(self._model, self.layers, self._memory, parts, starts, groups, steps)

    @torch.no_grad()
    def layer_outputs(self, start: list[int], texts: Sequence[list[int]], depth: int) -> Sequence[Tensor]:
        # The padding follows each text, so no token that counts attends to it.
        tokens = pad_sequence([torch.tensor(start + each) for each in texts], batch_first=True).to(self.ends.device)
        states = self._model.base_model(input_ids=tokens, output_hidden_states=True, use_cache=False).hidden_states
        outputs = states[depth][:, len(start) :].float().cpu()  # [B, T, D]
        return [output[: len(each)] for output, each in zip(outputs, texts, strict=True)]

    @property
    def _caches_prompts(self) -> bool:
        """Whether the weights are frozen, and all that the model keeps of a prompt is its keys and values."""
        return not next(self.network.parameters()).requires_grad and self._has_plain_attention

    @cached_property
    def _has_plain_attention(self) -> bool:
        """Whether the model takes a static cache, with keys and values of one shape in every layer."""
        if not self._model._can_compile_fullgraph:  # how transformers says that a model takes a static cache
            return False
        layers = self._model.base_model(input_ids=self.ends.new_zeros(1, 1).long(), use_cache=True).cache.layers
        if any(type(layer) not in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers):
            return False
        return len({getattr(each, "shape", None) for layer in layers for each in (layer.keys, layer.values)}) == 1

    def _read(self, known: Parts, tokens: list[int]) -> Tensor:
        """Return the keys and values [L, 2J, T, E] of some tokens that follow a cached start."""
        cache = DynamicCache()
        for index, layer in enumerate(zip(*known, strict=True)):
            keys, values = torch.cat(layer, dim=1)[None].chunk(2, dim=1)  # [1, J, T, E] each
            cache.update(keys, values, index)
        self._model.base_model(input_ids=torch.tensor([tokens], device=self.ends.device), cache=cache, use_cache=True)
        return torch.stack([torch.cat((keys[0], values[0]))[:, -len(tokens) :] for keys, values, _ in cache])
