"""CSV and TSV: other people's, QnA Maker's, and tutee's own, in which no cell can run as a formula."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from io import StringIO
from itertools import chain, islice

from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.errors import TuteeError
from core.formats.files.source import Source
from core.formats.harvest import Harvest
from core.formats.tables import columns, rows

DELIMITERS = ",;\t|"
OWN_HEADER = ["tutee_persona", "message", "reply"]  # marks the files whose apostrophes are ours to take off
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+("?)')  # without its last quote, it goes on in the next line
_FORMULA = re.compile(r"'*(?:[\t\r\n]|[\s\0]*[=+\-@＝＋－＠])")  # also one that looks guarded already


def write(lessons: Iterable[tuple[Persona, Lesson]]) -> Iterator[str]:
    yield "\ufeff"  # or Excel takes it for the local code page
    records = ([persona.qualified_name, lesson.message, lesson.reply] for persona, lesson in lessons)
    for row in chain([OWN_HEADER], records):
        csv.writer(line := StringIO(), quoting=csv.QUOTE_ALL).writerow(map(_guard, row))
        yield line.getvalue()


def _guard(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def _unguard(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def read(source: Source, harvest: Harvest) -> str:
    delimiter, header = _layout(source)
    records = _rows(source, delimiter, quoted=delimiter != "\t" or _is_quoted(replace(source, progress=None), header))
    if header.names == OWN_HEADER and header.columns == columns.Columns((1,), 2):
        _read_own(islice(enumerate(records, 1), header.row, None), harvest)
        return "tutee's CSV"
    rows.read(records, header, str, source, harvest)
    if header.is_qna_makers:
        return "QnA Maker TSV"
    return "TSV" if delimiter == "\t" else "CSV"


def _read_own(records: Iterable[tuple[int, list[str]]], harvest: Harvest) -> None:
    harvest.unit = "row"
    for number, row in records:
        if any(row[len(OWN_HEADER) :]):
            harvest.skip(rows.TOO_WIDE, number)
        elif any(row):
            persona, message, reply = map(_unguard, [*row, "", ""][: len(OWN_HEADER)])
            harvest.belongs_to(persona)
            harvest.add(Lesson(message, reply), number, exported=True)


def _layout(source: Source) -> tuple[str, rows.Header]:
    """The delimiter is the one under which the file has a header, and the most rows that fit it."""
    heads = {delimiter: _head(source, delimiter) for delimiter in DELIMITERS}
    found = {delimiter: header for delimiter, head in heads.items() if (header := rows.find_header(head, source))}
    if not found:
        raise columns.missing(source.name, max(map(rows.likely_header, heads.values()), key=len))

    def misfits(delimiter: str) -> int:
        return sum(len(row) != len(found[delimiter].names) for row in heads[delimiter] if row)

    delimiter, *others = sorted(found, key=lambda each: (misfits(each), -found[each].row))
    if others and not found[delimiter].row and misfits(delimiter) == misfits(others[0]):
        raise TuteeError(f"{source.name} could be split at {delimiter!r} or at {others[0]!r}: add a header row.")
    return delimiter, found[delimiter]


def _head(source: Source, delimiter: str) -> list[list[str]]:
    head = []
    with suppress(csv.Error):  # under the wrong delimiter, quotes make no sense
        records = csv.reader(source.lines(), delimiter=delimiter, skipinitialspace=True)
        for row in islice(records, rows.HEAD):
            head.append(row[: rows.MAX_COLUMNS])
    return head


def _is_quoted(source: Source, header: rows.Header) -> bool:
    """Excel quotes cells in TSV as in CSV. For Google Sheets and QnA Maker, a quote is just text."""
    is_bare = is_open = is_ragged = False
    for line in islice(source.lines(), max(header.row - 1, 0), None):
        is_ragged |= "\t" not in line and not line.isspace()
        for cell in line.split("\t") if '"' in line else ():
            quoted = _QUOTED_CELL.fullmatch(cell.strip())
            is_bare |= not quoted and '"' in cell
            is_open |= bool(quoted and not quoted[1])
    if not is_open:
        return not is_bare
    try:
        deque(_rows(source, "\t", quoted=True), maxlen=0)
    except TuteeError:
        return is_ragged  # then its cells do span lines, and it is damaged
    return True


def _rows(source: Source, delimiter: str, *, quoted: bool) -> Iterator[list[str]]:
    records = csv.reader(
        source.lines(), delimiter=delimiter, quotechar='"' if quoted else None, skipinitialspace=True, strict=True
    )
    start = 1
    try:
        for row in records:
            yield row[: rows.MAX_COLUMNS]
            start = records.line_num + 1
    except csv.Error:
        raise TuteeError(
            f"{source.name}, line {start} has a stray quote, or a cell of over {csv.field_size_limit():,} characters: "
            'end each quoted cell with its quote, and double those inside it ("").'
        ) from None
