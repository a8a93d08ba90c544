"""What the backbones for causal language models have in common. They reply by continuing a transcript."""

from collections.abc import Sequence

import torch
from torch import nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from core.errors import TuteeError
from core.model.backbones import transcript
from core.model.backbones.base import LocalBackbone
from core.model.backbones.prompt_cache import PromptCache
from core.model.backbones.protocol import Prompt
from core.model.backbones.special_tokens import ends_and_banned

TAUGHT_TOKENS = 64  # the voice is trained on at most this many tokens from the start of a reply


class TranscriptBackbone(LocalBackbone):
    """Turns prompts and replies into tokens and back. A subclass runs the model, and fills the cache of prompts."""

    labels: tuple[str, ...] = (transcript.PERSON, transcript.BOT)

    def __init__(
        self, network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, max_tokens: int, device: torch.device
    ) -> None:
        config = network.config.get_text_config()
        self.network: nn.Module = network
        self._tokenizer, self._prompts = tokenizer, PromptCache()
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
        self.ends, self.banned = ends_and_banned(tokenizer, config.vocab_size, device)

    def tokens(self, prompt: Prompt) -> list[int]:
        """Return the tokens of a prompt's transcript, shortened to half of the model's window."""
        return transcript.fit_to_window(prompt, self._tokenize, self._prompt_room)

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
