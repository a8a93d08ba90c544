"""`tutee import` and `tutee export`."""

import shlex
import sys
from itertools import chain
from pathlib import Path

from bots.text import printable
from core.chat.importing.planning import ImportOptions
from core.chat.importing.report import Report, lines
from core.domain.personas import Persona, persona_name
from core.domain.text.plain import counted
from core.errors import TuteeError
from core.formats.reading import Options, Reading, read
from core.formats.writing import FORMATS
from core.messages.catalogue import render
from core.settings import load_settings
from tutee.commands.progress import progress_bar
from tutee.processes.runtime import running


def preview(path: Path, options: Options) -> None:
    print(printable(_read(path, options).preview()))


def preview_import(path: Path, name: str, options: Options, import_options: ImportOptions) -> None:
    """Show a file, and what importing it would change in a persona. Only Redis is started."""
    settings = load_settings()
    found = _read(path, options)
    with running(settings, only_reads=True) as app:
        plan = app.operator.plan_import(name, found.lessons, import_options)
    print(printable(found.preview()))
    _print_report(plan.report, plan.target.persona, is_dry_run=True)


def import_file(path: Path, name: str, options: Options, import_options: ImportOptions) -> None:
    """Add a file's lessons to a persona, and wait until a worker has learned them, or a helpdesk's answers work."""
    settings = load_settings()
    persona_name(name.rpartition("/")[2])  # a bad name is refused before the file is read
    found = _read(path, options)
    with running(settings, ["worker"], quiet=True) as app:
        started = app.learning.now()
        result = app.operator.import_lessons(name, found.lessons, found.description, import_options)
        persona = result.persona
        with progress_bar("Learning") as show:
            lacks = app.learning.wait(persona, after=result.first - 1, count=result.added, show=show)
        _print_report(result.report, persona, is_dry_run=False)
        if skips := found.skips():
            print(skips)
        if result.added:
            print(f"To take this import back: tutee import --undo --persona {shlex.quote(persona.qualified_name)}")
        if lacks:
            raise TuteeError(f"The lessons are stored, but Redis has too little {lacks} to learn them: give it more.")
        if failure := app.learning.failure_since(persona.id, started):
            what = f"the step for lesson {failure.lesson}" if failure.lesson else "learning them"
            raise TuteeError(f"The lessons are stored, but {what} failed: the worker's log says why.")


def undo_import(name: str) -> None:
    with running(load_settings()) as app:
        forgotten = app.operator.undo_import(name)
    print(f'"{name}" forgot the {counted(forgotten)} of its latest import.')


def _print_report(report: Report, persona: Persona, *, is_dry_run: bool) -> None:
    for line in lines(report, persona, is_dry_run=is_dry_run, on_command_line=True):
        print(printable(render(line)))


def _read(path: Path, options: Options) -> Reading:
    with progress_bar("Reading") as show:
        return read(path, options, show)


def export(name: str | None, format: str) -> None:
    if sys.stdout.isatty() and not FORMATS[format].is_text:
        raise TuteeError(f"A terminal cannot show {format}: add > answers{FORMATS[format].suffix} to write a file.")
    with running(load_settings(), only_reads=True) as app:
        personas = [app.operator.find(name)] if name else app.personas.all()
        pieces = app.personas.export(personas, format)
        if not (first := next(pieces, b"")):
            has_lessons = any(app.personas.counts(personas))
            cause = f"No lesson fits the format {format}" if has_lessons else "There are no lessons"
            print(f"{cause}, so nothing was written.", file=sys.stderr)
        pieces = chain([first], pieces)
        shown = (printable(piece.decode()).encode() for piece in pieces)
        sys.stdout.buffer.writelines(shown if sys.stdout.isatty() else pieces)
