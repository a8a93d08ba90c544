"""A causal backbone that reads prompts and writes replies with the compiled Llama. Gradients go through transformers.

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
from core.model.voice.hooks import per_row

CACHE_BYTES = 256 * 2**20


def _empty(*shape: int) -> Floats:
    array: Floats = torch.empty(shape).numpy()  # torch's memory starts on a cache line
    return array


class PromptCache:
    """The keys and values of recent prompts. A new one is read only from where it parts from the closest of them.

    They hold no voice, so all personas share them.
    """

    def __init__(self, llama: Llama) -> None:
        self._llama = llama
        self._recent: OrderedDict[tuple[int, ...], Floats] = OrderedDict()

    def read(self, tokens: list[int]) -> Floats:
        """[L, 2J, P, E]"""
        key = tuple(tokens)
        if key not in self._recent:
            self._recent[key] = self._extend(tokens)
        self._recent.move_to_end(key)
        while len(self._recent) > 1 and sum(each.nbytes for each in self._recent.values()) > CACHE_BYTES:
            self._recent.popitem(last=False)
        return self._recent[key]

    def _extend(self, tokens: list[int]) -> Floats:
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
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


class FastRows:
    def __init__(
        self, llama: Llama, prompts: list[Floats], start: list[int], drafts: Sequence[RowGroup], replies: Floats
    ) -> None:
        self._llama, self._prompts, self._step = llama, prompts, 0
        self._draft_of = np.repeat(np.arange(len(drafts)), [draft.rows for draft in drafts])  # [B]
        self.start = torch.tensor(start)[self._draft_of]
        self._replies = replies  # [L, B, 2J, R, E]
        self._voices = per_row(drafts)  # [?, B, D]

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        which: Integers = rows.numpy()
        drafts = self._draft_of[which]
        bounds = np.searchsorted(drafts, np.arange(len(self._prompts) + 1)).tolist()
        parts = [
            (prompt, slice(a, b)) for prompt, a, b in zip(self._prompts, bounds, bounds[1:], strict=False) if a < b
        ]

        def attention(layer: int, heads: Floats, out: Floats) -> None:
            for prompt, part in parts:
                attend_in_replies(heads[part], prompt[layer], self._replies[layer], which[part], self._step, out[part])

        positions = [self._prompts[draft].shape[2] + self._step for draft in drafts]
        voice = None if self._voices is None else self._voices[:, rows].numpy()
        output = self._llama.run(tokens.tolist(), positions, attention, voice)
        self._step += 1
        return self._llama.logits(output)  # [B, V]


class FastBackbone(CausalBackbone):
    def __init__(self, network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, max_tokens: int) -> None:
        super().__init__(network, tokenizer, max_tokens)
        match_threads()
        self._llama = Llama(network)
        self._prompts = PromptCache(self._llama)
        self._spare: list[Floats] = []
        rows = self.start_decoding(
            [RowGroup(Prompt(""), None, 1)], 1
        )  # compiles the kernels, and reads what all prompts open with
        rows.step(rows.start, torch.arange(1))

    def prefill(self, prompt: Prompt) -> CausalContinuation:
        """The voice acts on a reply alone, so a lesson's prompt needs no gradient, and its offer has just read it."""
        *head, last = self.tokens(prompt)
        cache = DynamicCache(config=self._model.config)
        for index, layer in enumerate(torch.from_numpy(self._prompts.read(head))):
            keys, values = layer[None].chunk(2, dim=1)  # [1, J, P, E] each
            cache.update(keys, values, index)
        return CausalContinuation(self._model, cache, last)

    def prepare(self, prompt: Prompt) -> None:
        self._prompts.read(self.tokens(prompt)[:-1])

    def start_decoding(self, drafts: Sequence[RowGroup], steps: int) -> FastRows:
        prompts = [self.tokens(draft.prompt) for draft in drafts]
        caches = [self._prompts.read(tokens[:-1]) for tokens in prompts]
        shape = len(self._llama.layers), sum(draft.rows for draft in drafts), 2 * self._llama.keys, steps, HEAD
        # The last rows' memory is used again once they are gone: touching fresh pages would take a tenth of the time.
        spare, size = self._spare.pop() if self._spare else _empty(0), math.prod(shape)
        memory = spare if len(spare) >= size else _empty(size)
        rows = FastRows(self._llama, caches, [tokens[-1] for tokens in prompts], drafts, memory[:size].reshape(shape))
        weakref.finalize(rows, self._spare.append, memory)
        return rows
