"""Corners of the rules, with no Redis."""

import pytest

from core.chat import personas
from core.chat.commands import table
from core.chat.events import Proposed, Said, Slashed
from core.chat.flows import offers, teaching
from core.domain.lessons import MAX_TEXT
from core.domain.places import Moment
from core.domain.text.digits import as_answer, as_digit
from tests.support.chats import CANDIDATES, ChatUser, channel


@pytest.mark.parametrize("text", ["3", " 3", "3.", "3)", "(3)", "３", "٣", "۳", "३", "3️⃣", "\u200f٣", "３．", "③"])
def test_a_digit_is_read_however_it_is_typed(text):
    assert as_digit(text) == 3


@pytest.mark.parametrize("text", ["33", "3.5", "3 pm", '"3"', "-3", "3?", "½", ""])
def test_other_text_is_no_digit(text):
    assert as_digit(text) is None


def test_only_a_lone_digit_loses_its_quotes():
    assert [as_answer(text) for text in ('"3"', "«3»", '"Hello"', '"33"')] == ["3", "3", '"Hello"', '"33"']


@pytest.mark.parametrize(
    "text",
    [
        "help me name this",
        "undo the damage",
        "forget it",
        "talk to me",
        "persona non grata",
        "lessons were learned today",
        "ask Bob",
    ],
)
def test_on_slack_a_message_may_begin_with_a_commands_name(text):
    assert table.parse(Slashed(text, Moment(0))) is None


@pytest.mark.parametrize("text", ["", "Undo", "forget 12", "lessons pizza page 2", "persona describe A kind cat"])
def test_on_slack_a_command_is_a_command(text):
    assert table.parse(Slashed(text, Moment(0)))


def test_a_message_that_was_overtaken_does_not_supersede_the_newer_one(memory):
    ada = ChatUser(memory)
    ada.does(Said("Newer", Moment(2)))
    assert ada.does(Said("Older", Moment(1))).chat.state.request.message == "Newer"


def test_a_late_result_for_a_superseded_message_is_not_shown(memory):
    ada = ChatUser(memory)
    first = ada.does(Said("First", Moment(1))).chat.state.request
    ada.does(Said("Second", Moment(2)))
    assert ada.does(Proposed(first.id, CANDIDATES)).effects == []


def test_a_lesson_records_the_whole_offer(memory):
    ada = ChatUser(memory)
    for message, answer in (("A", "4"), ("B", "My own"), ("C", "/ask D")):
        ada.says(message)
        ada.says(answer)
    shown = ("One", "Two", "Three", "Four", "Five")
    assert [(each.message, each.reply, each.candidates, each.model) for each in ada.lessons] == [
        ("A", "Four", shown, "test-model"),
        ("B", "My own", shown, "test-model"),
    ]


def test_an_old_forget_all_button_spares_later_lessons(memory):
    ada = ChatUser(memory)
    ada.teaches("A", "a")
    ada.says("/forget all")
    button = ada.told[-1].buttons[0].action
    ada.teaches("B", "b")
    assert "new lessons" in ada.taps(button).refusal
    assert len(ada.lessons) == 2


def test_each_limit_refuses_with_its_reason(memory, monkeypatch):
    ada = ChatUser(memory)
    assert "4,096" in ada.says("x" * (MAX_TEXT + 1)).refusal
    monkeypatch.setattr(teaching, "MAX_LESSONS", 1)
    ada.teaches("A", "a")
    assert "is full" in ada.teaches("B", "b").refusal
    monkeypatch.setattr(personas, "MAX_PERSONAS", 1)
    assert "delete one first" in ada.says("/persona new more").refusal
    monkeypatch.setattr(offers, "MAX_WAITING", 1)
    ChatUser(memory, "bob").does(Said("Hello", Moment(1)))
    assert "Too many messages are waiting" in ada.says("/ask C").refusal


def test_next_never_takes_a_lesson_of_another_persona(memory):
    ada, bob = ChatUser(memory, "ada", channel()), ChatUser(memory, "bob", channel())
    ada.teaches("Hello", "Worth keeping")
    ada.says("/persona new cat")
    ada.teaches("Hello", "A mistake")
    bob.says("/persona team")
    assert ada.says("/next").refusal
    assert len(ada.lessons) == 1


@pytest.mark.parametrize("typo", ["/forget3", "/undo.", "/unod"])
def test_a_mistyped_command_is_no_lesson(memory, typo):
    assert "do not know that command" in ChatUser(memory).teaches("Hello", typo).refusal


def test_an_old_erase_button_does_nothing(memory):
    ada = ChatUser(memory)
    ada.teaches("Hello", "Hi")
    assert ada.taps("erase:1000").refusal and len(ada.lessons) == 1


@pytest.mark.parametrize("blank", ["\u200b", "\u3164 \u2800", "\ufe0f"])
def test_an_invisible_reply_is_no_lesson(memory, blank):
    assert "That was empty" in ChatUser(memory).teaches("Hello", blank).refusal


def test_a_repeated_message_does_not_push_out_what_it_follows(memory):
    ada = ChatUser(memory)
    ada.teaches("Tell me a joke", "A joke")
    for number in range(5):
        ada.teaches("another one", f"Joke {number}")
    assert ada.lessons[-1].context[0].message == "Tell me a joke"
