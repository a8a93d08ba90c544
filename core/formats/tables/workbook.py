"""Reads lessons from Excel workbooks."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, cast
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL, ReadOnlyCell
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.escape import unescape

from core.errors import TuteeError
from core.formats.collector import ImportCollector
from core.formats.files import bundles
from core.formats.files.source import MB, Source
from core.formats.tables import columns, number_formats, own_csv, own_workbook, rows
from core.formats.tables.hyperlinks import Hyperlinks
from core.formats.text import join_names

if TYPE_CHECKING:
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

MAX_UNPACKED = 250 * MB
MAX_STYLES = 20 * MB  # openpyxl builds all of a workbook but its cells in memory, at many times the size
MAX_ROWS = 2**20  # as in Excel
_EMPTY_ROW = [cast("ReadOnlyCell", EMPTY_CELL)] * rows.MAX_COLUMNS
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)"')
_ZERO_RESULT = re.compile(rb'<c r="(\w+)"[^<>]*><f[^<>]*>[^<>]*</f><v>0</v>')

# The last row of each merged range, by its first row and then by its column, counted from 0.
Merges = dict[int, dict[int, int]]


def read(source: Source, collector: ImportCollector) -> str:
    """Collect the lessons of a workbook's one sheet of lessons, and return a description of that sheet."""
    with bundles.unzipped(source, MAX_UNPACKED) as archive, source.open() as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # its warnings are about what saving would lose
        if any(part.file_size > MAX_STYLES for part in archive.infolist() if part.filename.endswith("styles.xml")):
            raise TuteeError(f"{source.name} has over {MAX_STYLES // MB} MB of styles: save the sheet as CSV.")
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheet, header = _choose_sheet(cast("list[ReadOnlyWorksheet]", book.worksheets), source)
            _read_sheet(archive, sheet, header, source, collector)
        except (OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError):
            raise TuteeError(f"{source.name} is damaged, or not a workbook: save it again as xlsx or CSV.") from None
    return f'Workbook, sheet "{sheet.title}"'


def _read_sheet(
    archive: ZipFile, sheet: "ReadOnlyWorksheet", header: rows.Header, source: Source, collector: ImportCollector
) -> None:
    """Collect the lessons below a sheet's header, with what only the sheet's XML tells about its cells."""
    path = sheet._worksheet_path  # type: ignore[attr-defined]
    xml = archive.read(path)
    merges, uncalculated = _find_merged_and_uncalculated(archive, xml)
    links = Hyperlinks(archive, path, xml)
    del xml  # it may be large, and is not needed while the rows are read
    text_of = partial(_text, uncalculated, links.labels)

    def link_of(cell: ReadOnlyCell) -> str:
        if links.computed and cell.coordinate in links.computed:
            collector.note_left_out("a link whose address a formula works out", cell.row)
        return links.of(cell)

    if own_workbook.recognises(header) and not own_csv.recognises(header):
        own_workbook.read(_rows(sheet, merges, source, max_columns=None), header, text_of, link_of, collector)
    elif own_csv.recognises(header):  # which a spreadsheet has saved as a workbook
        own_csv.read(_rows(sheet, merges, source, rows.MAX_COLUMNS), header, text_of, collector)
    else:
        rows.read(_rows(sheet, merges, source, rows.MAX_COLUMNS), header, text_of, source, collector, link_of)


def _choose_sheet(sheets: "list[ReadOnlyWorksheet]", source: Source) -> "tuple[ReadOnlyWorksheet, rows.Header]":
    """Return the sheet that was named, or else the only visible one with a header and rows, and its header."""
    name = source.options.sheet.strip().casefold()
    eligible = [
        sheet
        for sheet in sheets
        if (sheet.title.strip().casefold() == name if name else sheet.sheet_state == "visible")
    ]
    if not eligible:
        raise TuteeError(
            f"{source.name} has no such sheet: name one of {join_names(sheet.title for sheet in sheets)} with --sheet."
        )
    heads = {sheet: _first_rows(sheet) for sheet in eligible}
    found = [(sheet, header) for sheet, head in heads.items() if (header := rows.find_header(head, source))]
    if not found:
        raise columns.missing(source.name, next(filter(None, map(rows.likely_header, heads.values())), []))
    found = [(sheet, header) for sheet, header in found if any(map(any, heads[sheet][header.row :]))] or found[:1]
    if len(found) > 1:
        titles = join_names(sheet.title for sheet, _ in found)
        raise TuteeError(f"{source.name} has lessons on several sheets ({titles}): name one with --sheet.")
    return found[0]


def _first_rows(sheet: "ReadOnlyWorksheet") -> list[list[str]]:
    values = sheet.iter_rows(max_row=rows.HEAD, max_col=rows.MAX_COLUMNS, values_only=True)
    head = [["" if value is None else str(value) for value in row] for row in values]
    return head if any(map(any, head)) else []


def _find_merged_and_uncalculated(archive: ZipFile, xml: bytes) -> tuple[Merges, set[str]]:
    """Find a sheet's merged ranges, and the cells whose formula has no result yet.

    The sheet's XML is searched directly, because openpyxl reports neither when it streams a sheet.
    """
    merges: Merges = defaultdict(dict)
    for found in _MERGED.finditer(xml):
        if (column := column_index_from_string(found[1].decode())) <= rows.MAX_COLUMNS:
            merges[int(found[2])][column - 1] = int(found[3])
    # XlsxWriter, which pandas uses, saves 0 for each result and asks Excel to calculate on opening.
    is_stale = "xl/workbook.xml" in archive.namelist() and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    return merges, {cell.decode() for cell in _ZERO_RESULT.findall(xml)} if is_stale else set()


def _rows(
    sheet: "ReadOnlyWorksheet", merges: Merges, source: Source, max_columns: int | None
) -> Iterator[Sequence[ReadOnlyCell]]:
    """Yield the sheet's rows. A cell that is merged downwards appears in each of its rows."""
    declared = sheet.max_row or MAX_ROWS
    sheet.reset_dimensions()  # some writers declare too few rows, and openpyxl would stop there
    spanning: dict[int, tuple[int, ReadOnlyCell]] = {}
    stored = cast("Iterator[Sequence[ReadOnlyCell]]", sheet.iter_rows(max_col=max_columns))
    for number, cells in enumerate(islice(stored, MAX_ROWS), 1):
        if source.progress and not number % 1000:
            source.progress(min(1, number / declared))
        spanning = {column: (end, cell) for column, (end, cell) in spanning.items() if number <= end}
        row = [*cells, *_EMPTY_ROW[len(cells) :]]
        spanning |= {column: (end, row[column]) for column, end in merges.get(number, {}).items()}
        for column, (_, cell) in spanning.items():
            row[column] = cell
        yield row


def _text(uncalculated: set[str], link_labels: dict[str, str], cell: ReadOnlyCell) -> str:
    """Return the text that a cell shows. Raise UnreadableCell if the cell has a formula without a usable result."""
    if link_labels and isinstance(cell, ReadOnlyCell) and cell.coordinate in link_labels:
        return link_labels[cell.coordinate]
    if cell.value is None:
        return ""
    if cell.data_type == "e":
        raise rows.UnreadableCell("a formula's error")
    if uncalculated and cell.coordinate in uncalculated:
        raise rows.UnreadableCell("a formula that was never calculated")
    if isinstance(cell.value, str):
        return unescape(cell.value)
    code, style = cell.number_format or "General", cell.style_array.numFmtId
    if style in BUILTIN_FORMATS or style >= BUILTIN_FORMATS_MAX_SIZE:  # the others are East Asian dates, by number
        with suppress(number_formats.UnknownFormat):
            return number_formats.show(cell.value, code)
    raise TuteeError(
        f"Cell {cell.coordinate} has a number format that tutee cannot show: type it as text, or save the sheet as CSV."
    )
