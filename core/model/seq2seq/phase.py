"""One phase of supervised learning: passes over the data until validation stops improving or time is up."""

import json
import math
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open

from core.errors import TuteeError
from core.model.device import fast_dtype
from core.model.seq2seq.batches import batches, perplexity
from core.model.seq2seq.corpus import Pair
from core.model.seq2seq.lstm import LstmBackbone
from core.model.seq2seq.trainer import Trainer

STATE = "training.safetensors"
SAVE_SECONDS = 15.0
MIN_GAIN = 0.005  # an epoch that lowers perplexity by less has stalled, and halves the learning rate
PATIENCE = 2  # stalled epochs in a row that end the phase


@dataclass(slots=True)
class Progress:
    """How far a phase has come. It is saved with the training state."""

    source: str  # a fingerprint of all that decides the result
    steps: int = 0
    seconds: float = 0.0
    epochs: list[float] = field(default_factory=list)  # validation perplexity after each
    best: float = math.inf  # the validation perplexity of the model in the folder

    @property
    def stalls(self) -> list[bool]:
        """For each epoch, whether it failed to improve on the best earlier perplexity by MIN_GAIN."""
        return [now > (1 - MIN_GAIN) * min(self.epochs[:i], default=math.inf) for i, now in enumerate(self.epochs)]

    @property
    def converged(self) -> bool:
        """Whether the last PATIENCE epochs all stalled."""
        return self.stalls[-PATIENCE:] == [True] * PATIENCE


@dataclass(frozen=True, slots=True)
class Phase:
    folder: Path
    trained: Sequence[Pair]
    held_out: Sequence[Pair]
    rate: float
    batch_size: int
    seed: int

    def run(self, start: LstmBackbone, source: str, seconds: float, report: Callable[[Progress], None]) -> Progress:
        """Train until validation stops improving or time is up, and leave the best model in the folder.

        Training resumes from the state saved in the folder, if that has the same `source` fingerprint.
        """
        trainer = Trainer(start, self.trained, self.batch_size, self.seed, fast_dtype(start.ends.device))
        progress = saved_progress(self.folder)
        if progress and progress.source == source:
            trainer.restore(safetensors.torch.load_file(self.folder / STATE))
        else:
            progress = Progress(source)
        while progress.best == math.inf or (progress.seconds < seconds and not progress.converged):
            self._epoch(trainer, progress, seconds, report)
        return progress

    def _epoch(self, trainer: Trainer, progress: Progress, seconds: float, report: Callable[[Progress], None]) -> None:
        """Train to the end of the current epoch or until time is up, then validate and save."""
        began, saved_at = time.monotonic() - progress.seconds, progress.seconds
        epoch = batches(self.trained, self.batch_size, random.Random(f"{self.seed} {len(progress.epochs)}"))
        for batch in epoch[progress.steps % len(epoch) :]:
            if progress.seconds - saved_at >= SAVE_SECONDS:
                self._save(trainer, progress)
                saved_at = progress.seconds
            trainer.step(batch, progress.steps, self.rate / 2 ** sum(progress.stalls))
            progress.steps += 1
            progress.seconds = time.monotonic() - began
            if progress.seconds >= seconds:
                break
            report(progress)
        score = perplexity(trainer.average, self.held_out)
        if not math.isfinite(score):
            raise TuteeError(f"Training diverged: delete {self.folder} and run again with another --seed.")
        if progress.steps % len(epoch) == 0:
            progress.epochs.append(score)
        if score < progress.best:
            progress.best = score
            write_files(self.folder, trainer.average.files())
        progress.seconds = time.monotonic() - began
        self._save(trainer, progress)
        report(progress)

    def _save(self, trainer: Trainer, progress: Progress) -> None:
        state = safetensors.torch.save(trainer.state(), {"progress": json.dumps(asdict(progress))})
        write_files(self.folder, {STATE: state})


def saved_progress(folder: Path) -> Progress | None:
    """Read the progress of the phase in a folder, or return None if nothing is saved there."""
    if not (folder / STATE).exists():
        return None
    try:
        with safe_open(folder / STATE, "pt") as state:
            return Progress(**json.loads(state.metadata()["progress"]))
    except SafetensorError:
        raise TuteeError(f"{folder / STATE} is damaged: delete it to train that phase from its start.") from None


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files into a folder, each one atomically, so that an interruption leaves its previous version."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        partial = folder / f"{name}.part"
        partial.write_bytes(content)
        partial.replace(folder / name)
