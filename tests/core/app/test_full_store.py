"""A full store refuses what would make it grow, says why, and can still be emptied."""

from types import SimpleNamespace

import pytest

from core.chat.events import Attached, Said
from core.domain.lessons import Lesson
from core.domain.places import File, Moment
from core.errors import StoreFull
from core.store import keys
from core.store.lessons import log_pages, logs
from tests.support.chats import ChatUser
from tests.support.world import everything_in

CAUSES = {"memory": "reached its memory limit", "disk": "disk is full"}


@pytest.fixture(params=CAUSES)
def shortage(request, store):
    def begin():
        store.client.script_flush()  # as after a restart
        if request.param == "memory":
            store.client.config_set("maxmemory", 1)
        else:
            store.client.set(keys.DISK_FULL, 1)

    def end():
        store.client.config_set("maxmemory", 0)
        store.client.delete(keys.DISK_FULL)

    yield SimpleNamespace(begin=begin, end=end, lacks=request.param, cause=CAUSES[request.param])
    end()


def test_a_lesson_is_refused_with_the_cause_and_its_offer_stays_open(store, shortage):
    ada = ChatUser(store)
    shortage.begin()
    ada.says("Wifi?")
    assert shortage.cause in ada.says("On the fridge").refusal
    assert shortage.cause in ada.unsent()[-1] and not ada.lessons
    shortage.end()
    ada.says("On the fridge")
    assert [(each.message, each.reply) for each in ada.lessons] == [("Wifi?", "On the fridge")]


def test_feedback_that_a_worker_recognises_is_refused_with_the_cause(store, shortage):
    ada, work = ChatUser(store), store.app.work
    ada.says("/talk")
    ada.says("When is lunch?")
    ada.does(Said("you have that backwards", Moment(1)))
    shortage.begin()
    (claim,) = work.claims.claim(1)
    work.requests.record_feedback(work.requests.read(claim), "rejection")
    assert shortage.cause in ada.unsent()[-1] and not ada.lessons and not store.work.waiting_chats()


def test_a_file_in_a_chat_is_refused_with_the_cause(store, shortage):
    ada = ChatUser(store)
    shortage.begin()
    ada.does(Attached(File("1", "faq.csv", 1)))
    store.run_tasks(transfer=SimpleNamespace(download=lambda _: b"Question,Answer\nWifi?,On the fridge\n"))
    assert shortage.cause in ada.unsent()[-1] and not ada.lessons
    assert not store.app.tasks.any_pending("slack")


def test_an_import_that_fills_the_store_leaves_nothing(store, shortage, monkeypatch):
    def insert_and_fill(transaction, persona_id, lessons):
        if lessons[0].number > 1:
            shortage.begin()
        insert(transaction, persona_id, lessons)

    insert = logs.insert
    monkeypatch.setattr(logs, "insert", insert_and_fill)
    monkeypatch.setattr(log_pages, "MAX_PAGE", 2)
    with pytest.raises(StoreFull) as full:
        store.app.operator.import_lessons("faq", [Lesson(f"Question {number}", "quokka") for number in range(5)])
    assert full.value.lacks == shortage.lacks
    assert b"quokka" not in everything_in(store.client)


@pytest.mark.parametrize(
    "command", ["/forget 1", "/undo import", "/forget all yes", "/persona delete slack yes", "/erase yes"]
)
def test_deleting_works(store, shortage, command):
    ada = ChatUser(store)
    ada.imports([Lesson("Password?", "quokka")])
    shortage.begin()
    assert not ada.says(command).refusal
    store.run_tasks()
    assert b"quokka" not in everything_in(store.client)


def test_the_command_line_can_undo_an_import(store, shortage):
    store.app.operator.import_lessons("faq", [Lesson("Password?", "quokka")])
    shortage.begin()
    assert store.app.operator.undo_import("faq") == 1
    store.app.finish_forgetting()
    assert b"quokka" not in everything_in(store.client)
