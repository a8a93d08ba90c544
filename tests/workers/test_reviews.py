"""A worker reviews a helpdesk's inbox, so that waiting questions get the answers that were taught since."""

import pytest

from core.chat.events import Said
from core.domain.places import Moment
from core.model.lookup.review import InboxReview
from core.store import inbox
from core.store.queues import work
from tests.support.chats import ChatUser
from tests.workers.helpers import finish
from workers import reviewing


@pytest.fixture
def ada(store, new_worker):
    """The owner of a helpdesk, who has left two questions in its inbox as an asker."""
    ada = ChatUser(store)
    ada.says("/persona kind helpdesk")
    ada.says("/talk")
    for question in ("Lunch?", "train home"):
        ada.does(Said(question, Moment(1)))
        finish(new_worker())
        ada.says("/send")
    return ada


def waiting(ada):
    return sorted(item.message for item in inbox.items(ada.store.client, ada.persona.id))


@pytest.mark.parametrize("slice_seconds", [0, 10])
def test_a_waiting_question_is_answered_once_memory_is_sure_of_it(ada, new_worker, monkeypatch, slice_seconds):
    monkeypatch.setattr(reviewing, "SLICE_SECONDS", slice_seconds)
    finish(worker := new_worker())
    assert waiting(ada) == ["Lunch?", "train home"]
    ada.says("/teach")
    ada.teaches("train home train home", "later")
    finish(worker)
    assert waiting(ada) == ["Lunch?"] and "later" in ada.unsent()[-1] and not ada.store.work.depth()


def test_a_review_that_keeps_failing_is_set_aside_and_loses_no_question(store, ada, new_worker, monkeypatch):
    monkeypatch.setattr(InboxReview, "update", lambda *_: 1 / 0)
    finish(new_worker())
    assert len(waiting(ada)) == 2 and not store.work.depth()
    assert [each.what for each in store.work.failures()] == ["the review of the inbox of slack:ada/slack"]


def test_the_review_of_a_deleted_persona_just_ends(store, new_worker):
    store.transact(lambda transaction: work.add_review(transaction, "gone"))
    finish(new_worker())
    assert not store.work.depth() and not store.work.failures()
