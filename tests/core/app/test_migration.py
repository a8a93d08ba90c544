"""A store and a backup that the release with format 1 wrote open whole. The fixture's README says what they hold."""

import json
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from core.chat.events import Proposed, Said
from core.domain import FORMAT_VERSION, actions
from core.domain.outgoing import OutboxEntry
from core.domain.places import Moment, Place
from core.errors import TuteeError
from core.messages.catalogue import render
from core.store import keys, transaction
from core.store.codec import decode
from core.store.queues import roster
from tests.support.chats import CANDIDATES, ChatUser, Told

FIXTURE = Path(__file__).parents[2] / "fixtures/format-1-store"
SCREENS = json.loads((FIXTURE / "screens.json").read_text(encoding="utf-8"))
GROUP = Place("telegram", "-5", team="telegram:-5", shared=True, gated=True)


def records(name):
    return [json.loads(line) for line in (FIXTURE / name).read_text(encoding="utf-8").splitlines()]


def load(store):
    pipeline = store.client.pipeline().flushall()
    for command in records("redis.jsonl"):
        pipeline.execute_command(*command)
    pipeline.execute()


@pytest.fixture(autouse=True)
def on_the_same_day(monkeypatch):
    """Histories and some buttons expire, so the clock is held at the time when the fixture was written."""
    monkeypatch.setattr(transaction.Transaction, "now", SCREENS["time"])


@pytest.fixture
def migrated(store):
    load(store)
    store.app.migrate()
    return store


@pytest.fixture(params=["store", "backup"])
def opened(request, store):
    if request.param == "store":
        return request.getfixturevalue("migrated")
    store.app.migrate()
    store.app.backups.restore(FIXTURE / "backup.tutee")
    return store


def person(store, account):
    return ChatUser(store, account, Place("telegram", account), allowed=False)


def unsent(store):
    """Return the texts and buttons in every outbox, in the form that `SCREENS` has."""

    def shown(data):
        told = Told(decode(OutboxEntry, data).message)
        return {"text": told.text, "buttons": {render(x.label): actions.to_text(x.action) for x in told.buttons}}

    rooms = {room: store.client.lrange(keys.outbox(*room.split("|")), 0, -1) for room in SCREENS["unsent"]}
    return {room: list(map(shown, entries)) for room, entries in rooms.items()}


def old_button(room, words, label):
    return [each for each in SCREENS["unsent"][room] if words in each["text"]][-1]["buttons"][label]


def run_old_tasks(store):
    """Run the tasks that the old outboxes held, and return the files that were sent."""
    uploads = []
    transfer = SimpleNamespace(
        download=lambda file: {"file-1": b"Q,X,A\nGym?,x,In the cellar\n"}[file.handle],
        upload=lambda caption, name, data: uploads.append((caption.person.id, name, data)),
    )
    store.run_tasks("telegram", transfer)
    return uploads


def assert_has_every_lesson(store):
    lessons = {(p.qualified_name, each.number): each for p in store.personas() for each in store.lessons(p.id)}
    for old in records("export.jsonl"):
        lesson = lessons.pop((old["persona"], old["number"]))
        same = ("message", "reply", "model", "teacher", "teacher_name", "at", "trains", "rejected", "feedback", "hint")
        assert {name: getattr(lesson, name) for name in same} == {name: old[name] for name in same}
        assert list(lesson.candidates) == old["candidates"]
        assert [{"message": turn.message, "reply": turn.reply} for turn in lesson.context] == old["context"]
    assert not lessons


def test_every_lesson_is_there_with_its_kind(opened):
    assert_has_every_lesson(opened)
    ada = person(opened, "1")
    assert (ada.persona.name, ada.persona.description) == ("faq", "The office's helper")
    assert [each.kind for each in ada.lessons] == [*["teaching"] * 4, "praise", "correction", "rejection"]
    assert int(opened.client.get(keys.FORMAT)) == FORMAT_VERSION


def test_a_failed_lesson_is_learned_again(migrated):
    load(migrated)
    migrated.client.delete(keys.PENDING)
    migrated.app.migrate()
    persona = person(migrated, "1").persona
    assert migrated.work.is_learning(persona.id)
    assert b"failed" not in b"".join(migrated.client.zrange(keys.log(persona.id), 0, -1))


def test_members_groups_and_codes_hold(opened):
    run_old_tasks(opened)
    ada, bob, newcomer = person(opened, "1"), person(opened, "2"), ChatUser(opened, "9", Place("telegram", "9"))
    assert "2: Bob" in ada.says("/invite list").told[-1].text
    assert "-5: a group" in ada.says("/groups").told[-1].text
    assert "On Tuesday" in bob.at(GROUP).says("/lessons").told[-1].text
    assert "On the fridge" in bob.says("/lessons").told[-1].text
    assert '"faq"' in newcomer.says(f"/persona join {SCREENS['unused_code']}").told[-1].text
    assert "Only the teachers" in newcomer.says("/lessons").refusal
    assert "do not know who enabled them" in ada.says("/invite remove 2").told[-1].text


def test_old_lessons_are_found_by_their_message_and_by_their_teacher(opened):
    bob = person(opened, "2")
    bob.says("/teach")
    assert "Ada taught another reply to this (lesson 1)" in bob.teaches("wifi", "In the hall").told[-1].text
    bob.says("/erase yes")
    opened.run_tasks("slack")
    assert not opened.app.personas.counts([opened.app.operator.find("telegram:-5/team")])[0]


def test_an_invitation_still_lets_someone_in(migrated):
    newcomer = person(migrated, "9")
    newcomer.says(f"/start {SCREENS['invitation']}")
    assert not newcomer.says("Hello").refusal


def test_unsent_messages_read_as_they_would_have(migrated):
    expected = deepcopy(SCREENS["unsent"])
    expected["slack|C1"][2]["text"] = "(answered)"  # an answered offer no longer repeats the reply
    assert unsent(migrated) == expected


def test_the_file_to_fetch_is_imported_and_the_export_is_sent(migrated):
    ((to, name, data),) = run_old_tasks(migrated)
    assert [(each.message, each.reply) for each in person(migrated, "3").lessons] == [("Gym?", "In the cellar")]
    assert (to, name) == ("telegram:1", "faq.csv") and b"On the fridge" in data


def test_old_buttons_work(migrated):
    run_old_tasks(migrated)
    ada = person(migrated, "1")
    assert "Kept as lesson 9" in ada.taps(old_button("telegram|1", "Upstairs", "👍")).told[-1].text
    assert ada.taps(old_button("telegram|1", "At ten   (learned)", "Undo")).told[-1].text == "Forgot lesson 7."
    assert ada.taps(SCREENS["undo_import"]).told[-1].text == "Undid the import of 2 lessons."
    assert "new lessons since" in ada.taps(old_button("telegram|1", "Forget all", "Forget all")).refusal
    assert [each.number for each in ada.lessons] == [1, 2, 6, 8, 9]


def test_an_old_reply_can_be_rejected(migrated):
    run_old_tasks(migrated)
    ada = person(migrated, "1")
    ada.taps(old_button("telegram|1", "Upstairs", "👎"))
    assert [(each.message, each.reply) for each in ada.lessons if each.rejected][-1] == ("Coffee?", "Upstairs")


@pytest.mark.parametrize("by_button", [False, True])
def test_the_open_offer_can_be_answered(migrated, by_button):
    bob = person(migrated, "2")
    if by_button:
        bob.taps(old_button("telegram|2", "1. One", "2"))
    else:
        bob.does(Said("2", Moment(1)))
    assert (bob.lessons[-1].message, bob.lessons[-1].reply, bob.lessons[-1].teacher) == (
        "Printer?",
        "Two",
        "telegram:2",
    )


def test_the_open_drill_goes_on(migrated):
    state = migrated.state(keys.state(Place("slack", "C1"), "slack:U1"))
    sam = ChatUser(migrated, "U1", replace(state.place, reply_handle=""))
    assert sam.taps(old_button("slack|C1", "Someone says", "3")).chat.state.request.style == "drill"
    assert [(each.message, each.reply) for each in sam.lessons] == [("Deploy?", "On Fridays"), ("Hi!", "Three")]


def test_the_waiting_requests_are_answered(migrated):
    states = [migrated.state(key) for key in migrated.work.waiting_chats()]
    assert [each.request.message for each in states] == ["Is anyone there?", "Hello?"]
    allowed_by_settings = ChatUser(migrated, "3", Place("telegram", "3"))
    assert "1. One" in allowed_by_settings.does(Proposed(states[0].request.id, CANDIDATES)).told[-1].text


class Killed(BaseException):
    """Stands for the death of the process, which no handler catches."""


def test_a_migration_that_is_killed_at_any_transaction_goes_on(migrated, monkeypatch):
    def summary():
        personas = migrated.personas()
        lists = {key: migrated.client.lrange(key, 0, -1) for key in migrated.client.keys("tutee:tasks:*")}
        states = {key: migrated.state(key) for key in migrated.client.keys(keys.states() + "*")}
        names = set(migrated.client.keys(keys.PREFIX + "*")) - set(migrated.client.keys(keys.receipt("*")))
        return personas, [list(migrated.lessons(each.id)) for each in personas], lists, states, unsent(migrated), names

    def mortal(each):
        nonlocal left
        result = commit(each)
        if not (left := left - 1):
            raise Killed
        return result

    expected, commit = summary(), transaction.Transaction.commit
    for commits in range(1, 200):
        load(migrated)
        left = commits
        with monkeypatch.context() as patch:
            patch.setattr(transaction.Transaction, "commit", mortal)
            try:
                migrated.app.migrate()
                break
            except Killed:
                assert int(migrated.client.get(keys.FORMAT)) == FORMAT_VERSION  # the earlier release now refuses it
        migrated.client.delete(keys.lease(keys.MIGRATING))  # as if the dead process's lease had run out
        migrated.app.migrate()
        assert summary() == expected, f"after {commits} transactions"
    assert 10 < commits < 199


@pytest.mark.parametrize("sign_of_life", [keys.HEARTBEATS + "old", keys.sender("telegram")])
def test_a_store_that_the_earlier_release_is_using_is_left_alone(store, monkeypatch, sign_of_life):
    load(store)
    store.client.sadd(keys.WORKERS, "old")
    store.client.set(sign_of_life, "{}")
    monkeypatch.setattr(roster, "SILENCE_SECONDS", -1)
    with pytest.raises(TuteeError, match="stop its bots and workers first"):
        store.app.migrate()
    assert store.client.get(keys.FORMAT) == b"1"

    store.client.delete(sign_of_life)
    store.app.migrate()
    assert_has_every_lesson(store)


def test_a_migration_builds_the_same_logs_and_indexes_as_a_restore(migrated):
    def lasting():
        client = migrated.client
        readers = {b"zset": lambda key: client.zrange(key, 0, -1), b"set": client.smembers, b"hash": client.hgetall}
        names = (key for key in client.keys(keys.PREFIX + "*") if client.ttl(key) < 0 and key.decode() != keys.PENDING)
        return {key: readers[kind](key) for key in names if (kind := client.type(key)) in readers}

    after_migration = lasting()
    migrated.client.flushall()
    migrated.app.backups.restore(FIXTURE / "backup.tutee")
    assert lasting() == after_migration
