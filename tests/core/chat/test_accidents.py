"""Conversation makes no lesson, and one tap teaches words that were meant as one."""

import re

import pytest

from core.chat.events import Proposed, Said
from core.domain.chats import Posted
from core.domain.lessons import Candidate
from core.domain.outgoing import OpenOffer, Reply
from core.domain.places import Moment, Place
from tests.support.chats import ChatUser, channel
from tests.support.talk import LIKE_FEEDBACK, conversation

GROUP = Place("telegram", "-1", team="telegram:-1", shared=True)
QUESTION = "When is lunch?"


def taught(user):
    return [(each.message, each.reply, each.kind) for each in user.lessons]


def gets_reply(user, message=QUESTION):
    """Have the worker answer with a reply that memory is sure of."""
    request = user.does(Said(f"/ask {message}", Moment(0))).chat.state.request
    return user.does(Proposed(request.id, (Candidate("At noon"),), sure=True)).told[-1]


def button(result, label):
    told = result.told[-1]
    return next(each.action for each in told.buttons if told.label(each) == label)


@pytest.fixture
def ada(memory):
    (ada := ChatUser(memory)).says("/auto")
    return ada


def test_200_lines_of_conversation_make_no_lesson(ada):
    for line in conversation():
        assert ada.says(line).chat.state.offer.request.message == line
    assert not ada.lessons


@pytest.mark.parametrize("message", [QUESTION, "I feel great"])
def test_no_line_after_a_sure_reply_makes_a_lesson(ada, message):
    for line in LIKE_FEEDBACK:
        gets_reply(ada, message)
        request = ada.does(Said(line, Moment(1))).chat.state.request
        assert (request.message, request.maybe_feedback_on, ada.lessons) == (line, "", [])


@pytest.mark.parametrize("message", [QUESTION, "I feel great"])
def test_no_line_after_a_thumb_down_makes_another_lesson(memory, message):
    def makes_lesson(line):
        ada = ChatUser(memory, f"ada{len(memory.records)}")
        ada.says("/talk")
        gets_reply(ada, message)
        ada.says("/bad")
        ada.says(line)
        return len(ada.lessons) > 1

    assert list(filter(makes_lesson, LIKE_FEEDBACK)) == []


@pytest.mark.parametrize(("words", "reply"), [("2", "Two"), ("say: At one", "At one"), ("No, say: 7", "7")])
def test_a_digit_or_say_teaches_at_once(ada, words, reply):
    assert "go on talking" in ada.says(QUESTION).told[-1].text
    ada.says(words)
    assert taught(ada) == [(QUESTION, reply, "teaching")]


def test_an_offer_that_was_asked_for_takes_any_words(ada):
    gets_reply(ada)
    ada.says("/improve")
    ada.says("wow rude")
    assert taught(ada) == [(QUESTION, "wow rude", "teaching")]


def test_one_tap_teaches_the_words_once(ada):
    ada.says(QUESTION)
    action = button(ada.says("At one, matey"), "That was my better reply")
    chat = ada.taps(action).chat
    assert "latest message" in ada.taps(action).refusal
    assert taught(ada) == [(QUESTION, "At one, matey", "teaching")]
    assert not chat.state.offer
    assert not ada.store.doubts(ada.persona)


def test_teaching_the_words_takes_their_reply_out_of_the_conversation(ada):
    ada.says("/talk")
    gets_reply(ada)
    ada.says("/bad")
    assert isinstance(ada.says("At one").told[-1].content, Reply)
    chat = ada.says("/learn").chat
    assert taught(ada)[-1] == (QUESTION, "At one", "teaching")
    assert [(each.turn.message, each.turn.reply) for each in chat.history.exchanges] == [(QUESTION, "At one")]


def test_an_old_button_teaches_no_newer_words(ada):
    ada.says(QUESTION)
    action = button(ada.says("At one"), "That was my better reply")
    ada.says("anyway")
    assert ada.taps(action).refusal
    ada.says("/persona new other")
    assert ada.says("/learn").refusal
    assert not ada.lessons


@pytest.mark.parametrize(
    ("words", "lesson"),
    [
        ("Yes, that's right", ("At noon", "praise")),
        ("No, that's wrong", ("At noon", "rejection")),
        ("no, the answer is 9:30", ("9:30", "correction")),
    ],
)
def test_one_tap_makes_feedback_of_the_words(ada, words, lesson):
    gets_reply(ada)
    ada.taps(button(ada.says(words), "That was feedback"))
    assert taught(ada) == [(QUESTION, *lesson)]


def test_forgetting_reaches_the_offer_that_a_tap_would_answer(store):
    ada = ChatUser(store)
    ada.teaches("The password?", "Swordfish123")
    ada.says("/auto")
    ada.says("And the code?", (Candidate("It is Swordfish123"),))
    ada.says("hm")
    ada.says("/forget 1")
    assert "Swordfish" not in repr(ada.looks(lambda context: context.state))


@pytest.mark.parametrize("mode", ["/teach", "/auto"])
def test_a_friend_who_replies_in_a_group_is_talking(memory, mode):
    ada, bob = ChatUser(memory, place=GROUP), ChatUser(memory, "bob", GROUP)
    ada.says(mode)
    reply = bob.says("ahoy").told[-1]
    for line in [*LIKE_FEEDBACK, "3"]:
        memory.posted = lambda *_, reply=reply: Posted(reply.content.turn.id)
        reply = bob.says(line).told[-1]
        assert isinstance(reply.content, Reply), line
    assert not ada.lessons
    assert isinstance(ada.says(f"/ask {QUESTION}").told[-1].content, OpenOffer)


def test_a_thumb_down_in_a_group_leaves_the_offer_to_improve(memory):
    ada = ChatUser(memory, place=GROUP)
    result = ada.taps(button(ada.says(QUESTION), "👎"))
    assert not result.chat.state.open_request
    assert not ada.taps(button(result, "Improve")).chat.state.request.is_unasked


def test_a_typed_lesson_is_shown_once(memory):
    ada = ChatUser(memory)
    assert [each.text for each in ada.teaches(QUESTION, "At one").told] == ["(answered)", "At one   (learned)"]


@pytest.mark.parametrize("place", [GROUP, channel()])
@pytest.mark.parametrize("share", ["share use", "share teach"])
def test_an_owner_forgets_anothers_lesson_in_any_chat(memory, place, share):
    ada, bob = ChatUser(memory), ChatUser(memory, "bob", Place("slack", "bob"))

    def code(words):
        return re.search(r"join (\S+)", ada.says(f"/persona {words}").told[-1].text)[1]

    bob.says(f"/persona join {code('share teach')}")
    bob.teaches(QUESTION, "Never")
    carol = ChatUser(memory, "carol", place, admin=True)
    carol.says(f"/persona join {code(share)}")
    assert carol.says("/forget 1").refusal
    assert "Forgot lesson 1" in ada.at(place).says("/forget 1").told[-1].text
    assert not ada.lessons


def test_the_bots_owner_forgets_a_lesson_in_a_group_of_others(memory):
    ChatUser(memory, "bob", GROUP).teaches(QUESTION, "Never")
    ada = ChatUser(memory, place=GROUP)
    assert ada.says("/forget 1").refusal
    memory.owner = ada.person.id
    assert not ada.says("/forget 1").refusal
    assert not ada.lessons
