"""Writes and reads tutee's own CSV, which has a row for each wording, and in which no cell can run as a formula."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain

from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.domain.text.formatting import Formatting
from core.formats.collector import ImportCollector
from core.formats.markup import detection, from_markdown
from core.formats.markup.to_markdown import to_markdown
from core.formats.tables import follow_ups, rows

# The first name marks a file as tutee's own. Version 0.1.0 wrote only the first three columns.
HEADER = ["tutee_persona", "message", "reply", "answer_number", "is_variant", "markdown", "after"]

_SIGN = r"[=+\-@＝＋－＠]"
# The places that get an apostrophe. A spreadsheet that splits at semicolons or tabs ignores our quotes, so it can start
# a cell after any of those or a line break. A place that has apostrophes gets one more, so that import can remove one.
_FORMULA_START = rf"""(?:^|(?<=[;\t\r\n]))(?='*(?:[^\S\t\r\n]|[\0"])*{_SIGN})|^(?='*[\t\r\n])"""
_NEEDS_APOSTROPHE = re.compile(_FORMULA_START)
_ADDED_APOSTROPHES = re.compile(rf"(?:{_FORMULA_START})'")
_ADDED_BY_0_1_0 = re.compile(rf"^'(?='*(?:[\t\r\n]|[\s\0]*{_SIGN}))")  # which guarded only the start of a cell


def write(lessons: Iterable[tuple[Persona, Lesson]]) -> Iterator[str]:
    """Yield the lines of a CSV export, with an apostrophe wherever a spreadsheet could see a formula start."""
    yield "\ufeff"  # without a byte-order mark, Excel reads the file in the local code page
    for row in chain([HEADER], (_row(persona, lesson) for persona, lesson in lessons)):
        csv.writer(line := StringIO(), quoting=csv.QUOTE_ALL).writerow(_NEEDS_APOSTROPHE.sub("'", x) for x in row)
        yield line.getvalue()


def _row(persona: Persona, lesson: Lesson) -> list[str]:
    markdown = to_markdown(lesson.reply, lesson.formatting) if lesson.formatting else ""
    is_variant = "yes" if lesson.is_variant else ""
    number, after = str(lesson.answer or ""), follow_ups.write_turn(lesson)
    return [persona.qualified_name, lesson.message, lesson.reply, number, is_variant, markdown, after]


def recognises(header: rows.Header) -> bool:
    """Say whether a header is that of an export, with no other columns chosen for the message and the reply."""
    names = [name.strip().lower() for name in header.names]
    if not header.row or HEADER[0] not in names:
        return False
    return [names[at] for at in (*header.columns.message, header.columns.reply)] == HEADER[1:3]


def read(
    records: Iterable[Sequence[rows.Cell]],
    header: rows.Header,
    text_of: Callable[[rows.Cell], str],
    collector: ImportCollector,
) -> None:
    """Collect the rows below an export's header, without the apostrophes that `write` added."""
    collector.unit = "row"
    names = [name.strip().lower() for name in header.names]
    added = _ADDED_BY_0_1_0 if set(names).isdisjoint(HEADER[3:]) else _ADDED_APOSTROPHES
    # A row whose reply was edited is no longer the same answer as the other rows with its number.
    answers = defaultdict[tuple[str, str, Formatting], int](collector.new_answer)
    for place, _, row in rows.texts_below(header, records, text_of, collector):
        if any(row[len(names) :]):
            collector.skip(rows.TOO_WIDE, place)
        elif any(row):
            cells = {name: added.sub("", cell) for name, cell in zip(names, row, strict=False)}
            message, reply, number, is_variant, markdown, after = (cells.get(name, "") for name in HEADER[1:])
            text, formatting = from_markdown.parse(markdown[: detection.MAX_MARKUP])
            if markdown and text != reply:
                formatting = ()
                collector.note_left_out('a "markdown" that differs from the "reply"', place)
            collector.set_persona(cells.get(HEADER[0], ""))
            lesson = Lesson(
                message,
                reply,
                follow_ups.read_context(message, after),
                answer=answers[number, reply, formatting] if number else 0,
                formatting=formatting,
                is_variant=rows.is_yes(is_variant),
                source="sheet",
            )
            collector.add(lesson, place, exported=True)
