"""What the sections share: the data, the default encoders, and a scripted teacher."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from benchmarks import page
from benchmarks.files import kept
from benchmarks.learning.peers import baseline_vectors
from benchmarks.learning.sets import POOL, Trial, draw, half, read_sets
from benchmarks.personality import Group
from core.domain.lessons import Lesson, Turn
from core.model.hub import locate
from core.model.memory import Match, Memory
from core.model.memory.confidence import Confidence
from core.model.memory.encoder import Encoder
from core.model.planning import MAX_TAUGHT
from core.settings import Settings

T = TypeVar("T")
CPU = torch.device("cpu")


def encoder_folders() -> list[Path]:
    return [locate(name, "TUTEE_ENCODER") for name in Settings().encoder]


class CachingEncoder(Encoder):
    """The default encoder, which embeds each text only once, since trials share most of their texts."""

    def __init__(self) -> None:
        super().__init__(encoder_folders(), CPU)
        self.known: dict[str, Tensor] = {}

    def __call__(self, texts: Sequence[str]) -> Tensor:
        if new := [text for text in dict.fromkeys(texts) if text not in self.known]:
            self.known.update(zip(new, super().__call__(new), strict=True))
        return torch.stack([self.known[text] for text in texts])


class TaughtMemory:
    """A persona's memory, used as a worker uses it. Nothing is generated, since memory alone ranks taught replies."""

    def __init__(self, encoder: Encoder, lessons: Sequence[Turn] = (), confidence: Confidence | None = None) -> None:
        self.memory, self._encoder = Memory(encoder, confidence), encoder
        self.load(lessons)

    def ask(self, message: str, context: Sequence[Turn] = ()) -> list[Match]:
        """Return the taught replies that an offer for the message would show."""
        return [match for match in self.recall(message, context) if match.is_worth_offering][: MAX_TAUGHT["character"]]

    def recall(self, message: str, context: Sequence[Turn] = ()) -> list[Match]:
        return self.memory.recall(message, self.memory.embed(message), context)

    def first(self, message: str, context: Sequence[Turn] = ()) -> str | None:
        """Return the taught reply that memory is sure of, if there is one."""
        return next((match.reply for match in self.ask(message, context) if match.sure), None)

    def teach(self, turn: Turn, context: Sequence[Turn] = ()) -> None:
        """Add a lesson as a chat would, with the replies that the teacher saw and passed over."""
        shown = tuple(match.reply for match in self.ask(turn.message, context))
        lesson = Lesson(turn.message, turn.reply, tuple(context), shown, number=len(self.memory.lessons) + 1)
        self.memory.add([lesson], self._encoder([turn.message]))

    def load(self, turns: Sequence[Turn]) -> None:
        """Add lessons as an import would, without offers."""
        if turns:
            numbered = enumerate(turns, len(self.memory.lessons) + 1)
            lessons = [Lesson(turn.message, turn.reply, number=number) for number, turn in numbered]
            self.memory.add(lessons, self._encoder([turn.message for turn in turns]))


@dataclass
class Bench:
    """The options of a run, and the data and vectors that its sections share."""

    data: Path
    results: Path
    seeds: int
    tuning: bool
    chatterbot: Path | None
    seq2seq: Path | None

    @cached_property
    def sets(self) -> dict[str, list[Group]]:
        return read_sets(self.data)

    @cached_property
    def messages(self) -> list[str]:
        """Every wording that a trial can draw."""
        return [wording for groups in self.sets.values() for group in groups for wording in group.wordings[:POOL]]

    @cached_property
    def encoder(self) -> Encoder:
        encoder = CachingEncoder()
        encoder.known.update(self._vectors("tutee", encoder))
        return encoder

    @cached_property
    def baseline(self) -> dict[str, Tensor]:
        """The baseline encoder's vector for each of the messages."""
        return self._vectors("baseline", baseline_vectors)

    def cached(self, name: str, kind: type[T], measure: Callable[[], T]) -> T:
        """Return a measurement from the results folder, and make and save it first if no earlier run did."""
        suffix = ", tuning" if self.tuning else ""
        return kept(self.results / f"{name}, {self.seeds} seeds{suffix}.json", kind, measure)

    def judged(self, name: str) -> list[Group]:
        """Return the half of a data set's groups that this run asks about."""
        return half(self.sets[name], tuning=self.tuning)

    def trials(self, name: str, wordings: int, taught: int | None = None) -> list[Trial]:
        """Draw one trial from a data set for each seed."""
        return [draw(self.sets[name], self.judged(name), wordings, seed, taught) for seed in range(self.seeds)]

    def report(self, name: str, header: Sequence[str], rows: Iterable[Sequence[str]], into: str = "memory.md") -> None:
        """Write a table into a page of docs/results, or only print it if this is a run on the tuning half."""
        if self.tuning:
            print(*(" | ".join(line) for line in (header, *rows)), "", sep="\n")
        else:
            page.write_table(into, name, header, rows)

    def _vectors(self, name: str, embed: Callable[[Sequence[str]], Tensor]) -> dict[str, Tensor]:
        """Return the vector of each of the messages, from the results folder if an earlier run saved them."""
        if not (path := self.results / f"{name}.safetensors").exists():
            save_file({"vectors": embed(self.messages)}, path)
        return dict(zip(self.messages, load_file(path)["vectors"], strict=True))
