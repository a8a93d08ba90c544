"""Reads a backup of any format an entry at a time, and checks it on the way."""

import gzip
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from core.domain import FORMAT_VERSION
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.errors import TuteeError
from core.formats.backups import format_1
from core.formats.backups.entries import ADAPTERS, TAGS, Entry, LessonEntry, LogStart, Totals

MAX_LINE = 2**29  # bytes; Redis holds no longer record
ENTRIES_PER_REPORT = 1000
_KINDS = {tag: kind for kind, tag in TAGS.items()}
_DAMAGE = (gzip.BadGzipFile, EOFError, zlib.error, ValueError, LookupError, TypeError, RecursionError)


def read(path: Path, report: Callable[[float], None] = lambda share: None) -> Iterator[Entry]:
    """Yield a backup's entries, and report now and then what share of the file has been read.

    Damage can come to light as late as the last byte. So nothing may be put to use before the iteration has ended.
    """
    try:
        with path.open("rb") as file, gzip.GzipFile(fileobj=file) as unpacked:
            version = json.loads(unpacked.readline(100))["tutee_backup"]
            if version > FORMAT_VERSION:
                raise TuteeError(f"{path} is in format {version}, which is from a newer tutee: upgrade tutee.")
            size = os.fstat(file.fileno()).st_size if file.seekable() else 0
            for index, entry in enumerate(_checked({1: format_1.read, 2: _read_lines}[version](unpacked))):
                if size and index % ENTRIES_PER_REPORT == 0:
                    report(file.tell() / size)
                yield entry
    except _DAMAGE:
        raise TuteeError(f"{path} is damaged, or not from `tutee backup`: use another copy.") from None
    except OSError as error:
        raise TuteeError(f"{path} cannot be read ({error.strerror}): check the path.") from None


def _read_lines(file: gzip.GzipFile) -> Iterator[Entry]:
    """Yield the entries that follow the header of format 2."""
    persona_id, personas, lessons = "", 0, 0
    while line := file.readline(MAX_LINE):
        if line.startswith(b"{"):
            lessons += 1
            yield LessonEntry(persona_id, ADAPTERS[Lesson].validate_json(line))
            continue
        tag, record = json.loads(line)
        match entry := ADAPTERS[_KINDS[tag]].validate_python(record):
            case LogStart():
                persona_id = entry.persona_id
            case Totals():
                if entry != Totals(personas, lessons) or file.read(1):
                    raise ValueError("the totals are wrong")
                return
            case Persona():
                personas += 1
                yield entry
            case _:
                yield entry
    raise ValueError("the end is missing")


def _checked(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Pass the entries on, and raise ValueError unless each log is in order and fits its persona's record."""
    recorded_last: dict[str, int] = {}
    logged_last: dict[str, int] = {}
    for entry in entries:
        if isinstance(entry, LessonEntry):
            if entry.lesson.number <= logged_last.get(entry.persona_id, 0):
                raise ValueError("a log is out of order")
            logged_last[entry.persona_id] = entry.lesson.number
        elif isinstance(entry, Persona):
            if entry.id in recorded_last or entry.removals:
                raise ValueError("a persona is repeated, or has removals")
            recorded_last[entry.id] = entry.last
        yield entry
    if any(number > recorded_last.get(persona_id, 0) for persona_id, number in logged_last.items()):
        raise ValueError("a log does not fit its persona")
