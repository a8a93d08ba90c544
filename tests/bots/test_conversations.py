"""One suite of conversations, run in the terminal, on Telegram and in Slack's direct messages."""

import pytest

from core.chat.flows.starters import STARTERS
from core.formats.markup.to_markdown import to_markdown
from tests.support.people import TerminalUser
from tests.support.world import everything_in


def log(user):
    return [(lesson.message, lesson.reply) for lesson in user.world.lessons(user.persona_name)]


def secret(user):
    return f"call 555-{user.world.new_id()}-quokka"


def test_a_message_gets_five_different_candidates(ada):
    offer = ada.says("Lunch tomorrow?")
    assert len(set(offer.candidates)) == 5
    assert "Reply 1-5, type a better answer, or 0 to skip." in offer


def test_a_typed_answer_comes_first_from_then_on(ada):
    ada.says("When is standup?")
    assert "9:30 on weekdays   (learned)" in ada.says("9:30 on weekdays")

    offer = ada.says("when is STANDUP")
    assert offer.candidates[0] == "9:30 on weekdays"
    assert offer.taught == ["9:30 on weekdays"]
    assert ada.asks("I love my dog").taught == []


@pytest.mark.parametrize("digit", ["3", "３."])
def test_a_digit_picks(ada, digit):
    offer = ada.says("Lunch tomorrow?")
    assert f"{offer.candidates[2]}   (learned)" in ada.says(digit)
    assert log(ada) == [("Lunch tomorrow?", offer.candidates[2])]


def test_a_button_picks_once(ada):
    offer = ada.says("Lunch tomorrow?")
    ada.presses(offer, "2")
    ada.presses(offer, "2")
    assert log(ada) == [("Lunch tomorrow?", offer.candidates[1])]


def test_every_way_to_skip_learns_nothing(ada):
    for skip in (lambda _: ada.says("0"), lambda _: ada.command("skip"), lambda offer: ada.presses(offer, "Skip")):
        assert "Nothing was learned" in skip(ada.says("Lunch tomorrow?"))
    assert log(ada) == []


def test_a_digit_too_high_gets_a_hint_and_a_quoted_one_teaches(ada):
    ada.says("Days in a week?")
    assert "no candidate 7" in ada.says("7")
    ada.says("“7”")
    assert log(ada) == [("Days in a week?", "7")]


def test_a_second_reply_replaces_the_first_until_it_is_undone(ada):
    ada.teaches("Capital of Germany?", "Bonn")
    ada.teaches("capital of germany", "Berlin")
    assert ada.asks("Capital of Germany?").taught == ["Berlin"]
    ada.command("undo")
    assert ada.asks("Capital of Germany?").taught == ["Bonn"]


def test_the_chosen_reply_is_the_bots_turn(ada):
    ada.teaches("Hello", "Hi there")
    ada.teaches("Why?", "Because")
    (turn,) = ada.world.lessons(ada.persona_name)[1].context
    assert (turn.message, turn.reply) == ("Hello", "Hi there")


def test_the_undo_button_takes_a_typed_lesson_back(ada):
    reply = secret(ada)
    assert "Forgot lesson 1" in ada.presses(ada.teaches("Your number?", reply), "Undo")
    assert ada.says("Your number?").taught == []
    assert reply.encode() not in everything_in(ada.world.store.client)


def test_a_message_typed_into_an_open_offer_can_be_rescued(ada):
    offer = ada.presses(ada.teaches("Hello", "What time is it?"), "That was my next message")
    assert len(offer.candidates) == 5
    ada.says("Noon")
    assert log(ada) == [("What time is it?", "Noon")]
    assert ada.world.lessons(ada.persona_name)[0].context == ()


def test_a_forgotten_lesson_is_in_no_key(ada):
    message, reply = f"Number of {secret(ada)}?", secret(ada)
    ada.teaches(message, reply)
    ada.teaches("Thanks", "Any time")  # has it as context
    ada.teaches(message + " Please", "Not now")  # passes it over
    assert reply in ada.asks(message).candidates  # and an open offer shows it
    ada.command("forget 3")
    ada.command("forget 1")
    ada.world.wait_until_learned()

    assert reply.encode() not in everything_in(ada.world.store.client)
    assert "has since been forgotten" in ada.says("1")
    ada.command("skip")
    assert message.encode() not in everything_in(ada.world.store.client)
    assert log(ada) == [("Thanks", "Any time")]


def test_forget_all_asks_first(ada):
    ada.teaches("Hello", "Hi")
    question = ada.command("forget all")
    assert len(log(ada)) == 1
    ada.presses(question, "Forget all")
    assert log(ada) == []
    assert ada.says("Hello").taught == []


def test_lessons_pages_and_searches(ada):
    for number in range(1, 13):
        ada.teaches(f"Question {number}", "pizza" if number == 2 else f"Answer {number}")
    first = ada.command("lessons")
    assert "12. Question 12 → Answer 12" in first and "pizza" not in first
    assert "2. Question 2 → pizza" in ada.presses(first, "Older")
    found = ada.command("lessons PIZZA")
    assert "pizza" in found and "Answer" not in found


def test_talk_just_answers(ada):
    ada.teaches("Hello", "Hi there")
    ada.command("talk")
    assert ada.says("hello!").text == "Hi there"
    ada.command("teach")
    assert len(ada.says("hello!").candidates) == 5
    assert len(log(ada)) == 1


def test_personas_are_separate(ada):
    home, other = ada.persona_name.rpartition("/")[2], f"pirate{ada.world.new_id()}"
    ada.teaches("Hello", "Hi there")
    ada.command(f"persona new {other}")
    assert ada.says("Hello").taught == []
    ada.says("Ahoy")
    assert ada.world.lessons(ada.persona_name.replace(f"/{home}", "/").removesuffix(home) + other)[0].context == ()

    ada.command("persona describe A grumpy pirate.")
    ada.command(f"persona rename old{other}")
    assert f"▸ old{other}: 1 lesson, A grumpy pirate." in ada.command("persona")
    ada.command(f"persona {home}")
    assert ada.says("Hello").taught == ["Hi there"]
    ada.presses(ada.command(f"persona delete old{other}"), "Delete")
    assert other not in ada.command("persona")


def test_any_text_survives_unchanged(ada):
    message, reply = "สวัสดี 👩‍👩‍👧 مرحبا", "*[red]Привет* <!channel> & <b>你好</b> 🎉"
    ada.says(message)
    assert reply in ada.says(to_markdown(reply, ()) if isinstance(ada, TerminalUser) else reply)  # it reads Markdown
    assert ada.says(message).candidates[0] == reply
    assert log(ada) == [(message, reply)]


def test_a_message_longer_than_the_window_is_stored_whole(ada):
    message = " ".join(f"word{number}" for number in range(500))
    assert len(ada.says(message).candidates) == 5
    ada.says("Long indeed")
    assert log(ada) == [(message, "Long indeed")]


def test_erase_leaves_nothing_of_a_person(ada):
    if isinstance(ada, TerminalUser):
        pytest.skip("the owner is shared with other tests; test_keeping_data covers them")
    reply = secret(ada)
    ada.teaches("Your number?", reply)
    ada.presses(ada.command("erase"), "Erase everything")
    assert reply.encode() not in everything_in(ada.world.store.client)
    assert ada.says("Your number?").taught == []


def test_auto_asks_only_when_it_is_unsure(ada):
    ada.command("auto")
    assert len(ada.says("Hello").candidates) == 5
    ada.says("say: Hi there")
    answer = ada.says("hello")
    assert answer.text.startswith("Hi there") and not answer.candidates
    assert ada.presses(answer, "Improve").taught == ["Hi there"]


def test_a_drill_brings_what_was_asked_most_and_then_starters(ada):
    ada.teaches(STARTERS[0], "Hi there")
    ada.command("talk")
    for message in ("good coffee", "rain or sun", "Rain or sun?", "film tomorrow"):
        ada.says(message)
    assert "Someone says: Rain or sun?" in ada.command("drill")
    assert "Someone says: film tomorrow" in ada.says("Sun")
    assert "Someone says: good coffee" in ada.says("0")
    offer = ada.says("1")
    assert f"Someone says: {STARTERS[1]}" in offer
    assert "The drill is over" in ada.presses(offer, "Stop")
    assert [message for message, _ in log(ada)] == [STARTERS[0], "Rain or sun?", "good coffee"]


def test_stats_charts_how_often_the_first_candidate_was_chosen(ada):
    assert "nothing to chart" in ada.command("stats")
    for number, digit in enumerate("2212311131"):
        ada.teaches(f"Question {number}", digit)
    assert "██░░░░░░░░  20%  lessons 1-5\n████████░░  80%  lessons 6-10" in ada.command("stats")
