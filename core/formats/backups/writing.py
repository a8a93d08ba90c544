"""Writes a backup, which is a gzip file of JSON Lines.

    {"tutee_backup": 2}
    ["room", {...}]         for each room; likewise "owner", and "field" for each member and note
    ["log", {...}]          for each persona: its id,
    {"message": ...}        its lessons as Redis holds them,
    ["persona", {...}]      and its record
    ["end", {...}]          the totals, which show that nothing is missing

The file is a series of gzip members, which every gzip reader joins. Each page of lessons is one member, so pages that
turn out to be outdated can be cut off the end of the file.
"""

import gzip
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from core.domain import FORMAT_VERSION
from core.domain.personas import Persona
from core.errors import TuteeError
from core.formats.backups.entries import ADAPTERS, TAGS, FieldEntry, LogStart, OwnerEntry, RoomEntry, Totals

COMPRESSION_LEVEL = 3
LINES_PER_MEMBER = 1000


@dataclass(frozen=True, slots=True)
class _Mark:
    """A place between two pages of a log, to which the writer can go back."""

    offset: int
    lessons: int  # in the whole file up to here
    last_number: int  # of the lesson before this place, or 0


class BackupWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._personas = self._lessons = self._log_offset = 0
        self._marks: list[_Mark] = []
        self._write_member(json.dumps({"tutee_backup": FORMAT_VERSION}).encode())

    @property
    def totals(self) -> Totals:
        return Totals(self._personas, self._lessons)

    def add(self, entries: Iterable[RoomEntry | OwnerEntry | FieldEntry | LogStart | Persona | Totals]) -> None:
        lines = map(_line, entries)
        while batch := list(islice(lines, LINES_PER_MEMBER)):
            self._write_member(b"\n".join(batch))

    def start_log(self, persona_id: str) -> None:
        self._log_offset = self._file.tell()
        self.add([LogStart(persona_id)])
        self._marks = [_Mark(self._file.tell(), self._lessons, 0)]

    def add_page(self, page: bytes) -> None:
        """Add lessons to the current log. A page has the JSON of one lesson on each line."""
        self._write_member(page)
        self._lessons += page.count(b"\n") + 1
        last_number = json.loads(page.rpartition(b"\n")[2])["number"]
        self._marks.append(_Mark(self._file.tell(), self._lessons, last_number))

    def rewind(self, number: float) -> int:
        """Cut off the current log's pages from the one that holds a lesson, and return the number to go on from."""
        while len(self._marks) > 1 and self._marks[-1].last_number >= number:
            self._marks.pop()
        mark = self._marks[-1]
        self._file.truncate(self._file.seek(mark.offset))
        self._lessons = mark.lessons
        return mark.last_number + 1

    def end_log(self, persona: Persona) -> None:
        self.add([persona])
        self._personas += 1

    def drop_log(self) -> None:
        """Cut off the whole of the current log, because its persona has been deleted."""
        self.rewind(0)
        self._file.truncate(self._file.seek(self._log_offset))

    def _write_member(self, lines: bytes) -> None:
        self._file.write(gzip.compress(lines + b"\n", COMPRESSION_LEVEL, mtime=0))


@contextmanager
def create(path: Path) -> Iterator[BackupWriter]:
    """Write a backup that only its user can read. It replaces an earlier file at the path only once it is whole."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix="unfinished-backup-") as folder:
            draft = Path(folder, "backup")
            draft.touch(0o600)
            with draft.open("wb") as file:
                yield (writer := BackupWriter(file))
                writer.add([writer.totals])
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise TuteeError(f"{path} cannot be written ({error.strerror}): choose another place.") from None


def _line(entry: object) -> bytes:
    record = ADAPTERS[type(entry)].dump_json(entry, exclude_defaults=True)
    return b'["%s",%s]' % (TAGS[type(entry)].encode(), record)
