"""Writes and reads tutee's own workbook, which has a row for each answer and a cell for each of its wordings."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from core.domain.answers import required_turn
from core.domain.lessons import Lesson, Turn
from core.domain.personas import Persona
from core.domain.text.formatting import Formatting
from core.domain.text.plain import normalized
from core.errors import TuteeError
from core.formats.collector import ImportCollector
from core.formats.markup import detection, from_markdown
from core.formats.markup.to_markdown import to_markdown
from core.formats.tables import columns, follow_ups, rows

NUMBER, ANSWER, TAKES_TURNS, PERSONA = "number", "answer", "takes turns", "tutee persona"
WIDTHS = {NUMBER: 9, ANSWER: 70, TAKES_TURNS: 12, PERSONA: 16}  # the columns before the wordings
WORDING_WIDTH = 36
MAX_CELL = 32_767  # characters, as in Excel
WORDINGS_IN_A_ROW = 16_000  # Excel has 16,384 columns, so any more go on in a row with the same number and text
# XML cannot hold these characters, so a workbook writes each as _xHHHH_. Text of that form is escaped in turn.
_NEEDS_ESCAPE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_AFTER = "\n\nafter: "  # parts a follow-up, such as "why?", from the turn that it holds after


def write(lessons: Iterable[tuple[Persona, Lesson]]) -> bytes:
    """Return a workbook of the answers that these wordings have. Every cell is text, so none can run as a formula."""
    from core.formats.tables import text_workbook  # openpyxl brings numpy, which no bot needs otherwise

    table = list(_rows(list(lessons)))
    count = max((len(row) - len(WIDTHS) for row in table), default=1)
    widths = WIDTHS | {f"question {number}": WORDING_WIDTH for number in range(1, count + 1)}
    is_one_persona = len({row[list(WIDTHS).index(PERSONA)] for row in table}) < 2
    return text_workbook.write("Answers", widths, table, hidden=[PERSONA] if is_one_persona else [])


def _rows(entries: Sequence[tuple[Persona, Lesson]]) -> Iterator[list[str]]:
    """Yield the escaped cells of each answer's row, in the order of the answers' numbers."""
    answers = defaultdict[tuple[str, int, str, Formatting], list[Lesson]](list)
    for persona, lesson in entries:
        answers[persona.qualified_name, lesson.answer, lesson.reply, lesson.formatting].append(lesson)
    replies = Counter((persona.qualified_name, _case(lesson)) for persona, lesson in entries)
    for (name, number, text, formatting), lessons in sorted(answers.items(), key=lambda item: item[0][:2]):
        takes_turns = any(replies[name, _case(lesson)] > 1 for lesson in lessons)
        start = [str(number or ""), to_markdown(text, formatting), "yes" if takes_turns else "", name]
        for at in range(0, len(lessons), WORDINGS_IN_A_ROW):
            cells = [*start, *map(_write_wording, lessons[at : at + WORDINGS_IN_A_ROW])]
            row = [_NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", cell) for cell in cells]
            if max(map(len, row)) > MAX_CELL:
                raise TuteeError(f"Answer {number} is too long for a workbook's cell: shorten it, or export as jsonl.")
            yield row


def _case(lesson: Lesson) -> tuple[str, str]:
    return normalized(lesson.message), required_turn(lesson)


def _write_wording(lesson: Lesson) -> str:
    """Return a wording's cell, in which a follow-up also names its turn."""
    return lesson.message + _AFTER + turn if (turn := follow_ups.write_turn(lesson)) else lesson.message


def _read_wording(cell: str) -> tuple[str, tuple[Turn, ...]]:
    """Return the message in a wording's cell, and its context."""
    message, _, turn = cell.rpartition(_AFTER)
    return (message, context) if (context := follow_ups.read_context(message, turn)) else (cell, ())


def recognises(header: rows.Header) -> bool:
    """Say whether a header is that of an export."""
    return bool(header.row) and columns.key(PERSONA) in map(columns.key, header.names)


def read(
    records: Iterable[Sequence[rows.Cell]],
    header: rows.Header,
    text_of: Callable[[rows.Cell], str],
    link_of: Callable[[rows.Cell], str],
    collector: ImportCollector,
) -> None:
    """Collect the wordings of each row below an export's header. Each cell under a question or no name is one."""
    collector.unit = "row"
    answers = defaultdict[tuple[str, str, Formatting], int](collector.new_answer)
    taking_turns: set[tuple[str, str]] = set()  # the wordings of the earlier rows that take turns
    keys = [columns.key(name) for name in header.names]
    questions = {*header.columns.message, *header.columns.wordings}
    others = {at for at, key in enumerate(keys) if key and at not in questions}
    for place, row, cells in rows.texts_below(header, records, text_of, collector):
        named = dict(zip(keys, cells, strict=False))
        number, takes_turns, persona = (named.get(columns.key(name), "") for name in (NUMBER, TAKES_TURNS, PERSONA))
        wordings = [cell for at, cell in enumerate(cells) if at not in others and cell.strip()]
        text = ""
        formatting: Formatting = ()
        if markdown := named.get(keys[header.columns.reply], ""):
            text, formatting = from_markdown.parse(markdown)
            text, formatting = detection.with_link(text, formatting, link_of(row[header.columns.reply]))
        elif not wordings:
            continue
        collector.set_persona(persona)
        answer = answers[number, text, formatting] if number else collector.new_answer()
        for message, context in map(_read_wording, wordings or [""]):
            lesson = Lesson(message, text, context, answer=answer, formatting=formatting, source="sheet")
            if rows.is_yes(takes_turns):
                lesson = replace(lesson, is_variant=_case(lesson) in taking_turns)
                taking_turns.add(_case(lesson))
            collector.add(lesson, place, exported=True)
