"""How a helpdesk's staff learn that something waits."""

import pytest

from core.chat.commands import sharing
from core.chat.events import Said
from core.domain.personas import OWNER
from core.domain.places import Capabilities, Moment, Person, Place
from tests.support.helpdesks import GROUP, Colleague, hands_over, joins, public

DAY = 24 * 60 * 60


def rooms_noted(user, after=600):
    user.store.seconds_ahead = after
    return [each.message.place.room for each in user.notices()]


def test_new_items_appear_once_in_the_chosen_chat_and_private_ones_are_not_quoted(memory, admin, bob):
    admin.at(public(room="C9")).command("inbox here")
    hands_over(bob, "My salary?")
    bob.at(public("1")).asks("Alarm?")
    memory.seconds_ahead = 31
    (notice,) = admin.notices()
    assert notice.message.place.room == "C9" and not admin.notices()
    assert notice.text == 'A question came from a private place.\nbob asks: "Alarm?"'


@pytest.mark.parametrize("has_teacher", [False, True])
def test_otherwise_the_named_teachers_or_else_the_owners_get_a_daily_note(memory, admin, bob, cy, has_teacher):
    memory.team_admins["slack:T1"] = ["slack:admin"]
    if has_teacher:
        admin.does(Said("/persona teachers cy", Moment(1), mentioned=(cy.person,)))
    hands_over(bob, "Alarm?")
    rooms = []
    for memory.seconds_ahead in (0, 600, 7200, DAY + 601):
        rooms.append([each.message.place.room for each in admin.notices()])
    assert rooms == [[], ["cy" if has_teacher else "admin"]] * 2


def test_a_private_channels_persona_sends_its_note_to_that_channel(memory, admin, bob, cy):
    channel = public(room="C7", is_restricted=True)
    cy.at(channel).command("persona new secret")
    hands_over(bob.at(channel), "Alarm?")
    assert rooms_noted(cy.at(channel)) == ["C7"]


def test_a_workspace_is_not_taken_for_a_person_when_all_was_asked_elsewhere(memory, admin):
    memory.team_admins["slack:T1"] = ["slack:admin"]
    joins(dee := Colleague(memory, "dee", Place("telegram", "dee")), admin, "use")
    hands_over(dee, "Alarm?")
    assert rooms_noted(admin) == ["admin"]


def test_a_note_that_has_nobody_to_go_to_is_not_counted_as_sent(memory, admin, bob):
    hands_over(bob, "Alarm?")
    assert rooms_noted(admin) == []
    memory.team_admins["slack:T1"] = ["slack:admin"]
    assert rooms_noted(admin, 4500) == ["admin"]


def assigned(memory, *teams):
    """Return the bot's owner on Telegram, whose helpdesk is assigned to these teams."""
    memory.owner = "telegram:1"
    owner = Colleague(memory, "1", Place("telegram", "1"))
    owner.command("persona kind helpdesk")
    for team in teams:
        memory.apply(
            owner.place, owner.person, lambda context, team=team: sharing.assign(context, context.persona, team)
        )
    return owner


def test_a_persona_that_is_assigned_to_a_group_tells_that_group_and_its_owner(memory):
    owner, member = assigned(memory, GROUP.team), Colleague(memory, "member", GROUP)
    owner.at(GROUP).command("start")
    member.asks("Alarm?")
    assert rooms_noted(owner) == ["-5", "1"]


def test_a_question_is_not_quoted_to_another_team(memory):
    owner = assigned(memory, GROUP.team, "slack:T1")
    for command in ("start", "inbox here"):
        Colleague(memory, "admin", GROUP, admin=True).command(command)
    Colleague(memory, "bob", public("1")).asks("Alarm?")
    memory.seconds_ahead = 31
    assert [each.text for each in owner.notices()] == ["A question came from a private place."]


def test_a_chosen_chat_that_no_longer_reaches_the_persona_gives_way_to_the_note(memory, admin, bob):
    at_home = admin.at(public(room="C2"))
    at_home.command("persona new hr")
    for command in ("persona hr", "inbox here"):
        admin.at(public(room="C9")).command(command)
    at_home.command("persona unshare workspace")
    bob.at(public("1", "C2")).asks("Alarm?")
    assert rooms_noted(at_home) == ["C2"]


def test_the_note_comes_all_the_same_when_an_announced_item_has_waited_for_a_week(memory, admin, bob):
    memory.team_admins["slack:T1"] = ["slack:admin"]
    admin.at(public(room="C9")).command("inbox here")
    hands_over(bob, "Alarm?")
    assert [rooms_noted(admin, days * DAY + 60) for days in (0, 6, 7)] == [["C9"], [], ["admin"]]


def test_new_items_cannot_be_sent_to_a_terminal(memory):
    operator = Colleague(
        memory, place=Place("terminal:1", "terminal", capabilities=Capabilities(is_local=True)), name=""
    )
    operator.person = Person(OWNER)
    assert "ends when you leave" in operator.command("inbox here").refusal
