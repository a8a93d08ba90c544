"""The upkeep of answers in chat, with no Redis."""

import pytest

from core.chat.events import Edited, Found, Proposed, Said
from core.domain.lessons import Candidate, Lesson
from core.domain.lookups import Lookup
from core.domain.places import Moment
from core.domain.text.formatting import Span
from tests.support.chats import ChatUser, channel

WORDINGS = ("Guest wifi password?", "How do visitors get online?", "wifi for guests")


@pytest.fixture
def ada(memory):
    """Someone who has taught one password for three wordings."""
    ada = ChatUser(memory)
    for wording in WORDINGS:
        ada.teaches(wording, "It is sunflower7")
    return ada


def given(user, message):
    lessons = user.looks(lambda context: context.reader.answers(context.persona).given_for(Lesson(message, "")))
    return [lesson.reply for lesson in lessons]


def press(user, label):
    return user.taps(next(x.action for told in reversed(user.told) for x in told.buttons if told.label(x) == label))


def asks(user, message, *numbers):
    """Ask in /talk, and let a worker be sure of some answers that take turns. Its copy of their text is stale."""
    request = user.does(Said(f"/ask {message}", Moment(1))).chat.state.request
    stale = (Candidate("stale", True, numbers[0]), Candidate("Generated"))
    return user.does(Proposed(request.id, stale, "test-model", True, Lookup((numbers,)))).told[-1]


def test_the_same_text_is_one_answer_with_several_wordings(ada):
    assert "1. Guest wifi password? → It is sunflower7 (and 2 more wordings)" in ada.says("/answers").told[-1].text
    shown = ada.says("/answer 1").told[-1].text
    assert all(wording in shown for wording in WORDINGS) and "Taught by ada on 20" in shown


@pytest.mark.parametrize("reply", ["Yes.", "No, sorry", "42", "да"])
def test_a_general_reply_is_an_answer_of_its_own_for_each_message(memory, reply):
    ada = ChatUser(memory)
    for message in ("Parking?", "Dogs?", "parking"):
        ada.teaches(message, reply)
    assert [lesson.answer for lesson in ada.lessons] == [1, 2, 1]


def test_a_reply_in_another_letter_case_is_another_answer(ada):
    ada.teaches("Staff wifi?", "It is Sunflower7")
    assert ada.lessons[-1].answer == 2


def test_an_edit_holds_for_every_wording_until_it_is_undone(ada):
    ada.says("/edit 1 It is tulip9")
    assert [given(ada, wording) for wording in WORDINGS] == [["It is tulip9"]] * 3
    assert "Edited by ada" in ada.says("/answer 1").told[-1].text
    press(ada, "Undo")
    assert [given(ada, wording) for wording in WORDINGS] == [["It is sunflower7"]] * 3


def test_an_edit_without_a_text_takes_the_next_words_or_can_be_skipped(ada):
    assert "It is sunflower7" in ada.says("/edit 1").told[-1].text
    ada.says("/skip")
    assert ada.says("Hello").chat.state.offer
    ada.says("/edit 1")
    ada.says("It is tulip9")
    assert given(ada, WORDINGS[0]) == ["It is tulip9"] and ada.says("Hello").chat.state.offer


def test_formatting_is_kept_for_the_part_of_the_words_that_is_the_reply(ada):
    ada.does(Said("/edit 1 Fill in this form", Moment(1), formatting=(Span("link", 16, 25, "https://example.org"),)))
    ada.says("/talk")
    assert asks(ada, WORDINGS[1], 1).content.formatting == (Span("link", 8, 17, "https://example.org"),)


def test_a_pick_from_an_offer_that_is_older_than_an_edit_teaches_the_new_text(ada):
    ada.says("Visitor network?", (Candidate("It is sunflower7", True, 1),))
    ada.does(Edited(ada.persona.id, 1, "It is tulip9"))
    ada.says("1")
    assert (ada.lessons[-1].answer, ada.lessons[-1].reply) == (1, "It is tulip9")


def test_praise_for_a_reply_that_was_edited_since_does_not_bring_it_back(ada):
    ada.says("/talk")
    asks(ada, WORDINGS[0], 1)
    ada.says("/edit 1 It is tulip9")
    assert "has been changed since" in press(ada, "👍").refusal


def test_a_retired_answer_is_not_given_and_brings_back_no_older_one(ada):
    ada.teaches(WORDINGS[0], "Ask at the desk")
    ada.says("/retire 2")
    assert given(ada, WORDINGS[0]) == [] and "Ask at the desk" not in ada.says("/answers").told[-1].text
    ada.says("/talk")
    assert asks(ada, WORDINGS[0], 2).text == "Generated"
    ada.says("/edit 2 Ask at reception")
    assert given(ada, WORDINGS[0]) == ["Ask at reception"]


def test_a_correction_asks_whether_it_holds_for_all_wordings(ada):
    assert (
        'old reply for its 2 other wordings, such as "How do' in ada.teaches(WORDINGS[0], "It is tulip9").told[-1].text
    )
    press(ada, "Use it for all")
    assert [given(ada, wording) for wording in WORDINGS] == [["It is tulip9"]] * 3
    assert ada.says("/answers").told[-1].text.count("→") == 1
    ada.says("/undo")
    assert [given(ada, wording)[0] for wording in WORDINGS] == ["It is tulip9", "It is sunflower7", "It is sunflower7"]


def test_an_old_button_for_all_wordings_does_not_undo_a_later_edit(ada):
    ada.teaches(WORDINGS[0], "It is tulip9")
    ada.says("/edit 1 It is daisy3")
    assert "has been changed since" in press(ada, "Use it for all").refusal


def test_a_rejection_for_a_new_wording_can_retire_the_answer_for_all(ada):
    ada.says("/talk")
    asks(ada, "visitor internet", 1)
    ada.says("/bad")
    ada.says("/all")
    assert [given(ada, wording) for wording in WORDINGS] == [[]] * 3


def test_forgetting_one_wording_says_that_the_reply_lives_on(ada):
    assert "lives on as answer 1" in ada.says("/forget 1").told[-1].text
    press(ada, "Retire")
    assert given(ada, WORDINGS[1]) == []


def test_wordings_are_added_and_detached_and_answers_merged(ada):
    ada.teaches("Printer?", "On floor 2")
    ada.says("/answer 2 add Where can I print?")
    ada.says("/answer 1 detach 2")
    ada.says("/answer 2 detach printer")
    assert [given(ada, each) for each in ("where can i print", WORDINGS[1], "Printer?")] == [["On floor 2"], [], []]
    ada.says("/answer 1 merge 2")
    assert given(ada, "Where can I print?") == ["It is sunflower7"]
    assert ada.says("/answer 2").told[-1].text.startswith("Answer 1:")
    assert "already" in ada.says("/answer 2 merge 1").refusal


def test_variants_take_turns_and_confirming_one_keeps_the_others(memory):
    ada = ChatUser(memory)
    for joke in ("A duck walks in", "Knock knock", "Two fish in a tank"):
        ada.teaches("Tell me a joke", joke)
        ada.says("/variant")
    ada.says("/talk")
    told = [asks(ada, "Tell me a joke", 1, 2, 3).text for _ in range(6)]
    assert told == ["A duck walks in", "Knock knock", "Two fish in a tank"] * 2
    ada.says("/good")
    assert len(given(ada, "Tell me a joke")) == 3
    assert "It has been given 2 times." in ada.says("/answer 1").told[-1].text


def test_the_list_and_a_search_come_in_pages(memory):
    ada = ChatUser(memory)
    for number in range(1, 14):
        ada.teaches(f"Question {number}", f"Reply number {number}")
    ada.says("/retire 2")
    assert "11. Question 11" in ada.says("/answers").told[-1].text
    assert press(ada, "More").told[-1].text.count("→") == 2
    request = ada.does(Said("/answers reply", Moment(1))).chat.state.request
    assert (request.style, request.message) == ("search", "reply")
    assert "\n13. Question 13" in ada.does(Found(request.id, tuple(range(13, 0, -1)))).told[-1].text
    assert press(ada, "More").told[-1].text.count("→") == 2


@pytest.mark.parametrize(
    "line", ["/answers", "/answers wifi", "/answer 1", "/edit 1 x", "/retire 1", "/answer 1 add y"]
)
def test_only_teachers_read_or_change_answers(memory, line):
    ChatUser(memory, "ada", channel()).teaches("Wifi?", "On the fridge")
    assert "Only the teachers" in ChatUser(memory, "gus", channel(), guest=True).says(line).refusal
