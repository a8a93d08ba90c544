"""A transaction counts once and reports what it did, even if Redis's reply is lost."""

import pytest
from redis.connection import Connection
from redis.exceptions import ConnectionError as RedisConnectionError

from core.chat.events import Said
from core.domain.lessons import Lesson
from core.domain.places import Moment
from tests.support.chats import ChatUser


@pytest.fixture(params=[1, 3], ids=["once", "past the client's own retries"])
def lost_replies(request, monkeypatch):
    """Drop the connection after each commit, once Redis has made it. Return the replies that were lost."""
    read_response, lost, in_a_row = Connection.read_response, [], 0

    def lossy(connection, *arguments, **options):
        nonlocal in_a_row
        if (reply := read_response(connection, *arguments, **options)) != b"done":
            return reply
        if in_a_row == request.param:
            in_a_row = 0
            return reply
        in_a_row += 1
        lost.append(reply)
        connection.disconnect()
        raise RedisConnectionError("The reply was lost.")

    monkeypatch.setattr(Connection, "read_response", lossy)
    monkeypatch.setattr("core.store.transaction.time.sleep", lambda _: None)
    return lost


def test_an_import_and_its_undoing_count_once_and_report_it(store, lost_replies):
    operator = store.app.operator
    first = operator.import_lessons("faq", [Lesson("Wifi?", "On the fridge")])
    second = operator.import_lessons("faq", [Lesson("Room?", "007"), Lesson("Lunch?", "At noon")])
    assert (first.added, second.added, second.report.known) == (1, 2, 0)
    assert operator.undo_import("faq") == 2
    assert [each.message for each in store.lessons(first.persona.id)] == ["Wifi?"]
    assert lost_replies


@pytest.mark.parametrize("event_id", ["", "event-1"])
def test_an_event_counts_once_and_has_its_outcome(store, lost_replies, event_id):
    ada = ChatUser(store)
    ada.teaches("Wifi?", "On the fridge")
    ada.teaches("Room?", "007")
    assert ada.does(Said("/undo", Moment(1)), event_id).told[-1].text == "Forgot lesson 2."
    assert [each.message for each in ada.lessons] == ["Wifi?"]
    assert ada.unsent().count("Forgot lesson 2.") == 1
    assert lost_replies


@pytest.mark.parametrize(
    ("read", "change"),
    [
        (("GET", "key"), ("SET", "key", "")),
        (("LLEN", "key"), ("RPUSH", "key", "a")),
        (("LRANGE", "key", 0, -1), ("RPUSH", "key", "a")),
    ],
)
def test_a_transaction_starts_again_if_what_it_read_has_changed(store, read, change):
    replies = []

    def body(transaction):
        replies.append(transaction.read(*read))
        if len(replies) == 1:
            store.client.execute_command(*change)
        transaction.writes.incr("commits")

    store.transact(body)
    assert len(replies) == 2 and store.client.get("commits") == b"1"


@pytest.mark.parametrize(("is_read", "runs"), [(True, 2), (False, 1)])
def test_what_was_read_ahead_is_checked_only_if_it_is_used(store, is_read, runs):
    replies = []

    def body(transaction):
        transaction.read_ahead(("GET", "ahead"))
        transaction.read("GET", "first")
        store.client.set("ahead", "changed")
        replies.append((transaction.read if is_read else transaction.peek)("GET", "ahead"))
        transaction.writes.incr("commits")

    store.transact(body)
    assert replies == [None, b"changed"][:runs] and store.client.get("commits") == b"1"
