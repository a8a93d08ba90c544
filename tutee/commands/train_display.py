"""Shows how `tutee train` is doing: a line for each epoch and, on a terminal, a bar."""

from datetime import timedelta

import rich.progress
from rich.console import Console

from core.model.seq2seq.phase import Phase, Progress


class TrainingDisplay:
    def __init__(self) -> None:
        console = Console(markup=False, highlight=False, soft_wrap=True)
        self.bar = rich.progress.Progress(
            rich.progress.BarColumn(), "{task.description}", console=console, transient=True
        )
        self._task = self.bar.add_task("building the vocabulary", total=None)
        self._say = console.print
        self._seconds, self._epochs = 0.0, 0

    def begin(self, phase: Phase, seconds: float) -> None:
        self._seconds, self._epochs = seconds, 0
        self._say(f"{phase.folder.name.upper()}: {len(phase.trained):,} pairs, and {len(phase.held_out):,} held out")

    def advance(self, progress: Progress) -> None:
        left = f"at most {_clock(max(self._seconds - progress.seconds, 0))} left"
        if len(progress.epochs) > self._epochs:
            self._epochs = len(progress.epochs)
            self._say(f"  epoch {self._epochs}: validation perplexity {progress.epochs[-1]:.1f}, {left}")
        description = f"epoch {self._epochs + 1}, step {progress.steps:,}, {left}"
        self.bar.update(self._task, total=self._seconds, completed=progress.seconds, description=description)

    def end(self, progress: Progress) -> None:
        reason = "validation stopped improving" if progress.converged else "time is up (raise --minutes to go on)"
        self._say(f"  best perplexity {progress.best:.1f} after {_clock(progress.seconds)}: {reason}")


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
