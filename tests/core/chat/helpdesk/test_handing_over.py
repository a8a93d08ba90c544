"""What enters a helpdesk's inbox, what its asker is told of that, and who hears back."""

from dataclasses import replace

import pytest

from core.chat.events import Found, Removed, Said
from core.domain.chats import KEPT_SECONDS
from core.domain.lookups import Lookup
from core.domain.places import Moment, Place
from tests.support.helpdesks import (
    GROUP,
    PRINTER,
    Colleague,
    hands_over,
    joins,
    open_group_helpdesk,
    public,
    said,
    sent_to_others,
    unsure,
)

HUMAN = Lookup(small_talk="wants_human")


def rooms_told(result, sender):
    return [room for room, _, _ in sent_to_others(result, sender)]


def test_both_sides_are_told_that_a_lesson_shows_a_private_question_to_others(admin, bob):
    unknown = bob.asks("My salary?")
    assert "others may see your question" in said(unknown)
    bob.presses(unknown, "Send it")
    assert "This was asked in private" in said(admin.command("inbox"))


def test_an_asker_is_told_of_teachers_who_came_by_a_code(admin, bob):
    admin.command("persona share teach")
    assert "my owner and their teachers" in said(bob.asks("My salary?"))


def test_sending_twice_does_not_hand_over_an_earlier_private_question(admin, bob):
    bob.asks("My salary?")
    bob.asks("Parking?")
    assert [bool(bob.command("send").refusal) for _ in range(2)] == [False, True] and admin.waiting == ["Parking?"]


def test_an_expired_question_leaves_its_askers_state_and_cannot_be_sent(memory, bob):
    unknown = bob.asks("My salary?")
    memory.seconds_ahead = KEPT_SECONDS + 1
    assert not bob.command("help").chat.state.questions and bob.presses(unknown, "Send it").refusal


@pytest.mark.parametrize("is_public", [False, True])
def test_a_wish_for_a_human_after_an_unanswered_question_is_about_that_question(admin, bob, is_public):
    bob = bob.at(public("1")) if is_public else bob
    bob.asks("printer?", PRINTER)
    bob.asks("Alarm?") if is_public else hands_over(bob, "Alarm?")
    assert 'look at "Alarm?"' in said(bob.asks("A human, please", HUMAN))
    assert admin.waiting == ["Alarm?"] and "2 asked, 1 answered at once" in said(admin.command("stats"))


@pytest.mark.parametrize("change", ["asks again elsewhere", "withdraws"])
def test_a_personal_reply_goes_only_to_the_asker_whom_the_teacher_was_shown(memory, admin, bob, cy, change):
    suggested = bob.at(public("1")).asks("My badge?", unsure("My badge?"))
    hands_over(cy, "My badge?")
    admin.command("inbox")
    hands_over(bob, "My badge?") if change != "withdraws" else bob.at(public("1")).presses(suggested, "1.")
    assert rooms_told(admin.command("inbox reply Bob, it is ready."), admin) == ["bob"] * (change != "withdraws")


def test_a_teacher_is_told_if_a_reply_could_not_be_sent(memory, admin):
    admin.command("persona guests on")
    hands_over(Colleague(memory, "guest", guest=True), "Door code?")
    admin.command("persona guests off")
    admin.command("inbox")
    assert "nothing was sent" in said(admin.command("inbox reply 4711"))


def test_suggestions_that_are_declined_after_the_answer_came_do_not_bring_it_again(admin, bob):
    bob = bob.at(public("1"))
    suggested = bob.asks("Alarm?", unsure("Alarm?"))
    admin.command("inbox")
    admin.asks("Ask security.")
    assert bob.presses(suggested, "None").refusal and admin.waiting == []


def test_a_message_that_was_proposed_reported_and_asked_again_is_answered_once(admin, bob):
    bob = bob.at(public("1"))
    bob.presses(bob.presses(bob.asks("print", unsure("print")), "1."), "👎")
    assert admin.waiting == ["print"]
    bob.asks("print")
    admin.command("inbox")
    assert rooms_told(admin.asks("Use the app."), admin) == ["C1"] and admin.waiting == []


def test_accepting_a_wording_for_an_answer_that_was_merged_since_bothers_nobody(admin, bob):
    bob = bob.at(public("1"))
    bob.presses(bob.asks("print", unsure("print")), "1.")
    admin.command("answer 2 merge 1")
    assert not sent_to_others(admin.presses(admin.command("inbox"), "1"), admin)


def test_an_answer_found_for_a_report_asks_about_the_other_wordings(admin, bob):
    bob = bob.at(public("1"))
    bob.presses(bob.asks("printer?", PRINTER), "👎")
    admin.command("inbox")
    request = admin.does(Said("/inbox search wifi", Moment(1))).chat.state.request
    assert "Answer 1 still gives the old reply" in said(admin.presses(admin.does(Found(request.id, (2,))), "1"))


def test_a_typed_answer_counts_where_the_chat_uses_another_helpdesk(memory, admin, bob, cy):
    cy.at(public(room="C2")).command("persona new hr")
    bob.at(public("1", "C2")).asks("Holidays?")
    memory.seconds_ahead = 400
    (note,) = cy.at(public(room="C2")).notices()
    cy.told.append(note)
    cy.presses(cy, "Open")
    assert rooms_told(cy.asks("Thirty days."), cy) == ["C2"]


def test_skipping_an_item_does_not_release_a_colleagues_hold_on_it(memory, admin, bob):
    hands_over(bob, "Alarm?")
    admin.command("inbox")
    memory.seconds_ahead = 601
    Colleague(memory, "other", admin=True).command("inbox")
    admin.command("skip")
    assert "Another teacher" in said(Colleague(memory, "third", admin=True).command("inbox"))


def test_a_group_is_shown_only_what_was_asked_in_it_and_can_answer_that_for_everyone(memory):
    admin, dee = open_group_helpdesk(memory), Colleague(memory, "dee", Place("telegram", "dee"))
    joins(dee, admin, "use")
    hands_over(dee, "alarm")
    assert "/persona share teach" in said(admin.command("inbox"))
    Colleague(memory, "eve", GROUP).asks("Alarm?")
    offer = said(admin.command("inbox"))
    assert "eve" in offer and "dee" not in offer and "alarm" not in offer
    assert rooms_told(admin.asks("Ask security."), admin) == ["dee", "-5"]


def test_one_persons_messages_to_a_channel_are_not_shown_in_anothers(memory):
    admin, topic = open_group_helpdesk(memory), replace(GROUP, is_restricted=True)
    hands_over(Colleague(memory, "dee", replace(topic, thread="direct-1")), "My salary?")
    assert "salary" not in said(admin.at(replace(topic, thread="direct-2")).command("inbox"))
    assert "salary" in said(admin.at(replace(topic, thread="direct-1")).command("inbox"))


def test_no_answer_goes_to_a_group_that_is_no_longer_enabled(memory):
    admin = open_group_helpdesk(memory)
    at_home = admin.at(Place("telegram", "admin"))
    joins(at_home, admin, "teach")
    Colleague(memory, "eve", GROUP).asks("Alarm?")
    admin.does(Removed())
    at_home.command("inbox")
    assert not sent_to_others(at_home.asks("Ask security."), at_home)
