import csv
import io
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.domain.lessons import Lesson, Source, Turn
from core.domain.personas import OWNER, Persona
from core.domain.text.plain import normalized
from core.errors import TuteeError
from core.formats import dialogue
from core.formats.reading import read
from core.formats.text import is_usable
from core.formats.writing import FORMATS, write
from tests.core.formats.files import from_file, pairs

FAQ = Persona("1", OWNER, "faq")
AWKWARD = st.sampled_from([*"'=+-@＝\"\\,;\t\r\n \0\x85\u2028\ufeff\ufffd", "\\ud83d", "message", "reply", "007"])
ANY = st.lists(AWKWARD | st.text(max_size=5), max_size=5).map("".join)
TEXT = ANY.filter(str.strip)
LESSONS = st.builds(
    Lesson,
    TEXT,
    TEXT,
    st.lists(st.builds(Turn, ANY, ANY), max_size=4).map(tuple),
    st.lists(ANY, max_size=2).map(tuple),
    **dict.fromkeys(["model", "teacher", "teacher_name", "feedback", "hint"], ANY),
    trains=st.booleans(),
    kind=st.sampled_from(["teaching", "praise", "correction", "rejection"]),
    source=st.sampled_from(get_args(Source)),
    at=st.floats(0, 4e9),
    number=st.integers(0, 10**6),
)
SOUND = TEXT.map(lambda text: text.replace("\ufffd", "?")).filter(is_usable)
CONTEXTS = st.lists(st.builds(Turn, SOUND, SOUND), max_size=3).map(tuple)
seeded = settings(derandomize=True, max_examples=60, deadline=None)


def message_of(lesson):
    return normalized(lesson.message)


def written(format, lessons, persona=FAQ):
    return b"".join(write(format, ((persona, lesson) for lesson in lessons))).decode()


def records(format, lessons, persona=FAQ):
    return [json.loads(line) for line in written(format, lessons, persona).splitlines()]


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory):
    def round_trip(format, lessons, persona=FAQ):
        path = tmp_path_factory.getbasetemp() / f"lessons{FORMATS[format].suffix}"
        path.write_bytes(written(format, lessons, persona).encode())
        return read(path)

    return round_trip


@seeded
@given(lessons=st.lists(LESSONS, min_size=1, max_size=3), description=ANY)
def test_json_lines_lose_nothing(round_trip, lessons, description):
    persona = replace(FAQ, description=description)
    reading = round_trip("jsonl", lessons, persona)
    assert (reading.lessons, reading.description) == (lessons, description)
    described = ["description" in record for record in records("jsonl", lessons, persona)]
    assert described == [bool(description)] + [False] * (len(lessons) - 1)


@seeded
@given(turns=st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4, unique_by=lambda turn: normalized(turn[0])))
def test_csv_has_no_formula_and_comes_back_exactly(round_trip, turns):
    lessons = [Lesson(*turn) for turn in turns]
    assert pairs(round_trip("csv", lessons)) == turns
    cells = [cell for row in csv.reader(io.StringIO(written("csv", lessons), newline="")) for cell in row]
    assert not [cell for cell in cells if cell and (cell.lstrip()[0] in "=+-@＝" or cell[0] in "\t\r")]


@seeded
@given(lessons=st.lists(st.builds(from_file, SOUND, SOUND, CONTEXTS), min_size=1, max_size=3, unique_by=message_of))
def test_openai_messages_come_back_with_their_context(round_trip, lessons):
    assert round_trip("openai", lessons, replace(FAQ, description="Brief.")).lessons == lessons


@seeded
@given(message=SOUND, context=CONTEXTS, texts=st.lists(SOUND, min_size=2, max_size=4, unique_by=normalized))
def test_the_pairs_of_one_offer_come_back_as_one_lesson(round_trip, message, context, texts):
    lesson = from_file(message, texts[0], context, tuple(texts))
    assert round_trip("dpo", [lesson]).lessons == [replace(lesson, candidates=tuple(texts[1:]))]


FORMULAS = st.lists(st.sampled_from([*"'=+-@\";,\t\r\n a"]), min_size=1, max_size=8).map("".join).filter(str.strip)


@settings(seeded, max_examples=200)
@given(message=FORMULAS, reply=FORMULAS)
def test_csv_has_no_formula_wherever_a_spreadsheet_splits_it(round_trip, message, reply):
    text = written("csv", [Lesson(message, reply)])
    cells = [cell.lstrip('" ') for cell in re.split(r"[;\t\r\n]", text)]
    for delimiter in ",;\t":
        cells += [cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert pairs(round_trip("csv", [Lesson(message, reply)])) == [(message, reply)]


RELEASED = Path(__file__).parent / "released"  # exports that version 0.1.0 wrote


def test_a_released_export_is_imported_whole():
    reading = read(RELEASED / "lessons.jsonl")
    assert [lesson.kind for lesson in reading.lessons] == ["teaching", "praise", "correction", "rejection", "teaching"]
    assert (reading.description, reading.skips()) == ("Brief.", "")
    before = [json.loads(line) for line in (RELEASED / "lessons.jsonl").read_text(encoding="utf-8").splitlines()]
    after = records("jsonl", reading.lessons, replace(FAQ, description=reading.description))
    assert [record.pop("failed") for record in before] == [False, False, False, False, True]
    assert [record.pop("kind") for record in after] == [lesson.kind for lesson in reading.lessons]
    assert [{name: new[name] for name in old} for old, new in zip(before, after, strict=True)] == before


def test_a_released_csv_keeps_the_apostrophes_that_were_typed():
    assert pairs(read(RELEASED / "lessons.csv")) == [("=1+1", "Signs:\n'-' and;'+'"), ("'@ada", "\n-1")]


LOG = [
    Lesson("Sky?", "Green."),
    Lesson("Grass?", "Green."),
    Lesson("sky", "Green.", kind="rejection"),
    Lesson("Sky?", "Blue.", kind="rejection"),
    Lesson("Sky?", "Blue.", candidates=("Red.", "Blue.", "blue", "Green.")),
    Lesson("Sky?", "Pink.", kind="rejection"),
]


@pytest.mark.parametrize("format", ["openai", "csv"])
def test_a_rejected_reply_is_never_an_example(round_trip, format):
    assert pairs(round_trip(format, LOG)) == [("Grass?", "Green."), ("Sky?", "Blue.")]


def test_a_reply_is_paired_with_what_it_beat_and_never_with_itself():
    assert records("dpo", LOG) == [
        {
            "prompt": [{"role": "user", "content": "Sky?"}],
            "chosen": [{"role": "assistant", "content": "Blue."}],
            "rejected": [{"role": "assistant", "content": worse}],
        }
        for worse in ("Red.", "Green.", "Pink.")
    ]


SKY, SEA = (Turn("Sky?", "Blue."),), (Turn("Sea?", "Salty."),)


def taught(reply, teacher="ada", context=(), passed_over=("Hm.",), message="Warum?", **more):
    """Make a lesson for a follow-up that is not known by its words."""
    return Lesson(message, reply, context, passed_over, teacher=teacher, **more)


def replies(round_trip, format, log):
    """Export lessons that were taught one after another, and list the replies that an import of the file finds."""
    timed = [replace(lesson, at=at) for at, lesson in enumerate(log)]
    return [lesson.reply for lesson in round_trip(format, timed).lessons]


@pytest.mark.parametrize("format", ["openai", "dpo", "csv"])
@pytest.mark.parametrize(
    ("log", "kept"),
    [
        ([taught("Old."), taught("New.")], ["New."]),
        ([taught("A."), taught("B.", "bob"), taught("C.")], ["C."]),
        ([taught("Old.", context=SKY), taught("New.", context=SEA, passed_over=("old", "Hm."))], ["New."]),
        ([taught("Old."), taught("New.", context=SEA, passed_over=("Old.", "Hm."), kind="correction")], ["New."]),
        ([taught("A."), taught("B.", "bob", SKY, ("A.",)), taught("C.", "ada", SEA, ("B.", "Hm."))], ["C."]),
        ([taught("Old.", context=SKY, answer=1), taught("New.", context=SEA, answer=2, replaces=1)], ["New."]),
        ([taught("A.", answer=1), taught("B.", context=SKY, passed_over=("A.", "Hm."), is_variant=True)], ["A.", "B."]),
    ],
)
def test_an_export_holds_only_what_the_bot_gives(round_trip, format, log, kept):
    assert replies(round_trip, format, log) == kept


@pytest.mark.parametrize("format", ["openai", "dpo", "csv"])
@pytest.mark.parametrize("context", [(), SEA])
def test_a_rejection_does_not_bring_back_the_reply_before(format, context):
    log = [taught("A."), taught("B.", "bob"), taught("B.", "eve", context, kind="rejection")]
    assert written(format, log) == written(format, [])


@pytest.mark.parametrize("format", ["openai", "dpo"])
@pytest.mark.parametrize("second", ["Salt.", "Light."])
@pytest.mark.parametrize("message", ["Why?", "Warum?"])
def test_a_follow_up_keeps_its_reply_after_each_turn(round_trip, format, second, message):
    log = [
        taught(*each, message=message) for each in (("Old.", "ada", SKY), ("Light.", "ada", SKY), (second, "ada", SEA))
    ]
    assert replies(round_trip, format, log) == ["Light.", second]


def test_a_row_of_a_sheet_replaces_replies_in_any_context_but_those_of_its_own_import(round_trip):
    log = [taught("Light.", context=SKY, passed_over=()), taught("Just so.", passed_over=())]
    assert replies(round_trip, "openai", log) == ["Just so."]
    assert len(records("openai", log)) == 2


def test_another_teachers_pair_does_not_outlive_a_winning_reply_that_has_none():
    assert records("dpo", [taught("A."), taught("B.", "bob", passed_over=())]) == []


@pytest.mark.parametrize(("teacher", "kept"), [("", ["Old.", "New."]), ("ada", ["New."])])
def test_training_leaves_out_what_a_teacher_replaced_but_keeps_a_corpus_whole(tmp_path, teacher, kept):
    log = [Lesson("Hi", "Yo"), *(taught(reply, teacher) for reply in ("Bad.", "Old.", "New."))]
    log.append(taught("Bad.", teacher, kind="rejection"))
    (tmp_path / "log.jsonl").write_text(written("jsonl", log))
    assert [turn.reply for turns in dialogue.read(tmp_path / "log.jsonl") for turn in turns] == ["Yo", *kept]


def test_an_example_has_the_description_and_the_whole_turns_before_it():
    lesson = Lesson("Why?", "Light.", (Turn("Hi", "Yo"), Turn("", "Erased."), Turn("Sky?", "Blue.")))
    assert records("openai", [lesson], replace(FAQ, description="Brief."))[0]["messages"] == [
        {"role": "system", "content": "Brief."},
        {"role": "user", "content": "Sky?"},
        {"role": "assistant", "content": "Blue.", "weight": 0},
        {"role": "user", "content": "Why?"},
        {"role": "assistant", "content": "Light."},
    ]


def test_personas_stay_apart(reads):
    log = [
        (FAQ, Lesson("a", "b")),
        *((Persona("2", OWNER, "cat"), Lesson("a", "b", kind=kind)) for kind in ("rejection", "teaching")),
    ]
    assert len(list(write("openai", log))) == 2 and not list(write("dpo", log))
    with pytest.raises(TuteeError, match=r"several personas \(faq, cat\)"):
        reads("all.csv", b"".join(write("csv", log)))
