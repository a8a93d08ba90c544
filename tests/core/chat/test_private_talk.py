"""What a lesson keeps of the talk before it, when its persona's owner cannot read that chat."""

import re
from dataclasses import replace

import pytest

from core.chat import history
from core.chat.events import Said
from core.domain.chats import Posted
from core.domain.lessons import Candidate
from core.domain.places import Moment, Place
from tests.support.chats import ChatUser, channel, direct

GROUP = Place("telegram", "-1", team="telegram:-1", shared=True)
SHAPED = (Candidate("At noon"), Candidate("After your divorce hearing"))


def with_a_code(memory, place):
    ada, bob = ChatUser(memory), ChatUser(memory, "bob", place)
    code = re.search(r"join (\S+)", ada.says("/persona share teach").told[-1].text)[1]
    bob.says(f"/persona join {code}")
    return bob


def with_the_teams_persona(memory, place):
    ChatUser(memory, place=channel()).says("/persona new faq")
    bob = ChatUser(memory, "bob", place)
    bob.says("/persona faq")
    return bob


ELSEWHERE = {
    "a direct chat, by a code": lambda memory: with_a_code(memory, Place("telegram", "bob")),
    "a group, by a code": lambda memory: with_a_code(memory, GROUP),
    "a public channel, by a code": lambda memory: with_a_code(memory, channel()),
    "a direct chat in the workspace": lambda memory: with_the_teams_persona(memory, direct("bob")),
    "a private channel": lambda memory: with_the_teams_persona(memory, channel("C2", is_restricted=True)),
}


def confides(user):
    user.says("/talk")
    user.says("/ask My divorce is on Monday", (Candidate("Sorry about the divorce"),))
    user.says("/ask The divorce is a secret", (Candidate("I will not mention the divorce"),))


def corrects(user, reply, words):
    """Send words in answer to one of the bot's replies."""
    user.store.posted = lambda *_: Posted(reply.content.turn.id)
    user.does(Said(words, Moment(1), replying_to="the reply"))


def thumb(user):
    user.taps(user.says("/ask When is lunch?", SHAPED).told[-1].buttons[0].action)


def thumb_down_and_pick(user):
    user.says("/ask When is lunch?", (Candidate("Never"),))
    user.says("/bad", SHAPED)
    if user.place.shared:
        user.says("/improve", SHAPED)
    user.says("1")


def correction(user):
    corrects(user, user.says("/ask When is lunch?", SHAPED[::-1]).told[-1], "no, say: At noon")


def late_correction(user):
    """The talk that shaped the reply has left the history by then."""
    reply = user.says("/ask When is lunch?", SHAPED[::-1]).told[-1]
    for number in range((history.SHARED_TURNS if user.place.shared else history.PRIVATE_TURNS) - 1):
        user.says(f"/ask Question {number}")
    corrects(user, reply, "no, say: At noon")


def answer_to_an_offer(answer):
    def teach(user):
        user.says("/teach")
        user.says("/ask When is lunch?", SHAPED)
        user.says(answer)

    return teach


WAYS = {
    "thumb": thumb,
    "rejection": thumb_down_and_pick,
    "correction": correction,
    "late correction": late_correction,
    "pick": answer_to_an_offer("1"),
    "typed reply": answer_to_an_offer("At noon"),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("place", ELSEWHERE)
def test_another_owners_persona_keeps_only_what_was_knowingly_taught(memory, place, way):
    bob = ELSEWHERE[place](memory)
    confides(bob)
    WAYS[way](bob)
    assert (bob.lessons[-1].message, bob.lessons[-1].reply) == ("When is lunch?", "At noon")
    assert "divorce" not in repr(bob.lessons)


@pytest.mark.parametrize("place", [direct("ada"), channel(), replace(channel(), is_restricted=True), GROUP])
def test_a_persona_that_was_made_in_a_chat_keeps_that_chats_talk(memory, place):
    ada = ChatUser(memory, place=place)
    ada.says("/persona new faq")
    confides(ada)
    WAYS["pick"](ada)
    (lesson,) = ada.lessons
    assert [turn.message for turn in lesson.context] == ["My divorce is on Monday", "The divorce is a secret"]
    assert lesson.candidates == ("At noon", "After your divorce hearing")


def test_candidates_that_no_talk_shaped_are_kept(memory):
    bob = with_a_code(memory, Place("telegram", "bob"))
    bob.says("When is lunch?")
    bob.says("2")
    assert len(bob.lessons[0].candidates) == 5


def test_a_reply_that_drew_on_one_person_is_in_no_other_s_prompt(memory):
    thread = channel(thread="1")
    ada, bob = ChatUser(memory, place=thread), ChatUser(memory, "bob", thread)
    ada.says("Hello")
    ada.says("What is my dog called?", (Candidate("Biscuit", is_personal=True),))

    def replies_shown_to(user):
        return [each.turn.reply for each in user.does(Said("Again?", Moment(1))).chat.state.request.context]

    assert (replies_shown_to(ada), replies_shown_to(bob)) == (["One", "Biscuit"], ["One"])
