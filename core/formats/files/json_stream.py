"""Walks through a JSON document of any size, one record at a time. Numbers stay text, so 1.50 is not 1.5."""

import re
from collections.abc import Iterator
from typing import TypeAlias, cast

import ijson

from core.errors import TuteeError
from core.formats.files.source import MAX_DEPTH, MAX_RECORD, MB, Source

# The parser turns the first half of a surrogate pair into "?" if the second is missing.
_HALF_PAIR = re.compile(r"\\(?<!\\\\)ud[89ab]\w\w(?=[^\\]|\\[^u]|\\u[^d]|\\ud[^c-f])", re.IGNORECASE)
# The parser also fails, with no error of its own, on an integer that is longer than Python converts.
_ENDLESS_NUMBER = re.compile(r"[\[:,] ?-?\d{4300}")
INVALID = "is cut short or not valid JSON: correct it, or export it again"
TOO_DEEP = f"is nested over {MAX_DEPTH} deep: flatten it"

Json: TypeAlias = "str | bool | list[Json] | dict[str, Json] | None"  # a number is kept as its text
Record: TypeAlias = dict[str, Json]


class ParserInput:
    """The file object that the parser reads from. It counts the lines, and limits the size of a record."""

    def __init__(self, source: Source, by_line: bool) -> None:
        self._name, self._pieces = source.name, source.pieces(by_line=by_line)
        self.line, self._next_line, self.record_size = 1, 1, 0

    def events(self) -> Iterator[tuple[str, object]]:
        """Yield the parser's events, each as its name and its value."""
        try:
            yield from ijson.basic_parse(self, multiple_values=True)
        except (ijson.JSONError, ValueError, ArithmeticError):
            raise self.error(INVALID) from None

    def read(self, size: int) -> bytes:
        """Return the next piece of the file. The parser first asks for zero bytes, to check the type that it gets."""
        if not (size and (piece := next(self._pieces, ""))):
            return b""
        self.line, self._next_line = self._next_line, self._next_line + piece.count("\n")
        self.record_size += len(piece)
        if self.record_size > MAX_RECORD:
            raise self.error(f"has a record of over {MAX_RECORD // MB} MB: keep the records small, in one plain list")
        if _ENDLESS_NUMBER.search(piece):
            raise self.error(INVALID)
        return _HALF_PAIR.sub("\ufffd", piece).encode(errors="surrogatepass")

    def error(self, problem: str) -> TuteeError:
        """Make an error that names the file and the lines that the parser is reading."""
        last = self._next_line - 1
        place = f"line {self.line}" if last <= self.line else f"one of lines {self.line} to {last}"
        return TuteeError(f"{self._name}, {place} {problem}.")


class JsonStream:
    """A cursor that points at one JSON value. The caller takes that value, skips it, or steps into it."""

    _event: str
    _value: object

    def __init__(self, source: Source, *, by_line: bool = False) -> None:
        """Point at the file's first value. Reading `by_line` is slower, but makes `input.line` exact."""
        self.input = ParserInput(source, by_line)
        self._events = self.input.events()
        self._advance()

    @property
    def is_list(self) -> bool:
        return self._event == "start_array"

    @property
    def is_object(self) -> bool:
        return self._event == "start_map"

    def documents(self) -> Iterator[None]:
        """Move to each top-level value of the file in turn."""
        yield
        while self._advance():
            yield

    def items(self) -> Iterator[None]:
        """Move to each item of the current list in turn. If the current value is not a list, skip it."""
        if self.is_list:
            while self._advance() != "end_array":
                yield
        else:
            self.skip()

    def fields(self) -> Iterator[str]:
        """Move to each value of the current object in turn, and yield its name. Skip a value that is no object."""
        if self.is_object:
            while self._advance() != "end_map":
                name = str(self._value)
                self._advance()
                yield name
        else:
            self.skip()

    def take(self) -> Json:
        """Read the current value whole, and return it."""
        return self._build(self._event, self._value, 0)

    def skip(self) -> None:
        """Move past the current value without building it."""
        depth = int(self.is_list or self.is_object)
        while depth:
            event = self._advance()
            depth += event.startswith("start") - event.startswith("end")
            if depth > MAX_DEPTH:
                raise self.input.error(TOO_DEEP)

    def _advance(self) -> str:
        """Move to the next event and return its name, or "" at the end of the file."""
        self.input.record_size = 0
        self._event, self._value = next(self._events, ("", None))
        return self._event

    def _build(self, event: str, value: object, depth: int) -> Json:
        """Build the value that starts with the given event, from the events that follow."""
        if event == "start_map" and depth < MAX_DEPTH:
            record: Record = {}
            for event, name in self._events:
                if event == "end_map":
                    return record
                event, value = next(self._events)
                record[str(name)] = value if isinstance(value, str) else self._build(event, value, depth + 1)
        if event == "start_array" and depth < MAX_DEPTH:
            items: list[Json] = []
            for event, value in self._events:
                if event == "end_array":
                    return items
                items.append(self._build(event, value, depth + 1))
        if event.startswith("start"):
            raise self.input.error(TOO_DEEP)
        return str(value) if event == "number" else cast("str | bool | None", value)
