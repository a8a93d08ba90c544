"""The two things that a worker can ask of a model. It needs a `Generator`, and uses a `Trainable` if there is one.

Shapes: L layers that the voice adds to, D width.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from torch import Tensor

from core.domain.lessons import Lesson
from core.model.backbones.protocol import Prompt


@dataclass(frozen=True, slots=True)
class GenerationRequest:
    """Asks for some different replies to one prompt."""

    prompt: Prompt
    count: int  # may be zero, if taught replies fill the offer
    refused: tuple[str, ...] = ()  # replies that must not be given, such as those that the prompt shows
    voice: Tensor | None = None  # [L, D], which only a persona with trained weights has
    outdated: frozenset[str] = frozenset()  # further replies that must not be given, already normalized
    min_tokens: int = 0  # the length below which a reply should not end


class Generator(Protocol):
    """Turns prompts into candidates. Requests for equal generators are passed to one of them as a batch."""

    def generate(self, requests: Sequence[GenerationRequest], max_tokens: int) -> Iterator[tuple[int, list[str]]]:
        """Yield the index of each request with its replies, the best first, as soon as they are ready."""

    def prepare(self, prompt: Prompt) -> None:
        """Do any work that speeds up a later prompt which starts like this one. By default there is none."""
        return


class DamagedCheckpoint(Exception):
    """A checkpoint cannot be read, or does not fit the weights that it was meant for."""


@runtime_checkable
class Trainable(Protocol):
    """A persona whose weights take one gradient step for each lesson."""

    @property
    def save_every(self) -> int:
        """The number of lessons between two checkpoints."""

    @property
    def weight_bytes(self) -> int:
        """The memory that the weights and their optimizer take."""

    def train(self, lesson: Lesson) -> None:
        """Take a lesson's step. If this raises, the weights may be half changed and must not be used again."""

    def checkpoint(self) -> bytes:
        """Return all that is needed to go on training from here."""

    def restore(self, checkpoint: bytes) -> None:
        """Go on from a checkpoint, or raise `DamagedCheckpoint` and change nothing."""
