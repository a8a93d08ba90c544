"""Offline two-phase supervised learning: section 3.1 of Asghar et al."""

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
SECOND_SHARE = 0.1  # of the time, kept for phase 2


class Display(Protocol):
    def begin(self, phase: Phase, seconds: float) -> None: ...

    def advance(self, progress: Progress) -> None: ...

    def end(self, progress: Progress) -> None: ...


@dataclass(frozen=True, slots=True)
class Course:
    out: Path
    units: int
    batch_size: int
    seed: int
    device: torch.device
    display: Display

    def run(self, corpus: Conversations, chat: Conversations | None, seconds: float) -> None:
        """Leaves each phase's model in a folder of its own, and the last one also in `out` itself."""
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
        trained, held_out = (tokenize(start, turns) for turns in split(conversations, self.seed))
        phase = Phase(self.out / name, trained, held_out, RATES[name], self.batch_size, self.seed)
        self.display.begin(phase, seconds)
        progress = phase.run(start, source, seconds, self.display.advance)
        self.display.end(progress)
        return LstmBackbone.load(phase.folder, self.device), progress.seconds

    def _check_folder(self, source: str) -> None:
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
