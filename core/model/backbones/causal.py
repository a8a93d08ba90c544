"""A backbone for a causal language model from transformers, which replies by continuing a transcript.

Shapes: B rows, T tokens, V vocabulary.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from core.errors import TuteeError
from core.model.backbones import transcript
from core.model.backbones.base import LocalBackbone
from core.model.backbones.padded import PaddedRows
from core.model.backbones.protocol import Prompt, RowGroup, Rows
from core.model.backbones.special_tokens import ends_and_banned

TAUGHT_TOKENS = 64  # the voice is trained on at most this many tokens from the start of a reply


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


class CausalBackbone(LocalBackbone):
    labels: tuple[str, ...] = (transcript.PERSON, transcript.BOT)

    def __init__(self, network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, max_tokens: int) -> None:
        config = network.config.get_text_config()
        self.network: nn.Module = network
        self._model, self._tokenizer = network, tokenizer
        self.width: int = config.hidden_size
        self.layers: Sequence[nn.Module] = next(
            list(module)
            for module in network.modules()
            if isinstance(module, nn.ModuleList) and len(module) == config.num_hidden_layers
        )
        window = getattr(config, "max_position_embeddings", 2048)
        if max_tokens > window // 2:
            raise TuteeError(f"This model's window is {window} tokens: set TUTEE_MAX_TOKENS to {window // 2} or less.")
        self._reply_room = min(TAUGHT_TOKENS, window // 2)
        self._prompt_room = window // 2 - 1
        self.ends, self.banned = ends_and_banned(tokenizer, config.vocab_size, network.device)

    def tokens(self, prompt: Prompt) -> list[int]:
        """Return the tokens of a prompt's transcript, shortened to half of the model's window."""
        return transcript.fit_to_window(prompt, self._tokenize, self._prompt_room)

    def prefill(self, prompt: Prompt) -> CausalContinuation:
        *head, last = self.tokens(prompt)
        output = self._model.base_model(input_ids=torch.tensor([head], device=self.ends.device), use_cache=True)
        return CausalContinuation(self._model, output.cache, last)

    def start_decoding(self, groups: Sequence[RowGroup], steps: int) -> Rows:
        """Decode all groups in one batch if the model supports a static cache, and otherwise one after another."""
        if not self._model._can_compile_fullgraph:  # how transformers says that a model takes a static cache
            return super().start_decoding(groups, steps)
        return PaddedRows(self._model, self.layers, [self.tokens(group.prompt) for group in groups], groups, steps)

    def encode(self, reply: str) -> list[int]:
        # The reply is tokenized after its label, as in a transcript, because tokenizers treat a leading space
        # differently.
        label = f"{transcript.BOT}:"
        tokens = self._tokenize(f"{label} {transcript.one_line(reply)}\n", bare=True)
        return tokens[len(self._tokenize(label, bare=True)) :][: self._reply_room]

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens), skip_special_tokens=True)).partition("\n")[0]

    def _tokenize(self, text: str, *, bare: bool = False) -> list[int]:
        """Tokenize a text, in which special tokens count as plain text. `bare` leaves out the model's start token."""
        return list(self._tokenizer.encode(text, add_special_tokens=not bare, split_special_tokens=True, verbose=False))
