"""The two protocols of a language model. `Backbone` generates replies; `TrainableBackbone` adds logits and gradients.

Making offers needs only the first. The hamming search and the training of a voice need the second.

Shapes: B rows, T tokens, L layers that the voice adds to, D width, V vocabulary.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from torch import Tensor, nn

from core.domain.lessons import Turn

Caution = Literal["distress", "bait", "unclear"]


@dataclass(frozen=True, slots=True)
class Prompt:
    """Everything that a backbone may read before it replies. A backbone uses the parts that its model understands."""

    message: str
    context: tuple[Turn, ...] = ()
    examples: tuple[Turn, ...] = ()  # lessons that set the tone, whatever the message
    description: str = ""
    nearby: tuple[Turn, ...] = ()  # lessons similar to the message, with the most similar last
    facts: tuple[str, ...] = ()  # the hints that teachers gave when they rejected a reply to the message
    recalled: tuple[str, ...] = ()  # what this person said earlier in this chat that bears on the message, oldest first
    caution: Caution | None = None  # what the message may be, so that the model can be reminded to be decent


@dataclass(frozen=True, slots=True)
class RowGroup:
    """Asks for some different replies to one prompt. Each reply is one row of a batch."""

    prompt: Prompt
    voice: Tensor | None  # [L, D], to add after each of the top L layers
    rows: int
    used_openings: tuple[int, ...] = ()  # the first tokens of earlier replies, which these must not start with
    min_tokens: int = 0  # a reply may not end before it has this many


@dataclass(frozen=True, slots=True)
class GeneratedReply:
    """One reply as the model wrote it, before any filtering."""

    group: int  # the index of the group that asked for it
    text: str
    log_likelihood: float
    ended: bool  # false if the token limit cut it off
    tokens: tuple[int, ...] = ()  # empty if the backbone does not show its tokens


class Generation(Protocol):
    """The replies that a backbone is writing for some groups."""

    def __iter__(self) -> Iterator[GeneratedReply]:
        """Yield each reply as soon as it ends or reaches the token limit."""

    def stop(self, group: int) -> None:
        """Give up the remaining replies of one group, because it has enough."""


class Backbone(Protocol):
    """A language model that turns prompts into replies."""

    labels: tuple[str, ...]  # the names that its prompts give the speakers, which no candidate may contain

    def generate(self, groups: Sequence[RowGroup], max_tokens: int) -> Generation:
        """Start writing the replies that the groups ask for, each at most `max_tokens` long."""

    def prepare(self, prompt: Prompt) -> None:
        """Do any work that speeds up a later prompt which starts like this one."""


class Continuation(Protocol):
    """A model's state after a prompt and the reply tokens that were fed to it since."""

    @property
    def start(self) -> int:
        """The token to feed first. Its logits predict the first token of the reply."""

    def fork(self, rows: int) -> "Continuation":
        """Return a batch of independent copies of this single row, and leave this row unchanged."""

    def feed(self, tokens: Tensor) -> Tensor:
        """Append tokens [B, T], and return the logits [B, T, V] for what follows each."""


class Rows(Protocol):
    """The rows of some groups, in the groups' order, which are decoded one token at a time."""

    start: Tensor  # the token to feed first to each row

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        """Append tokens [B] to the rows with the given indices [B], and return their next logits [B, V].

        The first step feeds `start`. A row that is left out of a step is finished.
        """


class TrainableBackbone(Backbone, Protocol):
    """A backbone whose weights are in this process, so that it also gives logits and gradients."""

    network: nn.Module  # holds every weight, or only its shape if the weights are packed
    layers: Sequence[nn.Module]  # the layers that `feed` runs, from the bottom up; the voice adds to their outputs
    width: int  # the size of each layer's output
    ends: Tensor  # [V] bool: the tokens that end a reply
    banned: Tensor  # [V] bool: the tokens that no reply may contain

    def prefill(self, prompt: Prompt) -> Continuation:
        """Run the model over a prompt, shortened to fit if need be. Gradients reach the weights that require them."""

    def start_decoding(self, groups: Sequence[RowGroup], steps: int) -> Rows:
        """Run the model once over each group's prompt, and return rows with room for `steps` more tokens."""

    def encode(self, reply: str) -> list[int]:
        """Return a reply's tokens, shortened to fit if need be, followed by the token that ends a reply."""

    def decode(self, tokens: Sequence[int]) -> str:
        """Return the text of a reply's tokens, without the token that ends it."""
