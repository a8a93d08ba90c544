import csv
import io
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.domain.lessons import Lesson, Turn
from core.domain.personas import OWNER, Persona
from core.domain.text import normalized
from core.errors import TuteeError
from core.formats.reading import read
from core.formats.text import is_sound
from core.formats.writing import FORMATS, write
from tests.core.formats.files import pairs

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
    **dict.fromkeys(["trains", "failed", "rejected"], st.booleans()),
    at=st.floats(0, 4e9),
    number=st.integers(0, 10**6),
)
SOUND = TEXT.map(lambda text: text.replace("\ufffd", "?")).filter(is_sound)
CONTEXTS = st.lists(st.builds(Turn, SOUND, SOUND), max_size=3).map(tuple)
seeded = settings(derandomize=True, max_examples=60, deadline=None)


def written(format, lessons, persona=FAQ):
    return "".join(write(format, ((persona, lesson) for lesson in lessons)))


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
@given(turns=st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4))
def test_csv_has_no_formula_and_comes_back_exactly(round_trip, turns):
    lessons = [Lesson(*turn) for turn in turns]
    assert pairs(round_trip("csv", lessons)) == turns
    cells = [cell for row in csv.reader(io.StringIO(written("csv", lessons), newline="")) for cell in row]
    assert not [cell for cell in cells if cell.lstrip()[0] in "=+-@＝" or cell[0] in "\t\r"]


@seeded
@given(lessons=st.lists(st.builds(Lesson, SOUND, SOUND, CONTEXTS), min_size=1, max_size=3))
def test_openai_messages_come_back_with_their_context(round_trip, lessons):
    assert round_trip("openai", lessons, replace(FAQ, description="Brief.")).lessons == lessons


@seeded
@given(message=SOUND, context=CONTEXTS, texts=st.lists(SOUND, min_size=2, max_size=4, unique_by=normalized))
def test_the_pairs_of_one_offer_come_back_as_one_lesson(round_trip, message, context, texts):
    lesson = Lesson(message, texts[0], context, tuple(texts))
    assert round_trip("dpo", [lesson]).lessons == [replace(lesson, candidates=tuple(texts[1:]))]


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
        reads("all.csv", "".join(write("csv", log)))
