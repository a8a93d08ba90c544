"""Writes lessons in each of the formats that tutee exports."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from core.formats import selection
from core.formats.selection import Log
from core.formats.tables import own_csv, own_workbook
from core.formats.training_sets import jsonl, transcripts


@dataclass(frozen=True, slots=True)
class Format:
    suffix: str
    write: Callable[[Log], Iterator[bytes]]
    is_text: bool = True  # in UTF-8, and each piece is whole characters


def _write_jsonl(log: Log) -> Iterator[bytes]:
    return map(str.encode, jsonl.write(log))


def _write_openai(log: Log) -> Iterator[bytes]:
    return (jsonl.dump(transcripts.example(*entry)).encode() for entry in selection.training_examples(log))


def _write_dpo(log: Log) -> Iterator[bytes]:
    return (jsonl.dump(transcripts.preference(*pair)).encode() for pair in selection.preferences(log))


def _write_csv(log: Log) -> Iterator[bytes]:
    return map(str.encode, own_csv.write(selection.latest_wordings(log)))


def _write_xlsx(log: Log) -> Iterator[bytes]:
    yield own_workbook.write(selection.wordings(log))


FORMATS = {
    "jsonl": Format(".jsonl", _write_jsonl),
    "openai": Format(".jsonl", _write_openai),
    "dpo": Format(".jsonl", _write_dpo),
    "csv": Format(".csv", _write_csv),
    "xlsx": Format(".xlsx", _write_xlsx, is_text=False),
}


def write(format: str, lessons: Log) -> Iterator[bytes]:
    """Yield the bytes of an export, piece by piece."""
    return FORMATS[format].write(lessons)
