"""Reads the benchmarks' tables, and keeps their measurements between runs."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_tsv(path: Path) -> list[dict[str, str]]:
    """Read one of the project's own tables, in which quotation marks are plain text."""
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def kept(path: Path, kind: type[T], measure: Callable[[], T]) -> T:
    """Return the measurement in a JSON file, and make and save it first if no earlier run did."""
    if not path.exists():
        path.write_bytes(TypeAdapter(kind).dump_json(measure(), indent=1))
    return TypeAdapter(kind).validate_json(path.read_bytes())
