"""Telling feedback in words from conversation."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.chat import feedback
from core.chat.events import Recognised, Said
from core.chat.feedback import Feedback
from core.domain.lessons import Turn
from core.domain.outgoing import Reply
from core.domain.places import Moment
from core.model.hub import locate
from core.model.memory.encoder import Encoder
from core.model.memory.probe import KINDS, Probe
from core.settings import Settings
from tests.support.chats import ChatUser

ANSWERED = Turn("When is standup?", "On Monday.")
ASKED_BACK = Turn("I am going to Bonn", "Do you live there?")


@pytest.mark.parametrize(
    ("words", "kind", "text"),
    [
        ("Yes, that's right", "praise", ""),
        ("yes, exactly", "praise", ""),
        ("thats corect 👍🏽", "praise", ""),
        (":+1:", "praise", ""),
        ("The answer is correct", "praise", ""),
        ("no, the answer is wrong", "rejection", ""),
        ("The answer is too long", "rejection", ""),
        ("wrong, you idiot", "rejection", ""),
        ("wrong, can you try again?", "rejection", ""),
        ("Yes, that's right, it's on Monday", "praise", ""),
        ("no, Thursday", "hint", "Thursday"),
        ("No, it's with Dr. Smith", "hint", "it's with Dr. Smith"),
        ("it's Thursday not Monday", "hint", "it's Thursday not Monday"),
        ("no, say that it's on Thursday", "correction", "it's on Thursday"),
        ("No, say Thursday instead of Monday", "correction", "Thursday"),
        ("no, say See you next time", "correction", "See you next time"),
        ("no, the answer is in Paris", "correction", "in Paris"),
        ("wrong, it is C++", "hint", "it is C++"),
        ("The answer is Thursday", "correction", "Thursday"),
        ("No, say: 'Hi' or 'Hello'", "correction", "'Hi' or 'Hello'"),
        ("When I ask that, say Thursday", "correction", "Thursday"),
        ("If someone asks about standup, say: Thursday", "correction", "Thursday"),
        ("No, that's wrong", "rejection", ""),
        ("no", "rejection", ""),
        ("Wrong answer, try again.", "rejection", ""),
        ("That's not right. Please don't say that.", "rejection", ""),
        ("No it isn't.", "rejection", ""),
        ("No, say: No, it's at 9:30. Bring tea!", "correction", "No, it's at 9:30. Bring tea!"),
        ("no, the answer is 007", "correction", "007"),
        ("You should have said “Thursday” instead", "correction", "Thursday"),
        ("no, say: Четверг\nв 9", "correction", "Четверг\nв 9"),
        ("Thursday is the right answer", "correction", "Thursday"),
        ("no, it moved to Thursday", "hint", "it moved to Thursday"),
        ("no it's on Thursday", "hint", "it's on Thursday"),
        ("No, because John moved to the bathroom.", "hint", "John moved to the bathroom"),
        ("No, they are downstairs.", "hint", "they are downstairs"),
        ("A relevant fact is John moved to the bathroom.", "hint", "John moved to the bathroom"),
    ],
)
def test_feedback(words, kind, text):
    assert feedback.read(words, ANSWERED) == Feedback(kind, text)


@pytest.mark.parametrize(
    "words",
    [
        *("thanks", "no worries", "No, thanks", "right now I'm busy", "say hi to Tom", "that's terrible"),
        *("what's wrong with my printer", "Is that right?", "That's right, and where is it?", "no, let's go"),
        *('How do you say "hello" in French?', "my boss said great job", "I was wrong", "no, say:", ""),
        *("When I say hi, say hello there", "If someone asks about lunch, say: At noon", "sorry, wrong question"),
        *("nope, that's it", "no, that's perfect", "no that works", "actually the wifi is down"),
        *("always answer in English please", "Always reply with a link", "just say yes or no", "the bill is incorrect"),
        *("From now on answer briefly", "Reply with one word", "Write: a haiku", "Answer this: what is a quokka?"),
    ],
)
def test_conversation(words):
    assert feedback.read(words, ANSWERED) is None


@pytest.mark.parametrize(
    ("words", "by_grammar", "hint"),
    [
        ("No, the answer is not Monday", Feedback("hint", "the answer is not Monday"), "the answer is not Monday"),
        ("no, answer my question", None, "answer my question"),
        ("no, it should be shorter", Feedback("hint", "it should be shorter"), "it should be shorter"),
    ],
)
def test_how_to_answer_is_not_the_reply(words, by_grammar, hint):
    assert feedback.read(words, ANSWERED) == by_grammar
    assert feedback.read_as("correction", words) == Feedback("hint", hint)


@pytest.mark.parametrize("words", ["no", "Nope.", "Yes, that's right", "no, we moved on Thursday"])
@pytest.mark.parametrize(
    "reply", [ASKED_BACK.reply, "For today? I can book it once you confirm that.", "At nine. Let me know."]
)
def test_an_answer_to_the_bots_question_is_conversation(words, reply):
    assert feedback.read(words, turn := Turn(ANSWERED.message, reply)) is None
    assert not feedback.may_be_feedback(words, turn)


@pytest.mark.parametrize(
    "words", ["no that's all", "nah I'm good", "oops wrong chat", "No, that should be all, thanks"]
)
def test_closing_words_get_no_second_look(words):
    assert not feedback.read(words, ANSWERED) and not feedback.may_be_feedback(words, ANSWERED)


parts = st.sampled_from(["no", ",", "say", ":", '"', "that's", "wrong", "the answer is", "hint", "it", "👎", "?", "\n"])


@given(st.lists(parts | st.text(max_size=5), max_size=10).map(" ".join), st.sampled_from(KINDS[1:]))
def test_what_is_taken_from_words_stands_in_them(words, kind):
    for taken in filter(None, (feedback.read(words, ANSWERED), feedback.read_as(kind, words))):
        assert taken.text in words
        assert bool(taken.text.strip()) == (taken.kind in ("correction", "hint"))


@given(st.text(min_size=1).map(str.strip).filter(lambda text: text[:1].isalnum()))
def test_any_reply_can_be_dictated(reply):
    assert feedback.read(f"No, say: {reply}", ASKED_BACK) == Feedback("correction", reply)


@pytest.mark.parametrize(("kind", "words", "log"), [("praise", "top marks", ["One"]), ("hint", "my cat is ill", [])])
def test_what_a_worker_recognises_is_taken_or_else_answered(memory, kind, words, log):
    ada = ChatUser(memory)
    ada.says("/talk")
    ada.says("When is standup?")
    request = ada.does(Said(words, Moment(1))).chat.state.request
    assert request.maybe_feedback_on in {each.content.turn.id for each in ada.told if isinstance(each.content, Reply)}
    again = ada.does(Recognised(request.id, kind)).chat.state.request
    assert [lesson.reply for lesson in ada.lessons] == log
    assert again is None if log else (again.message, again.maybe_feedback_on) == (words, "")


def load(*names):
    return Probe.load(Encoder([locate(name, "TUTEE_ENCODER") for name in names], torch.device("cpu")))


def test_the_probe_is_not_used_with_other_encoders(tiny):
    assert load(tiny["encoder"]) is None


@pytest.mark.slow
def test_the_probe_fits_the_default_encoders():
    probe = load(*Settings.model_fields["encoder"].default)
    texts = ["That's not an acceptable response", "What a lovely reply", "My sister arrives on Friday", "Book a table"]
    assert probe(texts) == ["rejection", "praise", None, None]
