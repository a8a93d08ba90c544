"""Finds the hyperlinks of a sheet's cells, which openpyxl does not report when it streams a sheet."""

import html
import re
from collections import defaultdict
from zipfile import ZipFile

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils.cell import coordinate_to_tuple

_HYPERLINK = re.compile(rb"<(?:\w+:)?hyperlink ([^<>]*)>")
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_FORMULA = re.compile(rb'<c r="(\w+)"[^<>]*>\s*<f[^<>]*>=?HYPERLINK\(([^<>]*)\)</f>', re.IGNORECASE)
_STRING = r'\s*"((?:[^"]|"")*)"\s*'
_ARGUMENTS = re.compile(rf"{_STRING}(?:[,;](?:{_STRING}|(.*)))?", re.DOTALL)


class Hyperlinks:
    """The links of one sheet that lead out of the workbook, whether they are set on a cell or by its formula."""

    def __init__(self, archive: ZipFile, path: str, xml: bytes) -> None:
        self._addresses: dict[tuple[int, int], str] = {}  # by row and column, counted from 1
        self._ranges = defaultdict[int, list[tuple[int, int, str]]](list)  # by column: first row, last row, address
        self.labels: dict[str, str] = {}  # what each formula shows, by its cell's name, if the formula tells
        self.computed: set[str] = set()  # the cells whose formula works out the address
        if b"hyperlink " in xml and get_rels_path(path) in archive.namelist():
            targets = {each.Id: each.Target for each in get_dependents(archive, get_rels_path(path))}
            for found in _HYPERLINK.finditer(xml):
                link = {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(found[1].decode())}
                if target := targets.get(link.get("id")):
                    self._add(link["ref"], f"{target}#{link['location']}" if link.get("location") else target)
        for found in _FORMULA.finditer(xml):
            self._add_formula(found[1].decode(), html.unescape(found[2].decode()))

    def of(self, cell: ReadOnlyCell) -> str:
        """Return the address of a cell that holds a value, or an empty string if the cell has no link."""
        in_ranges = (address for first, last, address in self._ranges.get(cell.column, ()) if first <= cell.row <= last)
        return self._addresses.get((cell.row, cell.column)) or next(in_ranges, "")

    def _add(self, cells: str, address: str) -> None:
        first, _, last = cells.partition(":")
        top, left = coordinate_to_tuple(first)
        if not last:
            self._addresses[top, left] = address
            return
        bottom, right = coordinate_to_tuple(last)
        for column in range(left, right + 1):
            self._ranges[column].append((top, bottom, address))

    def _add_formula(self, cell: str, arguments: str) -> None:
        if not (found := _ARGUMENTS.fullmatch(arguments)):
            self.computed.add(cell)
            return
        address, label, computed_label = ((text or "").replace('""', '"') for text in found.groups())
        if not address.startswith("#"):  # that is a place in the workbook
            self._add(cell, address)
        if not computed_label:
            self.labels[cell] = label or address
