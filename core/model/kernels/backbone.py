"""A causal backbone that prefills and decodes with the compiled Llama. Gradients go through transformers.

Shapes: B rows, L layers, D width, J key heads, E head size, P prompt tokens, R reply tokens, V vocabulary.
"""

import math
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel, PreTrainedTokenizerBase

from core.model.backbones.causal import CausalBackbone, CausalContinuation
from core.model.backbones.protocol import Prompt, RowGroup
from core.model.kernels.kernels import HEAD, Integers, attend_in_prompt, attend_in_replies
from core.model.kernels.layers import match_threads
from core.model.kernels.linear import Floats
from core.model.kernels.llama import Llama
from core.model.voice.hooks import voices_per_row

CACHE_BYTES = 256 * 2**20


def _empty(*shape: int) -> Floats:
    """Allocate an uninitialized array that starts on a cache line."""
    array: Floats = torch.empty(shape).numpy()  # torch's memory starts on a cache line
    return array


class PromptCache:
    """The attention keys and values of recent prompts.

    A new prompt is computed only from the first token at which it differs from the most similar cached one. The voice
    does not act on prompts, so all personas share this cache.
    """

    def __init__(self, llama: Llama) -> None:
        self._llama = llama
        self._recent: OrderedDict[tuple[int, ...], Floats] = OrderedDict()

    def keys_and_values(self, tokens: list[int]) -> Floats:
        """Return a prompt's keys and values [L, 2J, P, E], and evict the least recently used if the cache is full."""
        key = tuple(tokens)
        if key not in self._recent:
            self._recent[key] = self._compute(tokens)
        self._recent.move_to_end(key)
        while len(self._recent) > 1 and sum(each.nbytes for each in self._recent.values()) > CACHE_BYTES:
            self._recent.popitem(last=False)
        return self._recent[key]

    def _compute(self, tokens: list[int]) -> Floats:
        """Compute a prompt's keys and values, and copy those of the longest prefix that is cached."""
        cache = _empty(len(self._llama.layers), 2 * self._llama.keys, len(tokens), HEAD)
        known, closest = max(((shared_length(tokens, other), other) for other in self._recent), default=(0, ()))
        if known:
            cache[:, :, :known] = self._recent[closest][:, :, :known]
        if known < len(tokens):
            self._llama.run(
                tokens[known:],
                list(range(known, len(tokens))),
                lambda layer, heads, out: attend_in_prompt(heads, cache[layer], known, out),
            )
        return cache


def shared_length(one: Sequence[int], other: Sequence[int]) -> int:
    """Return the length of the prefix that two sequences share."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


class CompiledRows:
    """Rows that the compiled Llama decodes. A group shares its prompt's cache, and finished rows are skipped."""

    def __init__(
        self, llama: Llama, prompts: list[Floats], start: list[int], groups: Sequence[RowGroup], replies: Floats
    ) -> None:
        self._llama, self._prompts, self._step = llama, prompts, 0
        self._group_of = np.repeat(np.arange(len(groups)), [group.rows for group in groups])  # [B]
        self.start = torch.tensor(start)[self._group_of]
        self._replies = replies  # [L, B, 2J, R, E]
        self._voices = voices_per_row(groups)  # [the top layers, B, D]

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        row_indices: Integers = rows.numpy()
        groups = self._group_of[row_indices]
        bounds = np.searchsorted(groups, np.arange(len(self._prompts) + 1)).tolist()
        parts = [
            (prompt, slice(a, b)) for prompt, a, b in zip(self._prompts, bounds, bounds[1:], strict=False) if a < b
        ]

        def attention(layer: int, heads: Floats, out: Floats) -> None:
            for prompt, part in parts:
                attend_in_replies(
                    heads[part], prompt[layer], self._replies[layer], row_indices[part], self._step, out[part]
                )

        positions = [self._prompts[group].shape[2] + self._step for group in groups]
        voice = None if self._voices is None else self._voices[:, rows].numpy()
        output = self._llama.run(tokens.tolist(), positions, attention, voice)
        self._step += 1
        return self._llama.logits(output)  # [B, V]


class CompiledBackbone(CausalBackbone):
    def __init__(self, network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, max_tokens: int) -> None:
        super().__init__(network, tokenizer, max_tokens)
        match_threads()
        self._llama = Llama(network)
        self._prompts = PromptCache(self._llama)
        self._free_buffers: list[Floats] = []
        # A first step compiles the kernels, and caches the text that every prompt starts with.
        rows = self.start_decoding([RowGroup(Prompt(""), None, 1)], 1)
        rows.step(rows.start, torch.arange(1))

    def prefill(self, prompt: Prompt) -> CausalContinuation:
        """Return a continuation for transformers that starts from the prompt's cached keys and values.

        The voice acts only on the reply, so the prompt needs no gradient. A lesson's offer has usually just cached it.
        """
        *head, last = self.tokens(prompt)
        cache = DynamicCache(config=self._model.config)
        for index, layer in enumerate(torch.from_numpy(self._prompts.keys_and_values(head))):
            keys, values = layer[None].chunk(2, dim=1)  # [1, J, P, E] each
            cache.update(keys, values, index)
        return CausalContinuation(self._model, cache, last)

    def prepare(self, prompt: Prompt) -> None:
        """Cache a prompt's keys and values, so that a prompt which starts the same way is quicker."""
        self._prompts.keys_and_values(self.tokens(prompt)[:-1])

    def start_decoding(self, groups: Sequence[RowGroup], steps: int) -> CompiledRows:
        prompts = [self.tokens(group.prompt) for group in groups]
        caches = [self._prompts.keys_and_values(tokens[:-1]) for tokens in prompts]
        shape = len(self._llama.layers), sum(group.rows for group in groups), 2 * self._llama.keys, steps, HEAD
        # The buffer of freed rows is reused, because touching new pages would add a tenth to the time.
        free, size = self._free_buffers.pop() if self._free_buffers else _empty(0), math.prod(shape)
        memory = free if len(free) >= size else _empty(size)
        rows = CompiledRows(
            self._llama, caches, [tokens[-1] for tokens in prompts], groups, memory[:size].reshape(shape)
        )
        weakref.finalize(rows, self._free_buffers.append, memory)
        return rows
