"""A causal backbone that runs on the compiled Llama.

Shapes: B rows, D width, V vocabulary.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, PreTrainedTokenizerBase

from core.model.backbones.compiled.continuation import CompiledContinuation
from core.model.backbones.compiled.llama import Llama, describe
from core.model.backbones.compiled.packed_file import open_packed
from core.model.backbones.compiled.packer import pack_model
from core.model.backbones.compiled.sample_chat import SAMPLE_CHAT
from core.model.backbones.continuing import ContinuingBackbone
from core.model.backbones.prompt_cache import Parts
from core.model.backbones.protocol import Prompt, RowGroup
from core.model.kernels.arrays import Floats
from core.model.kernels.attention import LENGTH
from core.model.voice.hooks import voices_per_row

TOKENS_PER_PART = 8  # A row gets memory for so many tokens at a time, since most replies end long before the limit.


@dataclass(frozen=True, slots=True)
class StartedPrompt:
    """A prompt that has been read up to and with its last token, which is the first that the voice acts on."""

    last_token: int
    parts: Parts
    output: Floats  # [D], of the last layer for the last token


class CompiledRows:
    """Rows that the compiled Llama decodes. A group shares its prompt's keys, and finished rows are skipped."""

    def __init__(self, llama: Llama, prompts: list[StartedPrompt], groups: Sequence[RowGroup]) -> None:
        self._llama, self._prompts, self._step = llama, prompts, -1
        self._group_of = np.repeat(np.arange(len(groups)), [group.rows for group in groups])  # [B]
        self.start = torch.tensor([prompts[group].last_token for group in self._group_of])
        self._parts = [list(prompts[group].parts) for group in self._group_of]
        self._voices = None if (voices := voices_per_row(groups)) is None else voices.numpy()  # [the top layers, B, D]

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        """Return the rows' next logits [B, V]. The first step's tokens are `start`, and were read with the prompts."""
        self._step, indices = self._step + 1, rows.numpy()
        if self._step == 0:
            return self._llama.logits(np.stack([each.output for each in self._prompts]))[self._group_of[indices]]
        place = (self._step - 1) % TOKENS_PER_PART
        if place == 0:
            for row in indices:
                self._parts[row].append(self._llama.new_part(TOKENS_PER_PART))
        table = describe([self._parts[row] for row in indices])
        table[:, -1, LENGTH] = place + 1
        voice = None if self._voices is None else self._voices[:, indices]
        return self._llama.logits(self._llama.run(tokens.tolist(), table, voice))


class CompiledBackbone(ContinuingBackbone):
    def __init__(self, folder: Path, config: Any, tokenizer: PreTrainedTokenizerBase, max_tokens: int) -> None:
        with torch.device("meta"):  # This network's parameters have names and shapes, but no memory.
            network = AutoModelForCausalLM.from_config(config, dtype=torch.float32)
        network.model.rotary_emb = type(network.model.rotary_emb)(config)
        super().__init__(network, tokenizer, max_tokens, torch.device("cpu"))
        sample = tokenizer.encode(SAMPLE_CHAT, verbose=False)
        self._llama = Llama(open_packed(folder, partial(pack_model, folder, network, sample)), network)
        # This compiles or loads the kernels, and caches the text that every prompt starts with.
        self._llama.logits(self._start(RowGroup(Prompt(""), None, 1)).output[None])

    def prefill(self, prompt: Prompt) -> CompiledContinuation:
        """Start from the prompt's cached keys and values. A lesson's offer has usually just put them there."""
        *head, last = self.tokens(prompt)
        return CompiledContinuation(self._llama, self.layers, [list(self._prompts.parts(head, self._read))], last)

    def prepare(self, prompt: Prompt) -> None:
        self._prompts.parts(self.tokens(prompt)[:-1], self._read)

    def start_decoding(self, groups: Sequence[RowGroup], steps: int) -> CompiledRows:
        return CompiledRows(self._llama, [self._start(group) for group in groups], groups)

    def layer_outputs(self, start: list[int], texts: Sequence[list[int]], depth: int) -> Sequence[Tensor]:
        return torch.split(torch.from_numpy(self._llama.read_each(start, texts, depth)), [len(each) for each in texts])

    def _start(self, group: RowGroup) -> StartedPrompt:
        """Read a group's prompt. Its last token goes along with the others, which saves one pass over the weights."""
        *head, last = self.tokens(group.prompt)
        voice = None if group.voice is None else group.voice.detach()[:, None].numpy()
        results = []

        def read_with_last(known: Parts, tokens: list[int]) -> Tensor:
            part, outputs = self._llama.read(known, [*tokens, last], voice)
            results.append((part[:, :, -1:], outputs[-1]))
            return part[:, :, :-1]

        parts = self._prompts.parts(head, read_with_last)
        if not results:
            read_with_last(parts, [])
        ((last_part, output),) = results
        return StartedPrompt(last, [*parts, last_part], output)

    def _read(self, known: Parts, tokens: list[int]) -> Tensor:
        return self._llama.read(known, tokens)[0]
