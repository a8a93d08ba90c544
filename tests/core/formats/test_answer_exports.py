"""Exports of logs in which answers are edited, merged, retired and formatted, and what reading them back gives."""

import csv
import io
import json
import tempfile
from dataclasses import replace
from typing import get_args

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from core.domain.lessons import EXPORT_FORMATS, Lesson, Turn
from core.domain.personas import OWNER, Persona
from core.domain.text.formatting import Span, SpanKind, tidy
from core.domain.text.plain import normalized
from core.errors import TuteeError
from core.formats import dialogue
from core.formats.reading import read_bytes
from core.formats.tables import own_workbook
from core.formats.writing import FORMATS, write
from tests.core.formats.files import lines, pairs

FAQ = Persona("1", OWNER, "faq")
FORM = (Span("link", 4, 8, "https://example.org/form"),)
HISTORY = [
    Lesson("Wifi?", "Old password.", candidates=("Hm.", "Old password."), answer=1),
    Lesson("Guest network?", "Old password.", answer=1),
    Lesson("Fax?", "Upstairs.", candidates=("Hm.",), answer=2),
    Lesson("WLAN?", "Ask IT.", answer=3),
    Lesson("Printer?", "Old password.", answer=1),
    Lesson("Joke?", "One.", answer=4),
    Lesson("Joke?", "Two.", candidates=("One.",), answer=5, replaces=4),
    Lesson("Joke?", "", kind="variant", answer=5),
    Lesson("Printer?", "", kind="detachment", answer=1),
    Lesson("", "Old password.", kind="merge", answer=1, merged=3),
    Lesson("", "See form.", kind="edit", answer=1, formatting=FORM),
    Lesson("", "", kind="retirement", answer=2),
]
LOG = [replace(lesson, number=number, at=number) for number, lesson in enumerate(HISTORY, 1)]
GIVEN = [
    ("Wifi?", "See form."),
    ("Guest network?", "See form."),
    ("WLAN?", "See form."),
    ("Joke?", "One."),
    ("Joke?", "Two."),
]


def written(format, lessons):
    return b"".join(write(format, ((FAQ, lesson) for lesson in lessons)))


def round_trip(format, lessons):
    return read_bytes(f"faq{FORMATS[format].suffix}", written(format, lessons))


def test_every_format_has_a_writer():
    assert tuple(FORMATS) == EXPORT_FORMATS


def test_json_lines_hold_the_whole_history():
    assert round_trip("jsonl", LOG).lessons == LOG


@pytest.mark.parametrize("format", ["openai", "csv", "xlsx"])
def test_other_formats_hold_what_the_bot_gives_now(format):
    assert pairs(round_trip(format, LOG)) == GIVEN


def test_neither_a_variant_nor_an_answers_former_text_is_a_worse_reply():
    (pair,) = map(json.loads, written("dpo", LOG).splitlines())
    assert [pair[side][0]["content"] for side in ("chosen", "rejected")] == ["See form.", "Hm."]


OLD, MADE_UP = Turn("Wifi?", "hunter2"), Turn("Hi", "Generated.")


@pytest.mark.parametrize("format", ["openai", "dpo", "csv", "xlsx"])
@pytest.mark.parametrize(
    "change",
    [
        Lesson("Wifi?", "swordfish", candidates=("hunter2", "Hm."), answer=4, replaces=1, kind="correction"),
        Lesson("Wifi?", "hunter2", kind="rejection", answer=1),
        Lesson("", "swordfish", kind="edit", answer=1),
        Lesson("", "", kind="retirement", answer=1),
    ],
    ids=lambda change: change.kind,
)
def test_a_text_that_is_no_longer_given_is_in_no_candidate_and_no_context(format, change):
    log = [
        Lesson("Wifi?", "hunter2", answer=1),
        Lesson("Printer?", "Upstairs.", (OLD, MADE_UP), ("Hunter2.", "Passed over."), answer=2),
        Lesson("Printer?", "Rejected.", kind="rejection"),
        Lesson("Why?", "It is short.", (OLD,), ("Hm.",), answer=3),
    ]
    assert "hunter2" in repr(round_trip(format, log))
    assert "hunter2" not in repr(round_trip(format, [*log, change])).lower()
    if format == "dpo":
        printer = round_trip(format, [*log, change]).lessons[0]
        assert (printer.context, printer.candidates) == ((MADE_UP,), ("Passed over.", "Rejected."))


def test_a_text_that_another_question_still_gets_is_a_worse_reply():
    log = [Lesson(message, "Upstairs.", answer=1) for message in ("Fax?", "Printer?")]
    log.append(Lesson("Printer?", "Downstairs.", candidates=("Upstairs.",), answer=2, replaces=1))
    assert round_trip("dpo", log).lessons[0].candidates == ("Upstairs.",)


def test_training_takes_what_the_bot_gives_now(tmp_path):
    (tmp_path / "log.jsonl").write_bytes(written("jsonl", LOG))
    assert [(turn.message, turn.reply) for turns in dialogue.read(tmp_path / "log.jsonl") for turn in turns] == GIVEN


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"kind": "edit"}, 'no "answer"'),
        ({"kind": "merge", "answer": 1}, 'no "merged"'),
        ({"kind": "merge", "answer": 1, "merged": 1}, "not another answer"),
        ({"answer": -1}, "not between"),
        ({"source": "web"}, 'correct "source"'),
        ({"formatting": [{"kind": "bold", "start": 0, "end": 9}]}, "does not fit"),
        ({"formatting": [{"kind": "blink", "start": 0, "end": 1}]}, 'correct "formatting"'),
    ],
)
def test_a_damaged_export_is_refused(reads, fields, cause):
    with pytest.raises(TuteeError, match=f"line 1.*{cause}"):
        reads("faq.jsonl", lines({"persona": "faq", "message": "a", "reply": "b"} | fields))


def test_merges_that_go_round_in_a_circle_are_refused():
    merges = [Lesson("", "b", kind="merge", answer=answer, merged=merged) for answer, merged in ((1, 2), (2, 1))]
    with pytest.raises(TuteeError, match="line 3 merges"):
        round_trip("jsonl", [Lesson("a", "b", answer=1), *merges])


LOOKS_LIKE_MORE = ["**a**", "`a`", "<b>a</b>", "<p>a</p>", "[a](https://a.org)", "- a\n- b", "&amp;", "007", "1e5"]
SIGNS = [*"=+-@'\"\\*_;\t\r\n \0\x1f\x85\xa0\uffff", "_x000D_", "#REF!", "word"]
TEXT = st.lists(st.sampled_from(LOOKS_LIKE_MORE + SIGNS) | st.text(max_size=3), max_size=4).map("".join)
TEXT = TEXT.filter(str.strip)


@st.composite
def formatted(draw):
    text, spans = draw(TEXT), []
    for kind in draw(st.lists(st.sampled_from(get_args(SpanKind)), max_size=2)):
        start = draw(st.integers(0, len(text) - 1))
        target = {"link": "https://example.org/a;=b", "channel": "C1"}.get(kind, "")
        spans.append(Span(kind, start, draw(st.integers(start + 1, len(text))), target))
    return text, tidy(spans)


@st.composite
def logs(draw):
    """Draw a log in which each message has one or two of a few answers."""
    answers = draw(st.lists(formatted(), min_size=1, max_size=3))
    log = []
    for message in draw(st.lists(TEXT, min_size=1, max_size=4, unique_by=normalized)):
        numbers = draw(st.lists(st.integers(1, len(answers)), min_size=1, max_size=2, unique=True))
        for at, number in enumerate(sorted(numbers)):
            text, formatting = answers[number - 1]
            log.append(Lesson(message, text, answer=number, formatting=formatting, is_variant=at > 0))
    return log


def by_answer(lessons):
    """Describe the answers without their numbers, which a file does not keep."""
    answers = {}
    for each in lessons:
        answers.setdefault(each.answer, set()).add(
            (each.message, each.context, each.reply, each.formatting, each.is_variant)
        )
    return set(map(frozenset, answers.values()))


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@settings(derandomize=True, max_examples=40, deadline=None)
@given(log=logs())
@example(log=[Lesson(f"={text}", text, answer=number) for number, text in enumerate(LOOKS_LIKE_MORE, 1)])
def test_a_sheet_comes_back_exactly(format, log):
    reading = round_trip(format, log)
    assert (by_answer(reading.lessons), reading.skips()) == (by_answer(log), "")
    assert {lesson.source for lesson in reading.lessons} == {"sheet"}


def test_an_edited_reply_in_a_csv_wins_over_its_markdown():
    reading = read_bytes("faq.csv", written("csv", LOG).replace(b"See form.", b"Call us.", 1))
    first, second, *_ = reading.lessons
    assert (first.reply, first.formatting, second.formatting) == ("Call us.", (), FORM)
    assert first.answer != second.answer and "(row 2)" in reading.skips()


def opened(lessons):
    return openpyxl.load_workbook(io.BytesIO(written("xlsx", lessons)))


def test_a_workbook_has_a_row_for_each_answer_and_no_formula():
    sheet = opened([*LOG, Lesson("=1+1", "=2", answer=6)]).active
    assert [[cell for cell in row if cell] for row in sheet.iter_rows(min_row=2, values_only=True)] == [
        ["1", "See [form](https://example.org/form).", "faq", "Wifi?", "Guest network?", "WLAN?"],
        ["4", "One.", "yes", "faq", "Joke?"],
        ["5", "Two.", "yes", "faq", "Joke?"],
        ["6", "=2", "faq", "=1+1"],
    ]
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}


def test_a_workbook_is_built_without_a_temporary_file(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert pairs(round_trip("xlsx", LOG)) == GIVEN


def test_a_workbook_can_be_edited():
    book = opened(LOG[:2])
    book.active["B2"], book.active["G2"] = "It is **new**.", "Internet?"
    book.active.append([None, 7, None, None, "Floor?"])
    book.active.append([None, "Nobody asks."])
    book.save(saved := io.BytesIO())
    reading = read_bytes("edited.xlsx", saved.getvalue())
    assert pairs(reading) == [*((x, "It is new.") for x in ("Wifi?", "Guest network?", "Internet?")), ("Floor?", "7")]
    assert (reading.lessons[0].formatting, reading.skipped) == ((Span("bold", 6, 9),), {"no message": 1})


def test_a_workbook_holds_any_number_of_wordings(monkeypatch):
    monkeypatch.setattr(own_workbook, "WORDINGS_IN_A_ROW", 300)
    log = [Lesson(f"Wording {number}", "Yes.", answer=1) for number in range(400)]
    assert by_answer(round_trip("xlsx", log).lessons) == by_answer(log)


FOLLOW_UP = Lesson("Why?", "Light.", (Turn("Sky?", "Blue."),), answer=1)


def test_a_follow_up_keeps_its_turn():
    log = [FOLLOW_UP, Lesson("Why?", "Just so.", answer=2)]
    assert by_answer(round_trip("xlsx", log).lessons) == by_answer(log)
    assert by_answer(round_trip("csv", log[::-1]).lessons) == by_answer([FOLLOW_UP])


def test_an_export_that_a_spreadsheet_has_saved_in_the_other_format_comes_back_exactly():
    log = [FOLLOW_UP, Lesson("=1+1", "**2**", answer=2), Lesson("Form?", "See form.", answer=3, formatting=FORM)]
    csv.writer(as_csv := io.StringIO(), delimiter=";").writerows(opened(log).active.values)
    assert by_answer(read_bytes("faq.csv", as_csv.getvalue().encode()).lessons) == by_answer(log)

    book, (header, *rows) = openpyxl.Workbook(), csv.reader(io.StringIO(written("csv", log).decode("utf-8-sig")))
    for row in (list(map(str.upper, header)), *rows):
        book.active.append(row[::-1])
    book.save(as_workbook := io.BytesIO())
    assert by_answer(read_bytes("faq.xlsx", as_workbook.getvalue()).lessons) == by_answer(log)
