"""`tutee backup` and `tutee restore`."""

from pathlib import Path

from core.app.backups import Backups
from core.errors import TuteeError
from core.settings import load_settings
from tutee.commands.transfer import _progress
from tutee.processes.runtime import running


def backup(path: Path) -> None:
    with running(load_settings()) as store, _progress("Saving") as show:
        totals = Backups(store, _refuse_removals).back_up(path, show)
    print(f"Saved {totals} to {path}.")


def restore(path: Path, overwrite: bool) -> None:
    with running(load_settings()) as store, _progress("Restoring") as show:
        totals = Backups(store, _refuse_removals).restore(path, overwrite=overwrite, report=show)
    print(f"Restored {totals}.")


def _refuse_removals(persona_id: str) -> None:
    """Stop the backup of a persona that is still forgetting, since the file could hold the forgotten text."""
    raise TuteeError("A persona is still forgetting lessons: run the backup again in a moment.")
