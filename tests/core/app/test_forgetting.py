"""Erasure."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.chat.events import Said
from core.domain.lessons import Candidate, Turn
from core.domain.places import Moment, Person, Place
from core.store import keys
from core.store.lessons import logs
from tests.support.chats import ChatUser, channel
from tests.support.world import World, everything_in


def test_erasing_a_person_spares_their_colleagues(store):
    ada, bob = ChatUser(store, "ada", channel()), ChatUser(store, "bob", channel())
    ada.teaches("Hello", "quokka in the team")
    bob.teaches("Bye", "See you")
    alone = ChatUser(store, "ada")
    alone.teaches("Hello", "quokka in private")
    alone.says("/erase yes")
    assert b"quokka" not in everything_in(store.client)
    assert [lesson.reply for lesson in bob.lessons] == ["See you"]


def test_erased_text_leaves_the_disk(folder, tiny):
    def on_disk():
        return b"".join(path.read_bytes() for path in (folder / "data").rglob("*") if path.is_file())

    with World(folder, private=True, **tiny) as laptop:
        laptop.run("chat", input="Password?\nquokka\n")
        assert b"quokka" in on_disk()
        laptop.run("chat", input="/erase yes\n")
        assert b"quokka" not in on_disk()
        assert laptop.run("export").stdout == ""


def test_forgetting_a_short_reply_spares_texts_that_hold_it_by_chance(store):
    ada = ChatUser(store)
    ada.teaches("Ready?", "No")
    ada.teaches("Sure?", "Not now")
    ada.teaches("Later?", "1")
    ada.says("/forget 1")
    assert [turn.reply for turn in ada.lessons[-1].context] == ["Not now"]


STEPS = st.lists(
    st.tuples(st.integers(0, 1), st.sampled_from(["teach", "pick", "undo", "forget", "skip"]), st.integers(1, 8)),
    max_size=20,
)


@given(STEPS)
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_the_log_and_its_indexes_follow_any_sequence_of_lessons_and_regrets(store, steps):
    store.client.flushall()
    people = [ChatUser(store, name, channel(), admin=True) for name in ("ada", "bob")]
    people[0].says("/persona")
    expected, gone, last = {}, [], 0
    for step, (who, action, number) in enumerate(steps):
        person = people[who]
        if action in ("teach", "pick", "skip"):
            passed_over = [Candidate(f"I say {reply}") for _, _, reply in expected.values()][:4]
            person.says(f"/ask message-{step}-x", (Candidate(f"reply-{step}-x"), *passed_over))
            person.says({"teach": f"reply-{step}-x", "pick": "1", "skip": "0"}[action])
            if action != "skip":
                last += 1
                expected[last] = (person.person.id, f"message-{step}-x", f"reply-{step}-x")
            continue
        if action == "undo":
            number = max((n for n, lesson in expected.items() if lesson[0] == person.person.id), default=0)
        person.says("/undo" if action == "undo" else f"/forget {number}")
        gone += expected.pop(number, ())[1:]

    persona = people[0].persona
    assert {each.number: (each.teacher, each.message, each.reply) for each in people[0].lessons} == expected
    tallies = logs.tallies(store.client, persona.id)
    assert sorted(t for t, tally in tallies.items() for _ in range(tally.count)) == sorted(
        e[0] for e in expected.values()
    )
    assert store.client.zcard(keys.by_message(persona.id)) == len(expected)
    stored = everything_in(store.client)
    assert not [text for text in gone if text.encode() in stored]


@pytest.mark.parametrize("secret", ["my pin is 99887766", "мой пароль", "🔑🔑"])
def test_a_message_is_forgotten_also_where_it_was_context_before_it_was_taught(store, secret):
    ada = ChatUser(store)
    for line in ("/talk", secret, "/teach", "Thanks", "Any time", secret, "Noted", "/forget 2"):
        ada.says(line)
    assert repr(secret.encode())[2:-1].encode() not in everything_in(store.client)
    assert [lesson.context for lesson in ada.lessons] == [(Turn("", ""),)]


def test_a_copy_in_another_letter_case_is_forgotten_in_any_script(store):
    ada = ChatUser(store)
    ada.teaches("Какой Пароль", "Секретный Пароль Здесь")
    ada.says("/persona slack")
    ada.says("Ещё раз", (Candidate("секретный пароль здесь"), Candidate("Нет")))
    ada.says("2")
    ada.says("/forget 1")
    assert ada.lessons[0].candidates == ("Нет",)


def test_a_drill_never_brings_anothers_private_message(store):
    ada, bob = ChatUser(store, "ada", channel()), ChatUser(store, "bob", channel())
    ada.says("/persona new mascot")
    ada.says("/persona share use")
    outsider = ChatUser(store, "eve")
    outsider.says(re.search(r"/persona join \S+", ada.told[-1].text)[0])
    outsider.says("Asked by a user in private")
    bob.says("Asked in the channel")
    alone = {each: each.at(Place("slack", each.person.name, team="slack:T1")) for each in (ada, bob)}
    for each in alone.values():
        each.says("/persona team/mascot")
    alone[bob].says("Asked by Bob in private")

    def drilled(user):
        return {text for text in user.does(Said("/drill", Moment(1))).chat.state.request.choices if "Asked" in text}

    elsewhere = ada.at(channel("C2"))
    elsewhere.says("/persona mascot")
    assert drilled(ada) == drilled(bob) == {"Asked in the channel"}
    assert drilled(alone[ada]) == drilled(elsewhere) == set()
    assert drilled(alone[bob]) == {"Asked in the channel", "Asked by Bob in private"}
    assert "Only the teachers" in outsider.says("/drill").refusal
    assert b"Asked by a user" not in store.client.get(keys.doubts(ada.persona.id))
    alone[bob].says("/erase yes")
    assert not store.client.exists(keys.doubts(ada.persona.id))


def test_erase_takes_a_person_off_the_lists_of_teachers(store):
    ada = ChatUser(store, "ada", channel(), admin=True)
    ada.says("/persona teachers @quokka", mentioned=(Person("slack:quokka", "quokka"),))
    assert ada.persona.teachers
    ChatUser(store, "quokka").says("/erase yes")
    assert not ada.persona.teachers


def test_an_undone_edit_leaves_no_copy_in_a_wording_that_was_added_after_it(store):
    ada = ChatUser(store)
    ada.teaches("Wifi?", "On the fridge")
    ada.says("/edit 1 It is quokka77")
    ada.says("/answer 1 add Network?")
    ada.says("/forget 2")
    assert [lesson.reply for lesson in ada.lessons] == ["On the fridge"] * 2
    assert b"quokka" not in everything_in(store.client)


def test_the_changes_to_an_answer_go_with_its_last_wording(store):
    ada = ChatUser(store)
    ada.teaches("Wombat door code?", "1111")
    ada.says("/edit 1 It is quokka77")
    ada.says("/answer 1 detach 1")
    ada.says("/forget 1")
    assert not ada.lessons and not re.search(b"quokka|Wombat", everything_in(store.client))


def test_erasing_a_teacher_does_not_bring_back_what_they_retired(store):
    ada, bob = ChatUser(store, "ada", channel()), ChatUser(store, "quokka", channel())
    ada.teaches("Wifi?", "On the fridge")
    bob.says("/retire 1")
    ChatUser(store, "quokka").says("/erase yes")
    assert "no answers" in ada.says("/answers").refusal and [lesson.teacher for lesson in ada.lessons][1:] == [""]
