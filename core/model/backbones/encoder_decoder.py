"""A backbone for a pretrained encoder-decoder from transformers, such as T5.

Shapes: B rows, S prompt tokens, T reply tokens, D width, V vocabulary.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from core.model.backbones.base import LocalBackbone
from core.model.backbones.protocol import Prompt
from core.model.prompts.special_tokens import ends_and_banned, line_ends
from core.model.prompts.text import fit_to_window, message_in_full, one_line, shortened

WINDOW = 512  # what T5 was trained on; its configuration names no limit
PERSON, BOT = "Person 1", "Person 2"


def instruction(prompt: Prompt) -> str:
    """Write a prompt as one line that asks for the dialogue's next reply.

    The stock examples of the causal models are left out, because Flan-T5 takes them for the topic of every reply.
    """
    parts = ["Write a friendly response to the last message of the dialogue."]
    if prompt.description:
        parts.append(f"About {BOT}: {prompt.description}")
    for turn in (*prompt.examples, *prompt.nearby, *prompt.context):
        parts.append(f"{PERSON}: {shortened(turn.message)} {BOT}: {shortened(turn.reply)}")
    parts.append(f"{PERSON}: {message_in_full(prompt)} {BOT}:")
    return one_line(" ".join(parts))


@dataclass(slots=True)
class DecoderContinuation:
    """The encoder's output for a prompt, and the decoder's cache for the tokens fed since."""

    network: PreTrainedModel
    encoded: Tensor  # [B, S, D]
    start: int
    cache: Any = None

    def fork(self, rows: int) -> "DecoderContinuation":
        if (cache := copy.deepcopy(self.cache)) is not None:
            cache.reorder_cache(torch.zeros(rows, dtype=torch.long, device=self.network.device))
        return DecoderContinuation(self.network, self.encoded.expand(rows, -1, -1), self.start, cache)

    def feed(self, tokens: Tensor) -> Tensor:
        output = self.network(
            encoder_outputs=(self.encoded,), decoder_input_ids=tokens, cache=self.cache, use_cache=True
        )
        self.cache = output.cache
        logits: Tensor = output.logits
        return logits  # [B, T, V]


class EncoderDecoderBackbone(LocalBackbone):
    labels: tuple[str, ...] = (PERSON, BOT)

    def __init__(self, network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        config = network.config
        self.network: nn.Module = network
        self._model, self._tokenizer = network, tokenizer
        self.width: int = config.hidden_size
        self.layers: Sequence[nn.Module] = next(
            list(module) for module in network.get_decoder().modules() if isinstance(module, nn.ModuleList)
        )
        self._window: int = getattr(config, "max_position_embeddings", WINDOW)
        self._start: int = config.decoder_start_token_id
        self.ends, self.banned = ends_and_banned(tokenizer, line_ends(tokenizer), config.vocab_size, network.device)

    def prefill(self, prompt: Prompt) -> DecoderContinuation:
        fitted = fit_to_window(prompt, lambda each: self._tokenize(instruction(each)), self._window)
        tokens = torch.tensor([fitted], device=self._model.device)
        encoded = self._model.get_encoder()(input_ids=tokens).last_hidden_state  # [1, S, D]
        return DecoderContinuation(self._model, encoded, self._start)

    def encode(self, reply: str) -> list[int]:
        # What the vocabulary cannot spell, such as emoji for T5, is left out: the model could never say it.
        special = set(self._tokenizer.all_special_ids)
        tokens = [token for token in self._tokenize(one_line(reply)) if token not in special]
        return [*tokens[: self._window - 1], self._tokenizer.eos_token_id]

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens), skip_special_tokens=True))

    def _tokenize(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, split_special_tokens=True, verbose=False))
