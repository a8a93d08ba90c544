"""Builds a workbook with one sheet of text. It is built in memory, so that a kill leaves none of the text on disk."""

from collections.abc import Container, Iterable, Mapping, Sequence
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter


def write(title: str, widths: Mapping[str, int], rows: Iterable[Sequence[str]], hidden: Container[str]) -> bytes:
    """Return a workbook with these rows under a header. `widths` has each column's name and width."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "C2"
    for index, (name, width) in enumerate(widths.items(), 1):
        column = sheet.column_dimensions[get_column_letter(index)]
        column.width, column.hidden = width, name in hidden
        column.number_format = "@"  # so that "007" typed in a new row stays text
        column.alignment = Alignment(wrap_text=True, vertical="top")

    def cell(text: str) -> Cell:
        made = Cell(sheet, 1, 1, text or None, column._style)  # copying a style is far quicker than setting its parts
        made.data_type = "s"
        return made

    sheet._writer = WorksheetWriter(sheet, BytesIO())  # left to itself, openpyxl writes to a temporary file
    sheet._writer.write_top()
    header = list(map(cell, widths))
    for each in header:
        each.font = Font(bold=True)
    sheet.append(header)
    for row in rows:
        sheet.append(list(map(cell, row)))
    _WriterFromMemory(book, ZipFile(saved := BytesIO(), "w", ZIP_DEFLATED)).save()
    return saved.getvalue()


class _WriterFromMemory(ExcelWriter):
    """Packs a workbook whose sheet was written to memory, where openpyxl's own writer expects a temporary file."""

    _archive: ZipFile

    def write_worksheet(self, ws: Any) -> None:
        ws.close()
        self._archive.writestr(ws.path[1:], ws._writer.read())
        self.manifest.append(ws)
