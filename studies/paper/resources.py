"""The data and models that the experiments share, and the results that they have so far."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from core.domain.lessons import Turn
from core.formats import dialogue
from core.model.seq2seq.corpus import split
from core.model.shared_models import SharedModels
from core.settings import Settings

PRINTED_RATE, BEST_RATE = 0.001, 0.005  # in the paper's Algorithm 1, and in its Figure 2b
DEFAULT = "tutee's default"


@dataclass(frozen=True)
class Resources:
    data: Path
    model: Path  # made by `tutee train` with seed 0, so that the same conversations are held out here
    chat_file: Path
    results: Path

    @cached_property
    def cornell(self) -> tuple[list[Turn], list[Turn]]:
        """The Cornell corpus's turns, divided into those that were trained on and those that were held out."""
        return split(dialogue.read(self.data / "cornell" / "cornell_movie_dialogs_corpus.zip"), 0)

    @cached_property
    def chat(self) -> tuple[list[Turn], list[Turn]]:
        """The turns of phase 2's file, divided in the same way."""
        return split(dialogue.read(self.chat_file), 0)

    @cached_property
    def default(self) -> SharedModels:
        """The models that tutee uses with its default settings."""
        return SharedModels(Settings.model_construct())

    def seq2seq(self, phase: str, rate: float | None = None, learning: str = "paper") -> SharedModels:
        """Load the Seq2Seq as it was after a phase, "sl1" or "sl2"."""
        return SharedModels(
            Settings.model_construct(model=str(self.model / phase), learning=learning, learning_rate=rate)
        )

    def measure(self, name: str, models: SharedModels, run: Callable[[SharedModels], Any]) -> Any:
        """Return what `run` gives for these models, and save it, so that an interrupted study need not repeat it."""
        path = self.results / f"{name}-{models.weights_id}.json"
        if not path.exists():
            print(f"Measuring {path.stem}", flush=True)
            self.results.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(run(models)))
        return json.loads(path.read_text())
