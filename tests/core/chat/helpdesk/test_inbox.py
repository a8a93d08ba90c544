"""What a helpdesk's staff do with its inbox, and how answers get back to those who asked."""

from core.chat.events import Found, Said, Taught
from core.chat.helpdesk import inbox
from core.domain.chats import KEPT_SECONDS
from core.domain.inbox import item_id
from core.domain.places import Moment, Place
from core.domain.text.formatted_text import FormattedText
from tests.support.helpdesks import PRINTER, Colleague, hands_over, public, said, sent_to_others, unsure


def answer_to(message, reply):
    return f'You asked "{message}", and now I have an answer:\n{reply}'


def review(admin, questions, answers=(), same_as=()):
    """Record a worker's review, in which the questions are named by their messages."""
    ids = {message: item_id("question", message) for message in questions}
    sure, same = {ids[x]: y for x, y in dict(answers).items()}, {ids[x]: ids[y] for x, y in dict(same_as).items()}
    by_id = {its_id: message for message, its_id in ids.items()}
    return admin.store.apply(admin.place, admin.person, lambda x: inbox.reviewed(x, x.persona, by_id, sure, same))


def test_the_most_asked_comes_first_and_its_answer_goes_once_to_each_asker_where_they_asked(admin, bob, cy):
    hands_over(bob, "Parking?")
    hands_over(bob, "Alarm?")
    for thread in ("1", "2"):
        cy.at(public(thread)).asks("alarm")
    offer = said(admin.command("inbox"))
    assert '#1 bob, in a private chat, less than a minute ago: "Alarm?"' in offer and "#2 cy, in #C1," in offer
    assert sent_to_others(taught := admin.asks("Ask security."), admin) == [
        ("bob", "", answer_to("Alarm?", "Ask security.")),
        ("C1", "2", answer_to("alarm", "Ask security.")),
    ]
    assert "went to the 2 people who asked. 1 item is waiting." in said(taught)
    assert admin.lessons[-1].turn.message == "Alarm?" and admin.waiting == ["Parking?"]


def test_the_inbox_is_for_owners_and_named_teachers(admin, bob, cy):
    admin.does(Said("/persona teachers everyone bob", Moment(1), mentioned=(bob.person,)))
    assert [bool(each.command("inbox").refusal) for each in (admin, bob, cy)] == [False, False, True]


def test_a_private_question_is_not_shown_to_the_channel_in_which_it_is_answered(admin, bob):
    hands_over(bob, "My salary?")
    admin = admin.at(public())
    result = admin.presses(admin.command("inbox"), "2")
    assert [each.message.place.room for each in result.told if each.message.audience == "room"] == ["bob"]


def test_two_teachers_never_answer_one_item(memory, admin, bob):
    other = Colleague(memory, "other", admin=True)
    hands_over(bob, "Alarm?")
    admin.command("inbox")
    assert said(other.command("inbox")) == "Another teacher has the 1 waiting item open."
    memory.seconds_ahead = 601
    other.command("inbox")
    assert len(sent_to_others(other.asks("First."), other)) == 1
    assert "no longer in the inbox" in said(late := admin.asks("Second.")) and not sent_to_others(late, admin)
    assert admin.lessons[-1].reply == "First."


def test_a_teacher_can_reply_to_one_asker_without_teaching(admin, bob, cy):
    hands_over(bob, "My badge?")
    hands_over(cy, "My badge?")
    admin.command("inbox")
    assert sent_to_others(admin.command("inbox reply #2 It is ready."), admin) == [
        ("cy", "", answer_to("My badge?", "It is ready."))
    ]
    assert len(admin.lessons) == 2 and "bob, in a private chat" in said(admin.command("inbox"))


def test_a_teacher_can_search_the_answers_and_pick_one_for_the_item(admin, bob):
    hands_over(bob, "Paper jam")
    admin.command("inbox")
    request = admin.does(Said("/inbox search printer", Moment(1))).chat.state.request
    picked = admin.presses(admin.does(Found(request.id, (1,))), "1")
    assert sent_to_others(picked, admin) == [("bob", "", answer_to("Paper jam", "On the second floor."))]
    assert (admin.lessons[-1].message, admin.lessons[-1].answer) == ("Paper jam", 1)


def test_dismissing_tells_the_asker_and_skipping_keeps_the_item_for_last(admin, bob):
    hands_over(bob, "First?")
    hands_over(bob, "Second?")
    admin.presses(admin.command("inbox"), "Skip")
    dismissed = admin.presses(admin.command("inbox"), "Dismiss")
    assert sent_to_others(dismissed, admin) == [("bob", "", 'Sorry, my teachers have no answer to "Second?".')]
    assert '"First?"' in said(admin.command("inbox"))


def test_a_drill_goes_through_the_same_list(admin, bob):
    hands_over(bob, "First?")
    hands_over(bob, "Second?")
    assert '"First?"' in said(admin.command("drill")) and '"Second?"' in said(admin.asks("Yes, first."))
    assert said(admin.asks("Yes, second.")).endswith("The inbox is empty.")


def test_a_proposed_wording_is_added_with_one_pick_and_bothers_nobody(admin, bob):
    bob = bob.at(public("1"))
    bob.presses(bob.asks("print stuff", unsure("print stuff")), "1.")
    assert not sent_to_others(admin.presses(admin.command("inbox"), "1"), admin)
    assert (admin.lessons[-1].message, admin.lessons[-1].answer) == ("print stuff", 1)


def test_a_new_reply_to_a_report_reaches_its_asker_and_asks_about_the_other_wordings(admin, bob):
    bob = bob.at(public("1"))
    bob.presses(bob.asks("printer?", PRINTER), "👎")
    admin.command("inbox")
    result = admin.asks("It has moved.")
    assert sent_to_others(result, admin) == [("C1", "1", answer_to("printer?", "It has moved."))]
    assert "Answer 1 still gives the old reply" in said(result)


def test_a_lesson_given_anywhere_answers_those_who_wait_for_that_message(admin, bob):
    hands_over(bob, "Alarm?")
    admin.command("alarm")
    assert len(sent_to_others(admin.asks("Ask security."), admin)) == 1 and admin.waiting == []


def test_a_review_joins_similar_questions_and_answers_those_that_memory_is_now_sure_of(admin, bob, cy):
    for user, message in ((bob, "Alarm?"), (cy, "The alarm?"), (cy, "Printing?")):
        user.at(public(message)).asks(message, unsure(message))
    for _ in range(2):
        effects = review(admin, ["Alarm?", "The alarm?", "Printing?"], {"Printing?": (1,)}, {"The alarm?": "Alarm?"})
    assert not effects and admin.waiting == ["Alarm?"]
    cy.at(public("The alarm?")).asks("0")  # her question is now part of another item, and must not enter again
    admin.command("inbox")
    assert len(sent_to_others(admin.asks("Ask security."), admin)) == 2 and admin.waiting == []


def test_one_asker_can_have_only_so_many_waiting(admin, bob, cy):
    for number in range(inbox.MAX_FOR_ONE_ASKER + 1):
        last = bob.at(public(str(number))).asks(f"Question {number}?")
    assert "waiting already" in said(last) and "passed it" in said(cy.at(public("x")).asks("Mine?"))
    assert len(admin.waiting) == inbox.MAX_FOR_ONE_ASKER + 1


def test_a_guest_whose_access_has_ended_gets_no_answer(memory, admin):
    admin.command("persona guests on")
    hands_over(Colleague(memory, "guest", guest=True), "Door code?")
    admin.command("persona guests off")
    admin.command("inbox")
    assert not sent_to_others(admin.asks("4711 at the back."), admin)


def test_a_question_expires(memory, admin, bob):
    hands_over(bob, "Alarm?")
    memory.seconds_ahead = KEPT_SECONDS + 1
    assert not admin.notices() and not memory.inbox(admin.persona)


def test_stats_count_each_question_once(memory, admin, bob):
    bob.asks("printer?", PRINTER)
    bob.asks("Private?")
    bob = bob.at(public("1"))
    bob.presses(bob.asks("print", unsure("print")), "1.")
    bob.presses(bob.asks("Alarm?", unsure("Alarm?")), "None")
    bob.asks("Parking?")
    memory.seconds_ahead = 300
    admin.command("inbox")
    admin.asks("Ask security.")
    text = said(admin.command("stats"))
    assert "5 asked, 1 answered at once, 1 by a suggestion, 2 handed over (1 still waiting), 1 not answered" in text
    assert "median wait for a teacher was 5 minutes" in text and "Most given:\n  2 × answer 1" in text


def test_a_colleagues_message_becomes_a_lesson_by_a_form(admin, bob):
    bob.at(public("1")).asks("Alarm?")
    result = admin.at(public("1")).does(Taught("Alarm?", FormattedText("Ask security.")))
    assert sent_to_others(result, admin) == [("C1", "1", answer_to("Alarm?", "Ask security."))]


def test_teach_as_a_reply_asks_for_the_question(memory):
    ada = Colleague(memory, "ada", Place("telegram", "1"))
    assert "Which question" in said(ada.does(Said("/teach", Moment(1), quoted=FormattedText("At noon."))))
    ada.asks("When is lunch?")
    assert [(each.message, each.reply) for each in ada.lessons] == [("When is lunch?", "At noon.")]
