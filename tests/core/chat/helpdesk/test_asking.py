"""What an asker of a helpdesk gets."""

from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.chat.events import Proposed, Reacted, Said
from core.domain.lessons import Turn
from core.domain.lookups import Lookup
from core.domain.outgoing import OpenOffer
from core.domain.places import Moment
from tests.support.chats import CANDIDATES
from tests.support.helpdesks import (
    GROUP,
    PRINTER,
    WIFI,
    Colleague,
    labels,
    open_group_helpdesk,
    open_helpdesk,
    public,
    said,
    unsure,
)
from tests.support.stores import MemoryStore


def test_a_first_direct_message_gets_the_helpdesks_answer_and_a_follow_up_is_no_lesson(admin, bob):
    assert said(bob.asks("printer?", PRINTER)) == "On the second floor."
    assert said(bob.asks("and the wifi?", WIFI)) == "Ask at reception."
    assert len(admin.lessons) == 2 and bob.persona == admin.persona


def test_direct_messages_move_to_the_helpdesk_once_it_has_an_answer_unless_one_chose_or_taught(memory):
    idle, chooser, teacher = (Colleague(memory, name) for name in ("idle", "chooser", "teacher"))
    idle.command("persona")
    chooser.command("persona slack")
    teacher.asks("Hello")
    teacher.asks("Hi there")
    open_helpdesk(memory)
    assert [each.persona.name for each in (idle, chooser, teacher)] == ["team", "slack", "slack"]


def test_a_private_question_enters_the_inbox_only_at_a_tap_that_says_who_will_see_it(admin, bob):
    admin.does(Said("/persona teachers Tia", Moment(1), mentioned=(Colleague(admin.store, "Tia").person,)))
    unknown = bob.asks("What is the alarm code?")
    assert "I don't know that yet." in said(unknown) and "seen by Tia and my owners" in said(unknown)
    assert admin.waiting == []
    bob.presses(unknown, "Send it")
    assert admin.waiting == ["What is the alarm code?"]
    assert bob.presses(unknown, "Send it").refusal


@pytest.mark.parametrize(("place", "enters"), [(public("1"), True), (public("1", is_restricted=True), False)])
@pytest.mark.parametrize("is_unsure", [False, True])
def test_only_a_public_question_enters_by_itself_also_if_its_suggestions_are_ignored(
    admin, bob, place, enters, is_unsure
):
    bob.at(place).asks("Alarm?", unsure("Alarm?") if is_unsure else None)
    assert admin.waiting == ["Alarm?"] * enters


def test_a_tapped_suggestion_gives_its_answer_and_proposes_a_wording_that_teaches_nothing(admin, bob, cy):
    bob = bob.at(public("1"))
    suggested = bob.asks("print stuff", unsure("print stuff"))
    assert labels(suggested) == ["1. Where is the printer?", "2. What is the wifi password?", "None of these"]
    assert "person who asked" in cy.at(bob.place).presses(suggested, "1.").refusal
    assert said(bob.presses(suggested, "1.")).endswith("On the second floor.")
    assert len(admin.lessons) == 2 and "chose answer 1" in said(admin.command("inbox"))
    assert admin.waiting == ["print stuff"]


def test_a_likely_other_question_stands_under_an_answer_and_counts_as_a_suggestion(admin, bob):
    answered = bob.asks("print code", replace(PRINTER, suggestions=unsure("").suggestions[1:]))
    assert labels(answered) == ["👍", "👎", "Or: What is the wifi password?"]
    assert said(bob.presses(answered, "Or:")).endswith("Ask at reception.")
    assert "1 asked, 0 answered at once, 1 by a suggestion" in said(admin.command("stats"))


def test_a_suggestion_can_be_chosen_by_its_digit_and_stays_private(admin, bob):
    bob.asks("print stuff", unsure("print stuff"))
    assert said(bob.asks("2")).endswith("Ask at reception.") and admin.waiting == []


def test_a_suggestion_that_was_edited_or_retired_meanwhile_gives_no_old_text(admin, bob):
    first, second = (bob.asks(message, unsure(message)) for message in ("one", "two"))
    admin.command("edit 1 In the basement.")
    admin.command("retire 2")
    assert said(bob.presses(first, "1.")).endswith("In the basement.")
    assert said(bob.presses(second, "2.")).startswith("I don't know that yet.")


def test_an_owner_can_reword_the_line_and_name_a_contact(admin, bob):
    assert bob.command("persona unknown Nope").refusal
    admin.command("persona unknown No idea, {sorry}.")
    admin.command("persona contact Tia in room 4")
    text = said(bob.asks("Alarm?"))
    assert text.startswith("No idea, {sorry}.") and text.endswith("You can also ask Tia in room 4.")


def test_small_talk_gets_a_line_and_reaches_no_inbox(admin, bob):
    bob = bob.at(public("1"))
    assert said(bob.asks("hi", Lookup(small_talk="greeting"))) == "Hi! What would you like to know?"
    assert admin.waiting == []


def test_two_answers_to_one_message_can_each_get_a_thumb(bob):
    both = bob.asks("printer and wifi?", Lookup(((1,), (2,))))
    assert [said(bob.taps(each.buttons[0].action)) for each in both.told] == ["Glad that helped."] * 2


def test_a_wish_for_a_human_hands_over_the_question_before_it(admin, bob):
    bob = bob.at(public("1"))
    bob.asks("printer?", PRINTER)
    assert "passed it" in said(bob.asks("Can I talk to a human", Lookup(small_talk="wants_human")))
    assert admin.waiting == ["printer?"]


@pytest.mark.parametrize("how", ["button", "emoji", "that's wrong", "No, that didn’t help.", "не помогло"])
def test_an_askers_thumb_down_is_a_report_and_never_a_lesson(admin, bob, how):
    bob = bob.at(public("1"))
    answered = bob.asks("printer?", PRINTER)
    assert labels(answered) == ["👍", "👎"]
    for _ in range(2):
        if how == "button":
            bob.presses(answered, "👎")
        elif how == "emoji":
            bob.does(Reacted(Turn("printer?", "On the second floor.").id, up=False))
        else:
            bob.asks(how)
    assert len(admin.lessons) == 2 and admin.waiting == ["printer?"]
    assert "Most disliked:\n  1 × answer 1" in said(admin.command("stats"))


def test_only_the_staffs_reactions_teach(admin, bob):
    for user in (bob, admin):
        user.presses(user.asks(f"printer, {user.person.name}?", PRINTER), "👍")
    assert [each.message for each in admin.lessons[2:]] == ["printer, admin?"]


def test_the_command_brings_any_member_an_offer_but_their_next_words_are_a_question(admin, bob):
    assert isinstance(bob.command("Where is lunch?").told[-1].content, OpenOffer)
    assert said(bob.asks("printer?", PRINTER)).endswith("On the second floor.") and len(admin.lessons) == 2


def test_guests_get_answers_only_if_an_owner_allows_it(memory, admin):
    guest = Colleague(memory, "guest", guest=True)
    assert "only the full members" in guest.at(public("1")).asks("printer?", PRINTER).refusal
    assert guest.persona != admin.persona
    admin.command("persona guests on")
    for place in (public("1"), guest.place):
        assert said(guest.at(place).asks("printer?", PRINTER)).endswith("On the second floor.")
    assert guest.command("answers").refusal and "/tutee answers" not in said(guest.command("help"))


@pytest.mark.parametrize(("command", "count"), [("answers", 3), ("inbox", 2), ("drill", 2), ("export", 1)])
def test_help_lists_a_command_only_for_those_who_can_use_it(admin, bob, cy, command, count):
    admin.does(Said("/persona teachers everyone cy", Moment(1), mentioned=(cy.person,)))
    people = [admin, cy, bob]
    assert [each for each in people if f"/tutee {command}:" in said(each.command("help"))] == people[:count]


def test_in_a_group_only_the_staff_can_improve_an_answer(memory):
    open_group_helpdesk(memory)
    member = Colleague(memory, "member", GROUP)
    member.asks("printer?", PRINTER)
    assert "only this helpdesk's owners" in member.command("improve").refusal
    assert "/improve" not in said(member.command("help"))


def test_only_the_staff_can_take_a_helpdesk_away_from_a_group(memory):
    admin = open_group_helpdesk(memory)
    assert Colleague(memory, "member", GROUP).command("persona new mine").refusal and len(memory.records) == 1
    assert not admin.command("persona new mine").refusal


def test_askers_read_their_own_language(memory, admin):
    unknown = Colleague(memory, "uwe", language="de-DE").asks("Alarmcode?")
    assert said(unknown).startswith("Das weiß ich noch nicht.")


def test_a_characters_generated_reply_is_marked_in_a_workspace(admin, bob):
    admin.command("persona kind character")
    assert said(bob.at(public("1")).asks("Alarm?")).endswith("One   (improvised)")


def test_a_reply_that_was_generated_before_the_switch_to_a_helpdesk_is_not_sent(memory, admin, bob):
    admin.command("persona kind character")
    bob = bob.at(public("1"))
    bob.command("talk")
    request = bob.does(Said("/ask Alarm?", Moment(1))).chat.state.request
    admin.command("persona kind helpdesk")
    result = bob.does(Proposed(request.id, CANDIDATES))
    assert not result.told and result.chat.state.request.style == "lookup"


COMMANDS = "teach", "talk", "auto", "improve", "bad", "good", "drill", "inbox", "ask Alarm?", "next", "skip"


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([*COMMANDS, "Alarm?", "printer", "👎"])), max_size=12))
def test_no_generated_text_is_shown_in_a_helpdesks_group_whatever_anyone_sends(steps):
    memory = MemoryStore()
    admin, member = open_group_helpdesk(memory), Colleague(memory, "member", GROUP)
    for by_admin, step in steps:
        user = admin if by_admin else member
        if step in COMMANDS:
            user.command(step)
        elif step == "👎":
            with suppress(StopIteration):
                user.presses(user, step)
        else:
            user.asks(step, PRINTER if step == "printer" else None)
    assert not [each.text for each in admin.told + member.told if any(x.text in each.text for x in CANDIDATES)]
