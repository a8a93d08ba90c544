"""Teaching by reacting to a reply: with thumbs, and in words."""

import pytest

from tests.fakes import telegram

STANDUP = "When is standup?"


def log(user):
    lessons = user.world.lessons(user.persona_name)
    return [("not " * each.rejected + each.reply) for each in lessons]


def talking(user, reply="On Monday"):
    """The bot's own answer, which is the taught one."""
    user.teaches(STANDUP, reply)
    user.command("talk")
    return user.says(STANDUP)


@pytest.fixture(params=["telegram", "slack"])
def bob(request, live):
    """On a platform with reactions of its own."""
    return live.telegram_user() if request.param == "telegram" else live.slack_user()


def test_a_thumb_up_makes_the_reply_a_lesson_once(ada):
    ada.command("talk")
    answer = ada.says(STANDUP)
    reply = answer.text.removesuffix("   (improvised)")
    assert f"Good reply: {reply}\nKept as lesson 1." in ada.presses(answer, "👍")
    assert "I have that already" in ada.presses(answer, "👍")
    assert log(ada) == [reply]
    ada.command("teach")
    assert ada.says(STANDUP).taught == [reply]


def test_a_thumb_down_brings_other_replies_and_holds_until_it_is_undone(ada):
    offer = ada.presses(talking(ada), "👎")
    assert "Help me with a better reply" in offer
    assert len(offer.candidates) == 5 and "On Monday" not in offer.candidates
    ada.says("0")
    assert ada.says(STANDUP).text != "On Monday"
    assert "2. When is standup? → 👎 On Monday" in ada.command("lessons")
    ada.command("undo")
    assert ada.says(STANDUP).text == "On Monday"


def test_the_help_that_was_asked_for_is_learned(ada):
    talking(ada)
    ada.says("No, that's wrong")
    ada.says("say: On Thursday")
    assert ada.says(STANDUP).text == "On Thursday"
    assert log(ada) == ["On Monday", "not On Monday", "On Thursday"]


@pytest.mark.parametrize("words", ["No, say: At 9:30, in room 4", "no, the answer is At 9:30, in room 4"])
def test_a_correction_teaches_its_reply(ada, words):
    talking(ada)
    told = ada.says(words)
    assert f"In answer to: {STANDUP}\nAt 9:30, in room 4   (learned)" in told and "Undo" in told.buttons
    assert ada.says(STANDUP).text == "At 9:30, in room 4"


def test_a_hint_is_among_the_fresh_replies(ada):
    talking(ada)
    offer = ada.says("no, it moved to Thursday")
    assert "Hint: it moved to Thursday" in offer and "Undo" in offer.buttons
    ada.says(str(offer.candidates.index("It moved to Thursday.") + 1))
    assert ada.says(STANDUP).text == "It moved to Thursday."


def test_a_no_to_the_bots_question_is_conversation(ada):
    talking(ada, "Shall I look it up?")
    assert not ada.says("no").candidates
    assert log(ada) == ["Shall I look it up?"]


def test_auto_takes_reactions_too(ada):
    ada.teaches(STANDUP, "On Monday")
    ada.command("auto")
    ada.says(STANDUP)
    ada.presses(ada.says("Yes, that's right"), "That was feedback")
    ada.says(STANDUP)
    assert len(ada.command("bad").candidates) == 5
    assert log(ada) == ["On Monday", "On Monday", "not On Monday"]


def test_the_platforms_own_reactions_teach_and_taking_one_off_undoes_it(bob):
    answer = talking(bob)
    assert not bob.reacts(answer, "🎉").text
    assert "Kept as lesson 2" in bob.reacts(answer, "👍")
    assert "Forgot lesson 2" in bob.reacts(answer, "👍", withdrawn=True)
    offer = bob.reacts(answer, "👎")
    assert len(offer.candidates) == 5
    assert not bob.reacts(offer, "👍").text
    bob.says(STANDUP)
    assert log(bob) == ["On Monday", "not On Monday"]
    assert "Forgot lesson 3" in bob.reacts(answer, "👎", withdrawn=True)


def test_on_telegram_one_thumb_takes_the_others_place(live):
    ada = live.telegram_user()
    answer = talking(ada)
    ada.reacts(answer, "👍")
    ada.does(lambda: live.telegram.react(ada.id, answer.bubbles[-1], ["👍"], ["👎"]))
    assert log(ada) == ["On Monday", "not On Monday"]


def test_on_telegram_words_are_about_the_message_that_they_answer(live):
    ada = live.telegram_user()
    answer = talking(ada)
    ada.command("auto")
    ada.says("Where is lunch?")
    learned = ada.says("no, say: On Thursday", replying_to=answer)
    assert f"In answer to: {STANDUP}" in learned
    ada.says("say: In the canteen")
    ada.says("that's wrong", replying_to=learned)
    assert log(ada) == ["On Monday", "On Thursday", "In the canteen"]


def test_in_a_slack_thread_a_colleague_can_react_and_a_guest_cannot(live):
    room = f"C{live.new_id()}"
    ada, bob, guest = (
        live.slack_user(channel=room),
        live.slack_user(channel=room),
        live.slack_user(channel=room, is_restricted=True),
    )
    ada.command(f"persona new {room}")
    ada.command("persona kind character")
    ada.persona_name = f"slack:T1/{room}"
    answer = ada.mentions(STANDUP)
    thread = answer.bubbles[-1].thread
    assert not guest.reacts(answer, "👎").text
    assert "Only the teachers" in guest.presses(answer, "👎")
    assert [each.thread for each in bob.reacts(answer, "👎").bubbles] == [thread, thread]
    bob.mentions("no, say: On Friday", thread_ts=thread)
    guest.mentions("no, say: Never", thread_ts=thread)
    assert [each.startswith("not ") or each for each in log(ada)] == [True, "On Friday"]


def test_in_a_telegram_topic_words_judge_the_reply_that_they_answer(live):
    group = -live.new_id()
    ada, bob = live.telegram_user(chat=group, topic=7), live.telegram_user(chat=group, topic=7)
    for command in ("start", "talk"):
        ada.command(f"{command}@{telegram.BOT['username']}")
    first, second = ada.asks(STANDUP), ada.asks("Where is lunch?")
    bob.says("no, say: On Friday", replying_to=first)
    assert bob.reacts(second, "👍").bubbles[-1].thread == "7"
    lessons = live.lessons(f"telegram:{group}/team")
    assert [(each.message, each.feedback) for each in lessons] == [
        (STANDUP, "no, say: On Friday"),
        ("Where is lunch?", "👍"),
    ]
