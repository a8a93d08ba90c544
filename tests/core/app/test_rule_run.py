"""One event's changes are stored together or not at all, in however many chats, and by one clock."""

import time

import pytest

from core.chat.events import Recognised, Said
from core.chat.flows import offers
from core.domain.places import Moment
from core.domain.sentences import Refusal, sentence
from tests.support.chats import ChatUser


@pytest.mark.parametrize("is_refused", [False, True])
def test_an_event_changes_two_chats_or_neither(store, is_refused):
    ada, bob = ChatUser(store), ChatUser(store, "bob")
    for user in (ada, bob):
        user.says("/persona")

    def rule(context):
        for each in (context, context.at(bob.place, bob.person)):
            offers.ask(each, f"A message of {each.person.name}")
            each.tell(sentence("verbatim", text=f"For {each.person.name}"))
        if is_refused:
            raise Refusal("offer.failed")

    if is_refused:
        with pytest.raises(Refusal):
            store.app.events.apply(ada.place, ada.person, rule)
    else:
        store.app.events.apply(ada.place, ada.person, rule)
    waiting = sorted(store.state(key).request.message for key in store.work.waiting_chats())
    assert waiting == ([] if is_refused else ["A message of ada", "A message of bob"])
    assert ("For ada" in ada.unsent(), "For bob" in bob.unsent()) == (not is_refused, not is_refused)


def test_a_thumb_counts_once_though_the_workers_clock_is_ahead(store, monkeypatch):
    ada, real_time = ChatUser(store), time.time
    ada.says("/talk")
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: real_time() + 30)
        thumb_up = ada.says("Hello").told[-1].buttons[0].action
    assert [bool(ada.taps(thumb_up).refusal) for _ in range(3)] == [False, True, True]
    assert len(ada.lessons) == 1


def test_recognised_feedback_that_is_refused_halfway_leaves_nothing_and_is_a_message(memory, monkeypatch):
    ada = ChatUser(memory)
    ada.says("/talk")
    ada.says("When is lunch?")
    request = ada.does(Said("you have that backwards", Moment(1))).chat.state.request
    assert request.maybe_feedback_on
    monkeypatch.setattr(offers, "MAX_WAITING", 0)  # refuses the offer that follows the rejection's lesson
    result = ada.does(Recognised(request.id, "rejection"))
    assert (ada.lessons, result.told) == ([], [])
    assert result.chat.state.request.message == "you have that backwards"
