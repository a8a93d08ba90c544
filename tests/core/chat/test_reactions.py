"""Which words and thumbs count as a reaction, and to which reply. No Redis is needed."""

from dataclasses import replace

import pytest

from core.chat.events import Mentioned, Proposed, Reacted, Said
from core.domain.lessons import Candidate, Turn
from core.domain.places import Moment
from tests.support.chats import CANDIDATES, ChatUser, channel

STANDUP = "When is standup?"


def log(user):
    return [f"not {each.reply}" if each.rejected else each.reply for each in user.lessons]


@pytest.fixture
def ada_talking(memory):
    """Someone who has just been told "One"."""
    ada_talking = ChatUser(memory)
    ada_talking.says("/talk")
    ada_talking.says(STANDUP)
    return ada_talking


def test_words_that_were_no_feedback_can_be_sent_as_a_message(ada_talking):
    ada_talking.says("that's wrong")
    request = ada_talking.does(Said("/next", Moment(1))).chat.state.request
    assert (request.message, request.style) == ("that's wrong", "reply")
    assert [each.turn.message for each in request.context] == [STANDUP]
    assert log(ada_talking) == []


def test_words_are_never_about_a_reply_before_the_last_message(ada_talking):
    ada_talking.says("/auto")
    ada_talking.says("Where is lunch?")
    ada_talking.says("0")
    assert ada_talking.says("that's wrong").chat.state.offer.request.message == "that's wrong"
    assert log(ada_talking) == []


@pytest.mark.parametrize("command", ["/forget all", "/erase", "/persona delete"])
def test_a_no_to_a_confirmation_is_no_feedback(ada_talking, command):
    ada_talking.says(command)
    ada_talking.says("no")
    assert log(ada_talking) == []


def test_words_long_after_a_reply_are_a_message(ada_talking, monkeypatch):
    monkeypatch.setattr("core.chat.routing.RECENT_SECONDS", 0)
    ada_talking.says("that's wrong")
    assert log(ada_talking) == []


def test_bad_is_not_about_an_earlier_reply_while_an_offer_is_open(memory):
    ada = ChatUser(memory)
    ada.teaches("Where is lunch?", "In the canteen")
    ada.says(STANDUP)
    assert "pick a reply" in ada.says("/bad").refusal


def test_undoing_an_old_reaction_leaves_words_with_the_last_reply(ada_talking):
    ada_talking.says("/good")
    ada_talking.says("Where is lunch?")
    ada_talking.says("/undo")
    ada_talking.says("no, say: In the canteen")
    assert [each.message for each in ada_talking.lessons] == ["Where is lunch?"]


def test_words_that_have_a_taught_reply_get_it(ada_talking):
    ada_talking.says("/teach")
    ada_talking.teaches("Good job", "Thank you")
    ada_talking.says("/talk")
    ada_talking.says(STANDUP)
    assert ada_talking.says("good job!").told[-1].content.turn.reply
    assert log(ada_talking) == ["Thank you"]


@pytest.mark.parametrize("words", ["/good", "yes, that's right"])
def test_praise_after_a_rejection_does_not_teach_the_rejected_reply(ada_talking, words):
    ada_talking.says("no, it moved to Thursday")
    ada_talking.says("0")
    ada_talking.says(words)
    assert log(ada_talking) == ["not One"]


def test_a_correction_names_the_other_wordings_with_the_old_reply(memory):
    ada = ChatUser(memory)
    for message in (STANDUP, "Standup time?"):
        ada.teaches(message, "On Monday")
    ada.says("/talk")
    ada.says(STANDUP, candidates=(Candidate("On Monday", taught=True, answer=1),))
    ada.says("no, say: On Thursday")
    assert 'still gives the old reply for its other wording, "Standup time?"' in ada.told[-1].text


def test_while_teaching_words_are_only_messages_and_answers(memory):
    ada = ChatUser(memory)
    ada.teaches("The earth is flat", "No, that's wrong")
    ada.says("No, say: hello")
    ada.says("no, the answer is 4")
    assert log(ada) == ["No, that's wrong", "no, the answer is 4"]


@pytest.mark.parametrize(
    ("message", "typed", "learned"),
    [
        (STANDUP, "No, say: Thursday", "Thursday"),
        (STANDUP, "say: No, that's wrong", "No, that's wrong"),
        (STANDUP, "no, it moved to Thursday", "hint"),
        *((STANDUP, words, None) for words in ("no, that's wrong", "Sure", "no", "👎", "Where is lunch?", STANDUP)),
        *((STANDUP, words, None) for words in ("is there parking", "never mind", "the first one", "bye")),
        (STANDUP, "Wrong, it's on Thursday", "hint"),
        ("Is standup on Monday?", "A relevant fact is that it moved to Thursday", "hint"),
    ],
)
def test_what_is_typed_when_the_bot_has_asked_for_help(ada_talking, message, typed, learned):
    ada_talking.says(f"/ask {message}")
    ada_talking.says("/bad")
    ada_talking.says(typed)
    assert ["hint" if each.hint else each.reply for each in ada_talking.lessons[1:]] == [learned] * bool(learned)


@pytest.mark.parametrize(
    ("message", "typed", "learned"),
    [
        (STANDUP, "It should be on Thursday", "It should be on Thursday"),
        (STANDUP, "You should say Thursday", "Thursday"),
        ("How are you?", "Great, thanks", "Great, thanks"),
        ("Is standup on Monday?", "No, it moved to Thursday", "No, it moved to Thursday"),
    ],
)
def test_other_words_after_a_thumb_down_are_taught_only_on_request(ada_talking, message, typed, learned):
    for words in (f"/ask {message}", "/bad", typed):
        ada_talking.says(words)
    assert len(ada_talking.lessons) == 1
    ada_talking.says("/learn")
    assert [(each.message, each.reply) for each in ada_talking.lessons[1:]] == [(message, learned)]


def test_a_locked_persona_takes_no_reaction(ada_talking):
    turn = ada_talking.told[-1].content.turn.id
    ada_talking.says("/persona lock")
    assert "locked" in ada_talking.says("/bad").refusal
    assert not ada_talking.does(Reacted(turn, up=True)).effects
    ada_talking.says("no, say: Never")
    assert log(ada_talking) == []


def test_a_reaction_keeps_other_peoples_messages_out_of_its_context(memory):
    thread = replace(channel(), thread="1")
    ada, bob = ChatUser(memory, "ada", thread), ChatUser(memory, "bob", thread)
    for message in ("A private matter", STANDUP):
        ada.does(Proposed(ada.does(Mentioned(message)).chat.state.request.id, CANDIDATES))
    bob.does(Mentioned("Correct!"))
    (lesson,) = bob.lessons
    assert (lesson.teacher, lesson.context) == ("slack:bob", (Turn("", "One"),))
