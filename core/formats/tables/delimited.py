"""Reads CSV and TSV files."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from core.errors import TuteeError
from core.formats.collector import ImportCollector
from core.formats.files.source import Source
from core.formats.tables import columns, own_csv, own_workbook, rows

DELIMITERS = ",;\t|"
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+("?)')  # a cell without its last quote goes on in the next line


def read(source: Source, collector: ImportCollector) -> str:
    """Collect the lessons of a CSV or TSV file, and return the name of its format."""
    delimiter, header = _find_delimiter_and_header(source)
    records = _rows(
        source, delimiter, quoted=delimiter != "\t" or _tsv_uses_quotes(replace(source, progress=None), header)
    )
    if own_csv.recognises(header):
        own_csv.read(records, header, str, collector)
        return "tutee's CSV"
    if own_workbook.recognises(header):
        own_workbook.read(records, header, str, lambda cell: "", collector)
        return "tutee's workbook, saved as CSV"
    rows.read((row[: rows.MAX_COLUMNS] for row in records), header, str, source, collector)
    if header.is_qna_makers:
        return "QnA Maker TSV"
    return "TSV" if delimiter == "\t" else "CSV"


def _find_delimiter_and_header(source: Source) -> tuple[str, rows.Header]:
    """Choose the delimiter under which the file has a header and the most rows of the header's width."""
    heads = {delimiter: _first_rows(source, delimiter) for delimiter in DELIMITERS}
    found = {delimiter: header for delimiter, head in heads.items() if (header := rows.find_header(head, source))}
    if not found:
        raise columns.missing(source.name, rows.likely_header(heads[_likeliest_delimiter(heads)]))

    def count_misfits(delimiter: str) -> int:
        return sum(len(row) != len(found[delimiter].names) for row in heads[delimiter] if row)

    delimiter, *others = sorted(found, key=lambda each: (count_misfits(each), -found[each].row))
    if others and not found[delimiter].row and count_misfits(delimiter) == count_misfits(others[0]):
        raise TuteeError(f"{source.name} could be split at {delimiter!r} or at {others[0]!r}: add a header row.")
    return delimiter, found[delimiter]


def _likeliest_delimiter(heads: dict[str, list[list[str]]]) -> str:
    """Return the delimiter that splits the most rows into the same number of cells. A comma loses a tie."""

    def count_even_rows(delimiter: str) -> int:
        return max(Counter(len(row) for row in heads[delimiter] if len(row) > 1).values(), default=0)

    return max(heads, key=lambda delimiter: (count_even_rows(delimiter), delimiter != ","))


def _first_rows(source: Source, delimiter: str) -> list[list[str]]:
    head = []
    with suppress(csv.Error):  # the wrong delimiter can make the quotes invalid
        records = csv.reader(source.lines(), delimiter=delimiter, skipinitialspace=True)
        for row in islice(records, rows.HEAD):
            head.append(row[: rows.MAX_COLUMNS])
    return head


def _tsv_uses_quotes(source: Source, header: rows.Header) -> bool:
    """Say whether quotes enclose the cells of a TSV file.

    Excel quotes cells as in CSV, but Google Sheets and QnA Maker write a quote as plain text.
    """
    has_bare_quote = has_unclosed_quote = has_line_without_tab = False
    for line in islice(source.lines(), max(header.row - 1, 0), None):
        has_line_without_tab |= "\t" not in line and not line.isspace()
        for cell in line.split("\t") if '"' in line else ():
            quoted = _QUOTED_CELL.fullmatch(cell.strip())
            has_bare_quote |= not quoted and '"' in cell
            has_unclosed_quote |= bool(quoted and not quoted[1])
    if not has_unclosed_quote:
        return not has_bare_quote
    try:
        deque(_rows(source, "\t", quoted=True), maxlen=0)
    except TuteeError:
        return has_line_without_tab  # a line without a tab shows that cells do span lines, so the file is damaged
    return True


def _rows(source: Source, delimiter: str, *, quoted: bool) -> Iterator[list[str]]:
    records = csv.reader(
        source.lines(), delimiter=delimiter, quotechar='"' if quoted else None, skipinitialspace=True, strict=True
    )
    start = 1
    try:
        for row in records:
            yield row
            start = records.line_num + 1
    except csv.Error:
        raise TuteeError(
            f"{source.name}, line {start} has a stray quote, or a cell of over {csv.field_size_limit():,} characters: "
            'end each quoted cell with its quote, and double those inside it ("").'
        ) from None
