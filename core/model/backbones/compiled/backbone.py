"""A causal backbone that reads prompts and decodes with the compiled Llama. Gradients go through transformers.

Shapes: B rows, L layers, D width, J key heads, E head size, S parts, R reply tokens, V vocabulary.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from core.model.backbones.causal import CausalBackbone, CausalContinuation
from core.model.backbones.compiled.llama import Llama, describe
from core.model.backbones.compiled.network import empty_network, fill_network
from core.model.backbones.compiled.packed_file import open_packed
from core.model.backbones.compiled.packer import pack_model
from core.model.backbones.compiled.sample_chat import SAMPLE_CHAT
from core.model.backbones.prompt_cache import Parts
from core.model.backbones.protocol import Prompt, RowGroup
from core.model.kernels.attention import LENGTH
from core.model.voice.hooks import voices_per_row


class CompiledRows:
    """Rows that the compiled Llama decodes. A group shares its prompt's keys, and finished rows are skipped."""

    def __init__(
        self, llama: Llama, prompts: list[Parts], start: list[int], groups: Sequence[RowGroup], steps: int
    ) -> None:
        group_of = [index for index, group in enumerate(groups) for _ in range(group.rows)]  # [B]
        self.start = torch.tensor(start)[group_of]
        self._llama, self._steps, self._step = llama, steps, 0
        replies = llama.new_part(steps, (len(group_of),))
        # The table holds only addresses, so the parts are kept here even if the cache of prompts drops them.
        self._parts = [[*prompts[group], reply] for group, reply in zip(group_of, replies, strict=True)]
        self._table = describe(self._parts)
        self._voices = None if (voices := voices_per_row(groups)) is None else voices.numpy()  # [the top layers, B, D]

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        self._step += 1
        assert self._step <= self._steps, "a further token would be written outside the rows' memory"
        table, voice = self._table[rows.numpy()], None if self._voices is None else self._voices[:, rows.numpy()]
        table[:, -1, LENGTH] = self._step
        return self._llama.logits(self._llama.run(tokens.tolist(), table, voice))  # [B, V]


class CompiledBackbone(CausalBackbone):
    _caches_prompts = True

    def __init__(self, folder: Path, config: Any, tokenizer: PreTrainedTokenizerBase, max_tokens: int) -> None:
        network = empty_network(config)
        file = open_packed(folder, partial(pack_model, folder, network, tokenizer.encode(SAMPLE_CHAT, verbose=False)))
        self._llama = Llama(file, network)
        fill_network(network, self._llama, file)
        super().__init__(network, tokenizer, max_tokens)

    def prefill(self, prompt: Prompt) -> CausalContinuation:
        """Return a continuation for transformers that starts from the prompt's cached keys and values.

        The voice acts only on the reply, so the prompt needs no gradient. A lesson's offer has usually just cached it.
        """
        *head, last = self.tokens(prompt)
        parts = [part[..., : self._llama.head_size] for part in self._prompts.parts(head)]
        return CausalContinuation(self._model, self._cache_of(parts), last)

    def _rows(self, prompts: list[Parts], start: list[int], groups: Sequence[RowGroup], steps: int) -> CompiledRows:
        return CompiledRows(self._llama, prompts, start, groups, steps)

    def _read(self, known: Parts, tokens: list[int]) -> Tensor:
        return self._llama.read(known, tokens, only_store=True)[0]
