"""Reads lessons from rows of cells, whether they come from CSV or from a workbook."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import mode
from typing import TypeVar

from core.formats.collector import ImportCollector
from core.formats.files.source import Source
from core.formats.markup import detection
from core.formats.tables import columns
from core.formats.tables.columns import Columns
from core.formats.text import clean_text

HEAD = 100  # rows among which the header must be
MAX_COLUMNS = 256  # those further right are not read
TOO_WIDE = "more cells than the header"
QNA_MAKER = {"question", "answer", "source", "metadata"}

Cell = TypeVar("Cell")


class UnreadableCell(Exception):
    """Raised for a cell that has no usable text. The row is skipped, with the error's message as the reason."""


@dataclass(frozen=True, slots=True)
class Header:
    row: int  # counted from 1, or 0 if the table has no header
    names: Sequence[str]
    columns: Columns
    width: int  # the number of cells in most rows, since some programs end each with a separator
    above: tuple[int, ...] = ()  # the rows before it that hold text in both columns

    @property
    def is_qna_makers(self) -> bool:
        return set(map(columns.key, self.names)) >= QNA_MAKER


def find_header(head: Sequence[Sequence[str]], source: Source) -> Header | None:
    """Find the header among a table's first rows, or return None if there is none."""
    filled = [(number, row) for number, row in enumerate(head, 1) if any(map(str.strip, row))]
    widths = [len(row) for _, row in filled]
    if numbered := _columns_by_number(source):
        first = next((row for _, row in filled if len(row) > max(numbered.message[0], numbered.reply)), None)
        return Header(0, first, numbered, max(len(first), mode(widths))) if first else None
    for place, (number, names) in enumerate(filled):
        if not (found := columns.find(names, source)):
            continue
        below = filled[place + 1][1] if place + 1 < len(filled) else []
        if (rival := columns.find(below, source)) and (rival != found or len(below) > len(names)):
            continue  # this was a title, such as "Questions, answers"
        wanted = (found.message[0], found.reply)
        above = tuple(at for at, row in filled[:place] if all(row[index:] and row[index].strip() for index in wanted))
        return Header(number, names, found, max(len(names), mode(widths[place:])), above)
    return None


def _columns_by_number(source: Source) -> Columns | None:
    """Return the columns that the options give by number, or None if they do not give both that way."""
    given = [text.strip() for text in (source.options.message_column, source.options.reply_column)]
    if not all(text.isdecimal() and len(text) < 4 and int(text) for text in given):
        return None
    message, reply = (int(text) - 1 for text in given)
    return Columns((message,), reply) if message != reply else None


def likely_header(head: Sequence[Sequence[str]]) -> Sequence[str]:
    """Return the first row that is more than a title, to show when a table is refused."""
    filled = [[cell for cell in row if cell.strip()] for row in head]
    return next((row for row in filled if len(row) > 1), None) or next(filter(None, filled), [])


def read(
    rows: Iterable[Sequence[Cell]],
    header: Header,
    text_of: Callable[[Cell], str],
    source: Source,
    collector: ImportCollector,
    link_of: Callable[[Cell], str] = lambda cell: "",
) -> None:
    """Collect the lessons of each row below the header. `text_of` gives a cell's text, and `link_of` its hyperlink."""
    collector.unit = "row"
    is_escaped = header.is_qna_makers  # line breaks are written as a backslash and an "n"
    headings = columns.MESSAGES | columns.REPLIES | {columns.key(name) for name in header.names if header.row}

    def text(row: Sequence[Cell], index: int | None) -> str:
        shown = text_of(row[index]) if index is not None and index < len(row) else ""
        return shown.replace("\\r\\n", "\n").replace("\\n", "\n") if is_escaped else shown

    for number in header.above:
        collector.skip("above the header", number)
    for number, row in enumerate(rows, 1):
        if number <= header.row or not any(row):
            continue
        layout = header.columns
        try:
            wordings = [columns.join([text(row, index) for index in layout.message])]
            wordings += [clean_text(text(row, index)) for index in layout.wordings]
            reply = clean_text(text(row, layout.reply))
            if _is_shifted(row, header, text_of):
                collector.skip(TOO_WIDE, number)
            elif _looks_like_header(wordings[0], reply, headings) and (found := _columns_named(row, text_of, source)):
                header = replace(header, columns=found)  # another table, pasted below
                collector.skip("a header", number)
            elif reply or any(wordings):
                answer = detection.parse(reply, link_of(row[layout.reply]) if reply else "")
                is_rejected = text(row, layout.label).strip().lower() == "false"
                collector.add_answer(wordings, [answer], number, "rejection" if is_rejected else "teaching")
        except UnreadableCell as reason:
            collector.skip(str(reason), number)


def texts_below(
    header: Header, rows: Iterable[Sequence[Cell]], text_of: Callable[[Cell], str], collector: ImportCollector
) -> Iterator[tuple[int, Sequence[Cell], list[str]]]:
    """Yield each row below the header with its number and its cells' texts. Skip one with a cell that is unreadable."""
    for number, row in enumerate(rows, 1):
        try:
            if number > header.row:
                yield number, row, [text_of(cell) for cell in row]
        except UnreadableCell as reason:
            collector.skip(str(reason), number)


def is_yes(cell: str) -> bool:
    """Say whether a cell of a column that answers yes or no says yes."""
    return cell.strip().lower() in ("yes", "y", "true", "1", "x")


def _is_shifted(row: Sequence[Cell], header: Header, text_of: Callable[[Cell], str]) -> bool:
    """Say whether a row has text in cells where none belongs.

    A separator that is not quoted pushes the rest of its text into the next cell, and makes the row longer.
    """
    last_read = max(*header.columns.message, *header.columns.wordings, header.columns.reply)
    start = last_read + 1 if len(row) > header.width else len(header.names)
    return any(text_of(cell).strip() for cell in row[start:])


def _looks_like_header(message: str, reply: str, headings: frozenset[str]) -> bool:
    """Say whether a row's message and reply are both names of columns."""
    first = message.partition("\n")[0]
    return all(0 < len(text) < 50 and columns.key(text) in headings for text in (reply, first))


def _columns_named(row: Sequence[Cell], text_of: Callable[[Cell], str], source: Source) -> Columns | None:
    """Return the columns of a row that is a further header, or None if the row is not one."""
    names = [text_of(cell) for cell in row]
    if numbered := _columns_by_number(source):
        is_usual = (columns.key(names[numbered.message[0]]), columns.key(names[numbered.reply])) in columns.USUAL
        return numbered if is_usual else None
    return columns.find(names, source)
