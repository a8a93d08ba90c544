"""Events against the real store: repeats, floods, searches, queued tasks and a full store."""

import pytest

from core.chat import rules
from core.chat.events import Said
from core.domain.places import Moment
from core.store.lessons import log_pages
from tests.support.chats import ChatUser


def test_a_repeated_event_does_nothing(store):
    ada = ChatUser(store)
    ada.says("Hello")
    answer = Said("Hi", Moment(1))
    assert ada.does(answer, "event-1")
    assert ada.does(answer, "event-1") is None
    assert len(ada.lessons) == 1 and not store.work.waiting_chats()


def test_a_flood_is_refused_once_and_others_go_on(store, monkeypatch):
    monkeypatch.setattr(rules, "MAX_ACTS", 3)
    ada = ChatUser(store)
    outcomes = [ada.does(Said("Hello", Moment(second))) for second in range(6)]
    assert [bool(each.refusal) for each in outcomes] == [False] * 3 + [True] * 3
    assert sum("in a minute" in message.text for message in ada.told) == 1
    assert store.work.depth() == 1
    assert not ChatUser(store, "bob").says("Hello").refusal


@pytest.mark.parametrize("words", ["STRASSE", "привет", "42 haus", '\\ a"b'])
def test_a_search_finds_any_script_and_case_across_pages(store, monkeypatch, words):
    monkeypatch.setattr(log_pages, "FIRST_PAGE", 2)
    ada = ChatUser(store)
    ada.teaches("Привет, Haus 42", 'Straße \\ a"b')
    for number in range(4):
        ada.teaches(f"Question {number}", "Answer")
    ada.says(f"/lessons {words}")
    assert ada.told[-1].text.count("→") == 1 and "1. Привет" in ada.told[-1].text
