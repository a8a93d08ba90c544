"""What an import adds to a log, whichever file it came from."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.lessons import Lesson
from core.store import personas
from tests.support.chats import refused
from tests.support.stores import InspectedStore


def imports(store, *pairs):
    lessons = [Lesson(*pair) for pair in pairs]
    return store.app.operator.import_lessons("faq", lessons)


def test_a_file_that_goes_back_to_an_earlier_reply_has_the_last_word(store):
    assert [imports(store, ("Price?", reply)).added for reply in ("5", "6", "5", "5")] == [1, 1, 1, 0]


def test_a_large_import_trains_the_voice_on_an_even_sample(store):
    persona = imports(store, *((f"Question {number}", "Answer") for number in range(1000))).persona
    assert [lesson.number for lesson in store.lessons(persona.id) if lesson.trains] == list(range(1, 1001, 10))


def test_an_export_takes_the_steps_that_it_took_before(store):
    exported = [Lesson(f"Question {number}", "Answer", number=number, trains=number != 7) for number in range(1, 301)]
    persona = store.app.operator.import_lessons("faq", exported).persona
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
    store = InspectedStore(redis_server.url)
    store.client.flushall()

    def add(lessons):
        return store.app.operator.import_lessons("faq", lessons)

    persona = add(earlier).persona
    before = [(each.number, each.message, each.reply) for each in store.lessons(persona.id)]
    added = add(lessons).added
    assert add(lessons).added == 0
    if added:
        assert store.app.operator.undo_import("faq") == added
    assert [(each.number, each.message, each.reply) for each in store.lessons(persona.id)] == before


def test_a_locked_persona_takes_no_import(store):
    persona = imports(store, ("Price?", "5")).persona
    store.transact(lambda transaction: personas.save(transaction, replace(persona, locked=True)))
    with refused("locked"):
        imports(store, ("Price?", "6"))


@pytest.mark.parametrize(("name", "create", "problem"), [("fqa", False, "one of faq"), ("delete", True, "words of")])
def test_a_name_that_will_not_do(store, name, create, problem):
    imports(store, ("Price?", "5"))
    with refused(problem):
        store.app.operator.find(name, create=create)
