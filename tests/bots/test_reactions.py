"""Teaching by reacting to a reply: with thumbs, and in words."""

from dataclasses import replace

import pytest

from core.chat.events import Mentioned, Moment, Proposed, Reacted, Said
from core.domain.lessons import Candidate, Turn
from tests.fakes import telegram
from tests.support.chats import CANDIDATES, ChatUser, channel
from tests.support.world import everything_in

STANDUP = "When is standup?"


def log(user):
    lessons = user.lessons if isinstance(user, ChatUser) else user.world.lessons(user.persona_name)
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
    assert f"Good reply: {answer.text}\nKept as lesson 1." in ada.presses(answer, "👍")
    assert "I have that already" in ada.presses(answer, "👍")
    assert log(ada) == [answer.text]
    ada.command("teach")
    assert ada.says(STANDUP).taught == [answer.text]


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
    ada.says("On Thursday")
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
    ada.says("Yes, that's right")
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
    ada.says("In the canteen")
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


@pytest.fixture
def sitter(store):
    """Someone who has just been told "One"."""
    sitter = ChatUser(store)
    sitter.says("/talk")
    sitter.says(STANDUP)
    return sitter


def test_words_that_were_no_feedback_can_be_sent_as_a_message(sitter):
    sitter.says("that's wrong")
    request = sitter.does(Said("/next", Moment(1))).chat.desk.request
    assert (request.message, request.style) == ("that's wrong", "reply")
    assert [each.turn.message for each in request.context] == [STANDUP]
    assert log(sitter) == []


def test_a_correction_can_be_undone_and_given_again(sitter):
    sitter.says("no, say: Thrusday quokka")
    sitter.says("/undo")
    assert b"quokka" not in everything_in(sitter.store.client)
    sitter.says("no, say: Thursday")
    assert [(each.message, each.reply, each.candidates) for each in sitter.lessons] == [(STANDUP, "Thursday", ("One",))]


@pytest.mark.parametrize("command", ["/undo", "/forget 1", "/erase yes"])
def test_a_hint_that_is_taken_back_is_in_no_key(sitter, command):
    sitter.says("no, it moved to the quokka room")
    sitter.says(command)
    assert b"quokka" not in everything_in(sitter.store.client)


def test_a_forgotten_reply_leaves_its_rejection_too(store):
    ada = ChatUser(store)
    ada.teaches("Your number?", "call 555-quokka")
    ada.says("/talk")
    ada.says("Number of the office?", candidates=(Candidate("Sure, call 555-quokka any time"),))
    ada.says("no, that one is on the door")
    ada.says("/forget 1")
    assert b"quokka" not in everything_in(store.client)
    assert [each.hint for each in ada.lessons] == ["that one is on the door"]


def test_words_are_never_about_a_reply_before_the_last_message(sitter):
    sitter.says("/auto")
    sitter.says("Where is lunch?")
    sitter.says("0")
    assert sitter.says("that's wrong").chat.desk.offer.request.message == "that's wrong"
    assert log(sitter) == []


@pytest.mark.parametrize("command", ["/forget all", "/erase", "/persona delete"])
def test_a_no_to_a_confirmation_is_no_feedback(sitter, command):
    sitter.says(command)
    sitter.says("no")
    assert log(sitter) == []


def test_words_long_after_a_reply_are_a_message(sitter, monkeypatch):
    monkeypatch.setattr("core.chat.hearing.RECENT_SECONDS", 0)
    sitter.says("that's wrong")
    assert log(sitter) == []


def test_bad_is_not_about_an_earlier_reply_while_an_offer_is_open(store):
    ada = ChatUser(store)
    ada.teaches("Where is lunch?", "In the canteen")
    ada.says(STANDUP)
    assert "pick a reply" in ada.says("/bad").refusal


def test_undoing_an_old_reaction_leaves_words_with_the_last_reply(sitter):
    sitter.says("/good")
    sitter.says("Where is lunch?")
    sitter.says("/undo")
    sitter.says("no, say: In the canteen")
    assert [each.message for each in sitter.lessons] == ["Where is lunch?"]


def test_words_that_have_a_taught_reply_get_it(sitter):
    sitter.says("/teach")
    sitter.teaches("Good job", "Thank you")
    sitter.says("/talk")
    sitter.says(STANDUP)
    assert sitter.says("good job!").effects[-1].reply
    assert log(sitter) == ["Thank you"]


@pytest.mark.parametrize("words", ["/good", "yes, that's right"])
def test_praise_after_a_rejection_does_not_teach_the_rejected_reply(sitter, words):
    sitter.says("no, it moved to Thursday")
    sitter.says("0")
    sitter.says(words)
    assert log(sitter) == ["not One"]


@pytest.mark.parametrize("words", ["No, that's wrong", "👍", "no, it moved to Thursday"])
def test_a_verdict_on_an_offer_in_auto_is_not_its_reply(sitter, words):
    sitter.says("/auto")
    sitter.says("When is lunch?")
    assert "say:" in sitter.says(words).refusal


def test_a_forgotten_hint_leaves_no_rewording_in_the_log(sitter):
    sitter.says("no, it moved to the quokka room", candidates=(Candidate("Try quokka's"), Candidate("Upstairs")))
    sitter.says("2")
    sitter.says("/forget 1")
    assert "quokka" not in str(sitter.lessons)


def test_undoing_a_correction_spares_a_reply_that_holds_its_words(sitter):
    sitter.says("When is lunch?", candidates=(Candidate("It is on Thursday or Monday"),))
    sitter.says("no, say: On Thursday")
    sitter.says("/undo")
    assert not sitter.says("/bad").refusal


def test_a_correction_names_the_other_lessons_with_the_old_reply(store):
    ada = ChatUser(store)
    for message in (STANDUP, "Standup time?"):
        ada.teaches(message, "On Monday")
    ada.says("/talk")
    ada.says(STANDUP, candidates=(Candidate("On Monday", taught=True),))
    ada.says("no, say: On Thursday")
    assert "still taught for other messages, as in lesson 2." in ada.told[-1].note


def test_while_teaching_words_are_only_messages_and_answers(store):
    ada = ChatUser(store)
    ada.teaches("The earth is flat", "No, that's wrong")
    ada.says("No, say: hello")
    ada.says("no, the answer is 4")
    assert log(ada) == ["No, that's wrong", "no, the answer is 4"]


@pytest.mark.parametrize(
    ("message", "typed", "learned"),
    [
        (STANDUP, "No, say: Thursday", "Thursday"),
        (STANDUP, "say: No, that's wrong", "No, that's wrong"),
        (STANDUP, "It should be on Thursday", "It should be on Thursday"),
        (STANDUP, "no, it moved to Thursday", "hint"),
        *((STANDUP, words, None) for words in ("no, that's wrong", "Sure", "no", "👎", "Where is lunch?", STANDUP)),
        *((STANDUP, words, None) for words in ("is there parking", "never mind", "the first one", "bye")),
        (STANDUP, "When the bell rings.", "When the bell rings."),
        (STANDUP, "You should say Thursday", "Thursday"),
        (STANDUP, "Wrong, it's on Thursday", "hint"),
        ("How are you?", "Great, thanks", "Great, thanks"),
        ("Is standup on Monday?", "No", "No"),
        ("Is standup on Monday?", "No, it moved to Thursday", "No, it moved to Thursday"),
        ("Is standup on Monday?", "A relevant fact is that it moved to Thursday", "hint"),
    ],
)
def test_what_is_typed_when_the_bot_has_asked_for_help(sitter, message, typed, learned):
    sitter.says(f"/ask {message}")
    sitter.says("/bad")
    sitter.says(typed)
    assert ["hint" if each.hint else each.reply for each in sitter.lessons[1:]] == [learned] * bool(learned)


def test_a_locked_persona_takes_no_reaction(sitter):
    turn = sitter.told[-1].turn
    sitter.says("/persona lock")
    assert "locked" in sitter.says("/bad").refusal
    assert not sitter.does(Reacted(turn, up=True)).effects
    sitter.says("no, say: Never")
    assert log(sitter) == []


def test_a_reaction_keeps_other_peoples_messages_out_of_its_context(store):
    thread = replace(channel(), thread="1")
    ada, bob = ChatUser(store, "ada", thread), ChatUser(store, "bob", thread)
    for message in ("A private matter", STANDUP):
        ada.does(Proposed(ada.does(Mentioned(message)).chat.desk.request.id, CANDIDATES))
    bob.does(Mentioned("Correct!"))
    (lesson,) = bob.lessons
    assert (lesson.teacher, lesson.context) == ("slack:bob", (Turn("", "One"),))
