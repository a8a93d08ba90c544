"""Lessons in and out: `tutee import`, `export`, `backup` and `restore`."""

import heapq
import sys
import time
from itertools import repeat, starmap
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from core.errors import TuteeError
from core.formats import archive, jsonl
from core.personas import Persona, persona_name
from core.settings import load_settings
from core.store import naming, snapshots
from core.store.caches import progress_of
from core.store.store import Store
from tutee.runtime import running


def import_file(path: Path, name: str) -> None:
    settings = load_settings()
    persona_name(name.rpartition("/")[2])
    lessons = jsonl.read(path)
    with running(settings, ["worker"], quiet=True) as store:
        started = time.time()
        persona, added = store.transact(lambda transaction: naming.import_lessons(transaction, name, lessons))
        _wait_until_learned(store, persona, added)
        known = f" It had the other {len(lessons) - added:,} already." if added < len(lessons) else ""
        print(f'"{persona.qualified_name}" learned {added:,} lesson{"s" * (added != 1)}.{known}')
        for failure in store.work.set_aside():
            if failure.at >= started and failure.what.endswith(f" {persona.qualified_name}"):
                raise TuteeError(f"The lessons are stored, but {failure.what} failed: the worker's log says why.")


def _wait_until_learned(store: Store, persona: Persona, added: int) -> None:
    console = Console(stderr=True)
    columns = TextColumn("Learning"), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=2 * added)
        while store.work.is_learning(persona.id):
            done = progress_of(store.client, persona.id, persona.last)
            progress.update(task, completed=done)
            time.sleep(0.1)


def export(name: str | None) -> None:
    with running(load_settings()) as store:
        personas = [store.transact(lambda transaction: naming.find(transaction, name))] if name else store.personas()
        logs = [zip(repeat(persona.qualified_name), store.lessons(persona.id)) for persona in personas]
        sys.stdout.writelines(starmap(jsonl.line, heapq.merge(*logs, key=lambda named: named[1].at)))


def backup(path: Path) -> None:
    with running(load_settings()) as store:
        snapshot = snapshots.take(store.client)
    archive.write(path, snapshot)
    print(f"Saved {snapshot.summary()} to {path}.")


def restore(path: Path, overwrite: bool) -> None:
    settings = load_settings()
    snapshot = archive.read(path)
    with running(settings) as store:
        store.transact(lambda transaction: snapshots.restore(transaction, snapshot, overwrite=overwrite))
    print(f"Restored {snapshot.summary()}.")
