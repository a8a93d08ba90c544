"""Lessons in and out: `tutee import` and `export`."""

import heapq
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from bots.terminal.screen import printable
from core.chat import imports
from core.domain.personas import Persona, persona_name
from core.domain.text import counted
from core.errors import TuteeError
from core.formats.reading import Options, Reading, read
from core.formats.writing import write
from core.settings import load_settings
from core.store import naming
from core.store.caches import progress_of
from core.store.store import Store
from tutee.processes.runtime import running


def preview(path: Path, options: Options) -> None:
    print(printable(_read(path, options).preview()))


def import_file(path: Path, name: str, options: Options) -> None:
    settings = load_settings()
    persona_name(name.rpartition("/")[2])
    found = _read(path, options)
    with running(settings, ["worker"], quiet=True) as store:
        started = time.time()
        persona, added = store.transact(
            lambda transaction: naming.import_lessons(transaction, name, found.lessons, found.description)
        )
        _wait_until_learned(store, persona, added)
        known = imports.tally(added, len(found.lessons))
        print(f'"{persona.qualified_name}" learned {counted(added)}.{known}')
        if skips := found.skips():
            print(skips)
        if added:
            print(f"To take this import back: tutee import --undo --persona {shlex.quote(persona.qualified_name)}")
        for failure in store.work.failures():
            if failure.at >= started and failure.what.endswith(f" {persona.qualified_name}"):
                raise TuteeError(f"The lessons are stored, but {failure.what} failed: the worker's log says why.")


def undo_import(name: str) -> None:
    with running(load_settings()) as store:
        forgotten = store.transact(lambda transaction: naming.undo_import(transaction, name))
    print(f'"{name}" forgot the {counted(forgotten)} of its latest import.')


def _read(path: Path, options: Options) -> Reading:
    with _progress("Reading") as show:
        return read(path, options, show)


def _wait_until_learned(store: Store, persona: Persona, added: int) -> None:
    with _progress("Learning") as show:
        while store.work.is_learning(persona.id):
            show(progress_of(store.client, persona.id, persona.last) / max(2 * added, 1))
            time.sleep(0.1)


@contextmanager
def _progress(doing: str) -> Iterator[Callable[[float], None]]:
    """A bar on the terminal, moved by the share that is done."""
    console = Console(stderr=True)
    columns = TextColumn(doing), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=1)
        yield lambda share: progress.update(task, completed=share)


def export(name: str | None, format: str) -> None:
    with running(load_settings()) as store:
        personas = [store.transact(lambda transaction: naming.find(transaction, name))] if name else store.personas()
        logs = [zip(repeat(persona), store.lessons(persona.id)) for persona in personas]
        pieces = write(format, heapq.merge(*logs, key=lambda entry: entry[1].at))
        if not (first := next(pieces, "")):
            cause = f"No lesson fits the format {format}" if any(store.counts(personas)) else "There are no lessons"
            print(f"{cause}, so nothing was written.", file=sys.stderr)
        pieces = chain([first], pieces)
        sys.stdout.buffer.writelines(map(str.encode, map(printable, pieces) if sys.stdout.isatty() else pieces))
