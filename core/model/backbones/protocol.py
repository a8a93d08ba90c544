"""The protocol behind which every language model stands, so that decoding and learning are written once.

Shapes: B rows, T tokens, L voiced layers, D width, V vocabulary.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from torch import Tensor, nn

from core.domain.lessons import Turn


@dataclass(frozen=True, slots=True)
class Prompt:
    """All that a backbone may read before it replies. Each one uses what it was trained to understand."""

    message: str
    context: tuple[Turn, ...] = ()
    examples: tuple[Turn, ...] = ()  # lessons that set the tone, whatever the message
    description: str = ""
    nearby: tuple[Turn, ...] = ()  # lessons near the message, the nearest last
    facts: tuple[str, ...] = ()  # what teachers said as they rejected a reply to the message


class Continuation(Protocol):
    """A prompt that has been read, and the replies written after it so far."""

    @property
    def start(self) -> int:
        """The token to feed first: its logits are those of a reply's first token."""

    def fork(self, rows: int) -> "Continuation":
        """Independent copies of this one row, which stays as it is."""

    def feed(self, tokens: Tensor) -> Tensor:
        """Append tokens [B, T], and return the logits [B, T, V] for what follows each."""


@dataclass(frozen=True, slots=True)
class RowGroup:
    """Some rows to be written after one prompt, in one voice."""

    prompt: Prompt
    voice: Tensor | None  # [L, D], to add after each of the top L layers
    rows: int


class Rows(Protocol):
    """The rows of some drafts, in order, written a token at a time."""

    start: Tensor  # the token to feed each first

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        """Append tokens [B] to the rows [B] that go on, and return the logits [B, V] for their next."""


class Backbone(Protocol):
    network: nn.Module  # holds every weight
    layers: Sequence[nn.Module]  # those that run in `feed`, bottom to top; the voice adds to their outputs
    width: int  # of those outputs
    ends: Tensor  # [V] bool: tokens that end a reply
    banned: Tensor  # [V] bool: tokens that no reply holds
    labels: tuple[str, ...]  # words of the prompt's scaffolding, which no candidate may show

    def prefill(self, prompt: Prompt) -> Continuation:
        """Run the model over a prompt, shortened to fit if need be. Gradients flow if the weights want them."""

    def prepare(self, prompt: Prompt) -> None:
        """Prompts that start like this one are likely to come. Only a backbone that caches them can use that."""

    def start_decoding(self, drafts: Sequence[RowGroup], steps: int) -> Rows:
        """Read each draft's prompt once, for all of its rows."""

    def encode(self, reply: str) -> list[int]:
        """A reply's tokens, shortened to fit if need be, and then the token that ends it."""

    def decode(self, tokens: Sequence[int]) -> str: ...
