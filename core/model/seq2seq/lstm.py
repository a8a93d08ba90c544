"""The Seq2Seq of Asghar et al., section 3: one encoder and one decoder layer of LSTM units.

Shapes: B rows, S message tokens, T reply tokens, D width, V vocabulary.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import linear

from core.errors import TuteeError
from core.model.backbones.base import LocalBackbone
from core.model.backbones.protocol import Prompt

MODEL_TYPE = "tutee-seq2seq"
CONFIG, WEIGHTS, TOKENIZER = "config.json", "model.safetensors", "tokenizer.json"
MAX_MESSAGE_TOKENS = 32  # a longer message keeps its end, which is the part that a reply answers
MAX_REPLY_TOKENS = 512

State = tuple[Tensor, Tensor]  # an LSTM's output and cell, each [1, B, D]


class Seq2Seq(nn.Module):
    """The network. The decoder starts from the encoder's last state, and both share one embedding with the output.

    It always stays in training mode, because cuDNN computes an LSTM's gradient in no other. It has no dropout of its
    own, so the mode changes no result.
    """

    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.encoder = nn.LSTM(width, width, batch_first=True)
        self.decoder = nn.LSTM(width, width, batch_first=True)
        self.bias = nn.Parameter(torch.zeros(vocabulary))
        nn.init.normal_(self.embedding.weight, std=0.1)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Finish a copy by moving each LSTM's weights into one block, or cuDNN would do that again at every call."""
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        self.encoder.flatten_parameters()
        self.decoder.flatten_parameters()

    def logits(self, outputs: Tensor) -> Tensor:
        return linear(outputs, self.embedding.weight, self.bias)  # [..., D] -> [..., V]


@dataclass(slots=True)
class LstmContinuation:
    """The decoder's state after a message and the tokens fed since."""

    network: Seq2Seq
    state: State
    start: int

    def fork(self, rows: int) -> "LstmContinuation":
        output, cell = self.state
        return LstmContinuation(self.network, (output.repeat(1, rows, 1), cell.repeat(1, rows, 1)), self.start)

    def feed(self, tokens: Tensor) -> Tensor:
        outputs, self.state = self.network.decoder(self.network.embedding(tokens), self.state)  # [B, T, D]
        return self.network.logits(outputs)  # [B, T, V]


class LstmBackbone(LocalBackbone):
    """A backbone that reads only the message, as in the paper, and ignores history, examples and description."""

    labels: tuple[str, ...] = ()

    def __init__(self, tokenizer: Tokenizer, width: int, device: torch.device) -> None:
        """Create a model with random weights."""
        self.tokenizer, self.width = tokenizer, width
        self.end: int = tokenizer.get_vocab_size()  # starts and ends a reply; no text can spell it
        self.seq2seq = Seq2Seq(self.end + 1, width).to(device)
        self.network: nn.Module = self.seq2seq
        self.layers: Sequence[nn.Module] = [self.seq2seq.decoder]
        self.ends = torch.arange(self.end + 1, device=device) == self.end  # [V]
        self.banned = torch.zeros_like(self.ends)  # [V]

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "LstmBackbone":
        """Load a model from the files that `files` returned."""
        with _reading(folder / CONFIG):
            width = json.loads((folder / CONFIG).read_bytes())["width"]
        with _reading(folder / TOKENIZER):
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        backbone = cls(tokenizer, width, device)
        with _reading(folder / WEIGHTS):
            backbone.network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
        return backbone

    def files(self) -> dict[str, bytes]:
        """Return the content of each file that a saved model consists of, by file name."""
        return {
            TOKENIZER: self.tokenizer.to_str().encode(),
            WEIGHTS: safetensors.torch.save({name: value.cpu() for name, value in self.network.state_dict().items()}),
            CONFIG: json.dumps({"model_type": MODEL_TYPE, "width": self.width}).encode(),
        }

    def prefill(self, prompt: Prompt) -> LstmContinuation:
        tokens = torch.tensor([self.encode_message(prompt.message)], device=self.ends.device)  # [1, S]
        _, state = self.seq2seq.encoder(self.seq2seq.embedding(tokens))
        return LstmContinuation(self.seq2seq, state, self.end)

    def encode_message(self, message: str) -> list[int]:
        """Return a message's last tokens, or the end token alone if it has none."""
        return self._tokenize(message)[-MAX_MESSAGE_TOKENS:] or [self.end]

    def encode(self, reply: str) -> list[int]:
        return [*self._tokenize(reply)[:MAX_REPLY_TOKENS], self.end]

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode([token for token in tokens if token != self.end])).strip()

    def _tokenize(self, text: str) -> list[int]:
        tokens: list[int] = self.tokenizer.encode(" ".join(text.split())).ids
        return tokens


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn any failure to read a model's file into an error that names the file."""
    try:
        yield
    except Exception as error:  # tokenizers raises nothing narrower
        raise TuteeError(
            f"{path} is missing, damaged or from another model: copy it again, or train into a new --out."
        ) from error
