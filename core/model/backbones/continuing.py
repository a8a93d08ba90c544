"""What the backbones for causal language models have in common. They reply by continuing a prompt."""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from core.errors import TuteeError
from core.model.backbones.base import LocalBackbone
from core.model.backbones.prompt_cache import PromptCache
from core.model.backbones.protocol import Prompt
from core.model.prompts.chat_template import ChatTemplate
from core.model.prompts.special_tokens import ends_and_banned, plain_tokens
from core.model.prompts.text import fit_to_window
from core.model.prompts.transcript import Transcript

TAUGHT_TOKENS = 64  # the voice is trained on at most this many tokens from the start of a reply
MIN_TEMPLATE_PARAMETERS = 1e9  # In their own chat template, smaller models mostly apologise or say that they are an AI.


class ContinuingBackbone(LocalBackbone):
    """Turns prompts and replies into tokens and back. A subclass runs the model, and fills the cache of prompts."""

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
        template = ChatTemplate.of(tokenizer) if network.num_parameters() >= MIN_TEMPLATE_PARAMETERS else None
        self._format = template or Transcript(tokenizer)
        self.labels: tuple[str, ...] = self._format.labels
        self.ends, self.banned = ends_and_banned(tokenizer, self._format.end_tokens(), config.vocab_size, device)

    def tokens(self, prompt: Prompt) -> list[int]:
        """Return the tokens of a prompt, shortened to half of the model's window."""
        return fit_to_window(prompt, self._format.prompt_tokens, self._prompt_room)

    def plain_tokens(self, text: str) -> list[int]:
        """Return the tokens of a text that stands outside any prompt."""
        return plain_tokens(self._tokenizer, text)

    @abstractmethod
    def layer_outputs(self, start: list[int], texts: Sequence[list[int]], depth: int) -> Sequence[Tensor]:
        """Return, for each text when it follows `start`, what the lowest `depth` layers make of each of its tokens."""

    def encode(self, reply: str) -> list[int]:
        return self._format.reply_tokens(reply)[: self._reply_room]

    def decode(self, tokens: Sequence[int]) -> str:
        return self._format.reply_text(str(self._tokenizer.decode(list(tokens), skip_special_tokens=True)))
