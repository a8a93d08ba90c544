"""What forgetting a reaction, or the lesson that it was about, leaves in the store."""

import pytest

from core.domain.lessons import Candidate
from tests.support.chats import ChatUser
from tests.support.world import everything_in

STANDUP = "When is standup?"


@pytest.fixture
def ada_talking(store):
    """Someone who has just been told "One"."""
    ada_talking = ChatUser(store)
    ada_talking.says("/talk")
    ada_talking.says(STANDUP)
    return ada_talking


def test_a_correction_can_be_undone_and_given_again(ada_talking):
    ada_talking.says("no, say: Thrusday quokka")
    ada_talking.says("/undo")
    assert b"quokka" not in everything_in(ada_talking.store.client)
    ada_talking.says("no, say: Thursday")
    assert [(each.message, each.reply, each.candidates) for each in ada_talking.lessons] == [
        (STANDUP, "Thursday", ("One",))
    ]


@pytest.mark.parametrize("command", ["/undo", "/forget 1", "/erase yes"])
def test_a_hint_that_is_taken_back_is_in_no_key(ada_talking, command):
    ada_talking.says("no, it moved to the quokka room")
    ada_talking.says(command)
    assert b"quokka" not in everything_in(ada_talking.store.client)


def test_a_forgotten_reply_leaves_its_rejection_too(store):
    ada = ChatUser(store)
    ada.teaches("Your number?", "call 555-quokka")
    ada.says("/talk")
    ada.says("Number of the office?", candidates=(Candidate("Sure, call 555-quokka any time"),))
    ada.says("no, that one is on the door")
    ada.says("/forget 1")
    assert b"quokka" not in everything_in(store.client)
    assert [each.hint for each in ada.lessons] == ["that one is on the door"]


def test_a_forgotten_hint_leaves_no_rewording_in_the_log(ada_talking):
    ada_talking.says("no, it moved to the quokka room", candidates=(Candidate("Try quokka's"), Candidate("Upstairs")))
    ada_talking.says("2")
    ada_talking.says("/forget 1")
    assert "quokka" not in str(ada_talking.lessons)


def test_undoing_a_correction_spares_a_reply_that_holds_its_words(ada_talking):
    ada_talking.says("When is lunch?", candidates=(Candidate("It is on Thursday or Monday"),))
    ada_talking.says("no, say: On Thursday")
    ada_talking.says("/undo")
    assert not ada_talking.says("/bad").refusal
