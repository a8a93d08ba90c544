"""`tutee backup` and `tutee restore`."""

from pathlib import Path

from core.settings import load_settings
from tutee.commands.progress import progress_bar
from tutee.processes.runtime import running


def backup(path: Path) -> None:
    with running(load_settings(), only_reads=True) as app, progress_bar("Saving") as show:
        totals = app.backups.back_up(path, show)
    print(f"Saved {totals} to {path}.")


def restore(path: Path, overwrite: bool) -> None:
    with running(load_settings()) as app, progress_bar("Restoring") as show:
        totals = app.backups.restore(path, overwrite=overwrite, report=show)
    print(f"Restored {totals}.")
