"""What an import adds to a log, whichever file it came from."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.lessons import Lesson
from core.errors import TuteeError
from core.store import logs, naming
from core.store.store import Store


def imports(store, *pairs):
    lessons = [Lesson(*pair) for pair in pairs]
    return store.transact(lambda transaction: naming.import_lessons(transaction, "faq", lessons))


def test_a_file_that_goes_back_to_an_earlier_reply_has_the_last_word(store):
    assert [imports(store, ("Price?", reply))[1] for reply in ("5", "6", "5", "5")] == [1, 1, 1, 0]


def test_a_large_import_trains_the_voice_on_an_even_sample(store):
    persona, _ = imports(store, *((f"Question {number}", "Answer") for number in range(1000)))
    assert [lesson.number for lesson in store.lessons(persona.id) if lesson.trains] == list(range(1, 1001, 10))


def test_an_export_takes_the_steps_that_it_took_before(store):
    exported = [Lesson(f"Question {number}", "Answer", number=number, trains=number != 7) for number in range(1, 301)]
    persona, _ = store.transact(lambda transaction: naming.import_lessons(transaction, "faq", exported))
    assert [lesson.number for lesson in store.lessons(persona.id) if not lesson.trains] == [7]


files = st.lists(
    st.builds(
        Lesson,
        st.sampled_from(["Hi", "hi!", "Bye"]),
        st.sampled_from("AB"),
        kind=st.sampled_from(["teaching", "rejection"]),
    )
)


@given(files, files.filter(bool))
def test_an_import_adds_nothing_when_repeated_and_leaves_nothing_when_undone(redis_server, earlier, lessons):
    store = Store(redis_server.url)
    store.client.flushall()

    def add(lessons):
        return store.transact(lambda transaction: naming.import_lessons(transaction, "faq", lessons))

    persona, _ = add(earlier)
    before = [(each.number, each.message, each.reply) for each in store.lessons(persona.id)]
    _, added = add(lessons)
    assert add(lessons)[1] == 0
    if added:
        assert store.transact(lambda transaction: naming.undo_import(transaction, "faq")) == added
    assert [(each.number, each.message, each.reply) for each in store.lessons(persona.id)] == before


def test_a_locked_persona_takes_no_import(store):
    persona, _ = imports(store, ("Price?", "5"))
    store.transact(lambda transaction: logs.save_persona(transaction, replace(persona, locked=True)))
    with pytest.raises(TuteeError, match="locked"):
        imports(store, ("Price?", "6"))


@pytest.mark.parametrize(("name", "create", "problem"), [("fqa", False, "one of faq"), ("delete", True, "words of")])
def test_a_name_that_will_not_do(store, name, create, problem):
    imports(store, ("Price?", "5"))
    with pytest.raises(TuteeError, match=problem):
        store.transact(lambda transaction: naming.find(transaction, name, create=create))
