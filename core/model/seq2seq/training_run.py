"""Offline supervised learning in two phases, as in section 3.1 of Asghar et al."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import torch

from core.errors import TuteeError
from core.model.seq2seq.corpus import Conversations, split, tokenize, train_tokenizer
from core.model.seq2seq.lstm import WEIGHTS, LstmBackbone
from core.model.seq2seq.phase import Phase, Progress, saved_progress, write_files

FIRST, SECOND = "sl1", "sl2"  # the paper's names for the model after each phase
RATES = {FIRST: 6e-3, SECOND: 2e-3}
SECOND_SHARE = 0.1  # the share of the time that is kept for phase 2


class Display(Protocol):
    """Shows a phase's progress to the person who started the training."""

    def begin(self, phase: Phase, seconds: float) -> None: ...

    def advance(self, progress: Progress) -> None: ...

    def end(self, progress: Progress) -> None: ...


@dataclass(frozen=True, slots=True)
class TrainingRun:
    """The settings of one `tutee train`, which can be interrupted and resumed."""

    out: Path
    units: int
    batch_size: int
    seed: int
    device: torch.device
    display: Display

    def run(self, corpus: Conversations, chat: Conversations | None, seconds: float) -> None:
        """Train on the corpus and then on the chat, if there is one, for about `seconds` in all.

        Each phase's model is saved in a folder of its own, and the last one also in `out` itself.
        """
        source = _fingerprint(corpus, self.units, self.batch_size, self.seed)
        self._check_folder(source)
        torch.manual_seed(self.seed)
        model = LstmBackbone(train_tokenizer(split(corpus, self.seed)[0]), self.units, self.device)
        model, spent = self._phase(FIRST, model, corpus, source, seconds * (1 - SECOND_SHARE) if chat else seconds)
        if chat:
            source = _fingerprint(chat, source, model.files()[WEIGHTS])
            model, _ = self._phase(SECOND, model, chat, source, max(seconds - spent, seconds * SECOND_SHARE))
        write_files(self.out, model.files())

    def _phase(
        self, name: str, start: LstmBackbone, conversations: Conversations, source: str, seconds: float
    ) -> tuple[LstmBackbone, float]:
        """Run or resume one phase, and return its best model and the seconds that it has taken."""
        trained, held_out = (tokenize(start, turns) for turns in split(conversations, self.seed))
        phase = Phase(self.out / name, trained, held_out, RATES[name], self.batch_size, self.seed)
        self.display.begin(phase, seconds)
        progress = phase.run(start, source, seconds, self.display.advance)
        self.display.end(progress)
        return LstmBackbone.load(phase.folder, self.device), progress.seconds

    def _check_folder(self, source: str) -> None:
        """Create the output folder, or raise an error if it holds other files or a run with other settings."""
        first = self.out / FIRST
        if not first.is_dir() and self.out.exists() and any(self.out.iterdir()):
            raise TuteeError(f"{self.out} holds other files: give --out a new or empty folder.")
        if (earlier := saved_progress(first)) and earlier.source != source:
            raise TuteeError(
                f"{self.out} holds a run with another corpus, --units, --batch-size or --seed: "
                "repeat those to resume it, or choose another --out."
            )
        first.mkdir(parents=True, exist_ok=True)


def _fingerprint(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()
