"""Writes lessons in each of the formats that tutee exports."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from core.formats.selection import Log, preferences, sheet_rows, training_examples
from core.formats.tables import delimited
from core.formats.training_sets import jsonl, transcripts


@dataclass(frozen=True, slots=True)
class Format:
    suffix: str
    write: Callable[[Log], Iterator[str]]


def _write_openai(log: Log) -> Iterator[str]:
    return (jsonl.dump(transcripts.example(persona, lesson)) for persona, lesson in training_examples(log))


def _write_dpo(log: Log) -> Iterator[str]:
    return (jsonl.dump(transcripts.preference(persona, lesson, worse)) for persona, lesson, worse in preferences(log))


def _write_csv(log: Log) -> Iterator[str]:
    return delimited.write(sheet_rows(log))


FORMATS = {
    "jsonl": Format(".jsonl", jsonl.write),
    "openai": Format(".jsonl", _write_openai),
    "dpo": Format(".jsonl", _write_dpo),
    "csv": Format(".csv", _write_csv),
}


def write(format: str, lessons: Log) -> Iterator[str]:
    """Yield an export as pieces of text, which the caller writes as UTF-8 with no newline translation."""
    return FORMATS[format].write(lessons)
