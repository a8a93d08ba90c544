"""Finds the records in a JSON file: one on each line, in a list, under a name, or column by column."""

import json
import re
from collections.abc import Iterator, Set
from itertools import chain, islice

from core.errors import TuteeError
from core.formats.files.json_stream import INVALID, TOO_DEEP, Json, JsonStream, Record
from core.formats.files.source import MAX_DEPTH, MAX_RECORD, Source
from core.formats.tables import columns
from core.formats.training_sets.transcripts import normalize_keys

_SENTENCE = re.compile(r"\S \S|[?？؟]")
# Where no key is a sentence, one of these shows that the keys are the names of a record's fields.
_FIELD_NAME = re.compile(r"[\d\W]*|[a-z]|id|text|title|content|label|version|user|\w*_\w*", re.IGNORECASE)


def records(source: Source, known: Set[str]) -> Iterator[tuple[int, Record]]:
    """Yield each record with its line number. An object with a `known` field is a record, whatever lists it holds."""
    values = _lines(source) if _is_line_by_line(source) else _documents(source)
    first = list(islice(values, 2))
    for line, value in chain(first, values):
        by_question = _answers_by_question(value, source, known) if len(first) == 1 else []
        for record in by_question or _unwrap_records(value, known):
            if not isinstance(record, dict):
                raise TuteeError(
                    f"{source.name}, line {line} is not a JSON object: "
                    'write each lesson as {"message": "…", "reply": "…"}.'
                )
            yield line, record


def _is_line_by_line(source: Source) -> bool:
    """Say whether the file is JSON Lines, which it is if its first line is a whole object."""
    first = next(filter(str.strip, source.pieces(by_line=True, size=MAX_RECORD)), None)
    try:
        return first is None or (first.lstrip().startswith("{") and _parse_line(first) is not None)
    except (ValueError, RecursionError):
        return False


def _lines(source: Source) -> Iterator[tuple[int, Json]]:
    """Yield each value of a JSON Lines file with its line number."""
    for number, text in enumerate(source.lines(), 1):
        try:
            if text := text.removeprefix("\ufeff").strip():  # files that were joined keep their byte-order marks
                yield number, _parse_line(text)
        except (ValueError, RecursionError) as error:
            problem = TOO_DEEP if isinstance(error, RecursionError) else INVALID
            raise TuteeError(f"{source.name}, line {number} {problem}.") from None


def _parse_line(text: str) -> Json:
    """Parse one line of JSON. Raise RecursionError if it is nested too deeply."""
    # A number stays as it is written, so a reply of 1.50 is not learned as 1.5. NaN is pandas' empty cell.
    value: Json = json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    level = [value] if text.count("[") + text.count("{") > MAX_DEPTH else []
    for _ in range(MAX_DEPTH):
        if not (level := [inner for outer in level for inner in _children(outer) if isinstance(inner, list | dict)]):
            return value
    raise RecursionError


def _children(value: Json) -> list[Json]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def _documents(source: Source) -> Iterator[tuple[int, Json]]:
    """Yield each top-level value, or each item of a top-level list, with its line number.

    A top-level list of chat messages is one conversation, and is yielded whole.
    """
    stream = JsonStream(source, by_line=True)
    for _ in stream.documents():
        values = ((stream.input.line, stream.take()) for _ in (stream.items() if stream.is_list else [None]))
        for line, value in values:
            yield line, [value, *(message for _, message in values)] if _is_message(value) else value


def _is_message(value: Json) -> bool:
    return isinstance(value, dict) and (value.keys() >= {"role", "content"} or value.keys() >= {"from", "value"})


def _answers_by_question(value: Json, source: Source, known: Set[str]) -> list[Json]:
    """Return a record for each field of an object that maps questions to answers, or none for any other value."""
    if not isinstance(value, dict) or source.options.message_column or source.options.reply_column:
        return []
    holds_texts = all(isinstance(text, str | None) for item in value.values() for text in _children(item) or [item])
    if not holds_texts or columns.find(list(value), source):
        return []
    if not any(map(_SENTENCE.search, value)):
        in_list = JsonStream(source).is_list
        if in_list or any(_is_field_name(name, known) for name in value):
            return []
    return [{"question": question, "answers": answers} for question, answers in value.items()]


def _is_field_name(name: str, known: Set[str]) -> bool:
    is_column = columns.key(name) in columns.MESSAGES or columns.key(name) in known
    return is_column or name.lower() in known or bool(_FIELD_NAME.fullmatch(name))


def _unwrap_records(value: Json, known: Set[str]) -> list[Json]:
    """Return the records in a value: a conversation, a table's rows, a named list, or else the value itself."""
    if isinstance(value, list) and value and _is_message(value[0]):
        return [{"messages": value}]
    if not isinstance(value, dict):
        return [value]
    if len(value) > 1 and "patterns" not in value and all(map(_is_column, value.values())):
        cells = [_children(column) for column in value.values()]
        if len(set(map(len, cells))) == 1:
            return [dict(zip(value, row, strict=True)) for row in zip(*cells, strict=True)]
    lists = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
    return lists[0] if len(lists) == 1 and not normalize_keys(value).keys() & known else [value]


def _is_column(value: Json) -> bool:
    """Say whether a value is a table's column.

    pandas writes one as {"0": …, "1": …}, and Hugging Face's datasets as a list.
    """
    cells = _children(value) if not isinstance(value, dict) or all(map(str.isdecimal, value)) else []
    return bool(cells) and not any(isinstance(cell, dict) for cell in cells)
