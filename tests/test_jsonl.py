import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import TuteeError
from core.formats import jsonl
from core.lessons import Lesson, Turn
from core.store import naming

TEXT = st.text(min_size=1).filter(str.strip)
LESSONS = st.builds(
    Lesson,
    TEXT,
    TEXT,
    st.lists(st.builds(Turn, TEXT, TEXT), max_size=2).map(tuple),
    st.lists(TEXT, max_size=2).map(tuple),
    teacher_name=st.text(),
    at=st.floats(0, 4e9),
    number=st.integers(0, 10**6),
)


@given(lessons=st.lists(LESSONS, min_size=1, max_size=3))
def test_what_is_written_is_read_back(tmp_path_factory, lessons):
    path = tmp_path_factory.getbasetemp() / "lessons.jsonl"
    path.write_text("".join(jsonl.line("faq", lesson) for lesson in lessons), encoding="utf-8")
    assert jsonl.read(path) == lessons
    assert len(path.read_text(encoding="utf-8").splitlines()) == len(lessons)


def test_a_file_as_people_save_it_gives_the_same_lessons(tmp_path):
    path = tmp_path / "faq.jsonl"
    path.write_bytes(b'\xef\xbb\xbf\r\n{" Message": "Price?", "REPLY": 1.50, "tags": [], "context": null}\r\n\r\n')
    assert jsonl.read(path) == [Lesson("Price?", "1.50")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no lessons"),
        (b'{"message": "a", "reply": "b"}\n{"message": "a"', "line 2 is not a JSON object"),
        (b'{"message": "a"}', 'line 1: correct "reply"'),
        (b'{"message": "a", "reply": " "}', '"reply" must hold'),
        (b'{"message": "a", "reply": "b", "at": "nan"}', '"at"'),
        (b'{"message": "a", "reply": "\\ud83d"}', "line 1"),
        ('{"message": "é", "reply": "b"}'.encode("cp1252"), "not UTF-8"),
        (b"[" * 100_000, "line 1 is not a JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "faq.jsonl").write_bytes(content)
    with pytest.raises(TuteeError, match=cause):
        jsonl.read(tmp_path / "faq.jsonl")


def imports(store, *pairs):
    lessons = [Lesson(*pair) for pair in pairs]
    return store.transact(lambda transaction: naming.import_lessons(transaction, "faq", lessons))


def test_a_file_that_goes_back_to_an_earlier_reply_has_the_last_word(store):
    assert [imports(store, ("Price?", reply))[1] for reply in ("5", "6", "5", "5")] == [1, 1, 1, 0]


def test_a_large_import_trains_the_voice_on_an_even_sample(store):
    persona, _ = imports(store, *((f"Question {number}", "Answer") for number in range(1000)))
    assert [lesson.number for lesson in store.lessons(persona.id) if lesson.trains] == list(range(1, 1001, 10))
