"""Who may erase, what erasing spares, and the groups that people have enabled."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from core.chat.events import Attached, Removed
from core.domain.lessons import Lesson
from core.domain.places import File, Place
from core.store import keys
from core.store.lessons import logs
from tests.support.chats import ChatUser, channel, direct
from tests.support.world import everything_in


def group(room="-1", title="Choir"):
    return Place("telegram", room, team=f"telegram:{room}", shared=True, gated=True, title=title)


def person(store, account):
    user = ChatUser(store, account, Place("telegram", account), allowed=False)
    user.person = replace(user.person, name=f"Name of {account}")
    return user


def invited(store, account):
    user = person(store, account)
    user.says(f"/start {store.app.operator.invite()[1:]}")
    return user


@pytest.fixture
def owner(store):
    store.app.set_invite_link("=")
    return invited(store, "1")


def once_all_is_sent(store):
    store.run_tasks("telegram")
    store.client.delete(*store.client.keys(keys.outbox("*", "*")))
    return everything_in(store.client)


@pytest.mark.parametrize("by_button", [False, True])
def test_a_group_member_who_was_never_invited_can_erase(store, owner, by_button):
    stranger = person(store, "2")
    owner.at(group()).says("/start")
    stranger.at(group()).teaches("Password?", "quokka")
    assert "private chat" in stranger.at(group()).says("/erase").refusal

    done = (
        stranger.taps(stranger.says("/erase").told[-1].buttons[0].action) if by_button else stranger.says("/erase yes")
    )
    assert "is erased" in done.told[-1].text
    left = once_all_is_sent(store)
    assert b"quokka" not in left and b"Name of 2" not in left
    assert "private" in stranger.says("Hello").refusal


def test_a_removed_invitee_can_erase(store, owner):
    friend = invited(store, "2")
    friend.teaches("Password?", "quokka")
    owner.says("/invite remove 2")
    assert "is erased" in friend.says("/erase yes").told[-1].text
    left = once_all_is_sent(store)
    assert b"quokka" not in left and b"Name of 2" not in left


def test_removing_an_invitee_disables_the_groups_that_they_enabled(store, owner):
    friend = invited(store, "2")
    friend.at(group("-1")).says("/start")
    owner.at(group("-2")).says("/start")
    friend.at(group("-2")).says("/start")
    assert "The group that they enabled is disabled" in owner.says("/invite remove 2").told[-1].text
    for words in ("/start", "/ask Hello"):
        assert "not enabled" in friend.at(group("-1")).says(words).refusal
    assert not owner.at(group("-2")).says("/ask Hello").refusal


def test_a_group_is_disabled_once_the_settings_no_longer_allow_its_enabler(store, owner):
    for account in ("2", "3"):
        ChatUser(store, account, group(f"-{account}")).says("/start")
    invited(store, "4").at(group("-4")).says("/start")
    owner.at(group("-1")).says("/start")
    assert store.app.operator.disable_groups_without_access(lambda who: who == "telegram:3") == 1
    assert [bool(owner.at(group(f"-{n}")).says("/help").refusal) for n in "1234"] == [False, True, False, False]


def test_the_owner_lists_disables_and_enables_groups(store, owner):
    assert "in no group" in owner.says("/groups").told[-1].text
    friend = invited(store, "2")
    in_group = friend.at(group())
    in_group.says("/start")
    in_group.teaches("Wifi?", "On the fridge")
    assert "-1: Choir, enabled by Name of 2" in owner.says("/groups").told[-1].text
    for other in (friend, owner.at(group())):
        assert "Only the bot's owner" in other.says("/groups disable -1").refusal

    owner.says("/groups disable -1")
    in_group.does(Removed())
    for words in ("/start", "/ask Hello"):
        assert "owner has disabled" in in_group.says(words).refusal
    assert "-1: Choir, disabled" in owner.says("/groups").told[-1].text

    owner.says("/groups enable -1")
    assert "On the fridge" in in_group.says("/lessons").told[-1].text
    in_group.does(Removed())
    assert "in no group" in owner.says("/groups").told[-1].text


def test_erasing_spares_a_persona_that_was_imported_from_ones_export(store):
    ada, bob = ChatUser(store), ChatUser(store, "bob")
    ada.teaches("Hello", "Hi")
    ada.teaches("Wifi?", "On the fridge")
    export = b"".join(store.app.personas.export([ada.persona], "jsonl"))
    bob.does(Attached(File("1", "lessons.jsonl", len(export))))
    store.run_tasks(transfer=SimpleNamespace(download=lambda _: export))
    for number in range(25):  # more imports than can be undone
        bob.imports([Lesson(f"Question {number}", "Answer")])

    ada.says("/erase yes")
    store.run_tasks()
    assert [each.reply for each in bob.lessons[:2]] == ["Hi", "On the fridge"]
    assert "ada" not in repr(bob.lessons)


@pytest.mark.parametrize("how", ["typed", "imported"])
def test_erasing_takes_a_description_that_one_wrote_for_a_team(store, how):
    ada, bob = ChatUser(store, place=channel(), admin=True), ChatUser(store, "bob", channel("C2"))
    bob.says("/persona new faq")
    ada.says("/persona faq")
    if how == "typed":
        ada.says("/persona describe A quokka")
    else:
        ada.imports([Lesson("Hello", "Hi")], "A quokka")
    bob.at(direct("bob")).says("/erase yes")
    assert ada.persona.description == "A quokka"
    ada.at(direct("ada")).says("/erase yes")
    assert bob.persona.description == ""


def test_erasing_during_ones_own_import_takes_its_lessons(store, monkeypatch):
    ada = ChatUser(store, place=channel(), admin=True)
    ada.teaches("Hello", "Hi")

    def erase_and_insert(*arguments):
        monkeypatch.undo()
        ada.at(direct("ada")).says("/erase yes")
        logs.insert(*arguments)

    monkeypatch.setattr(logs, "insert", erase_and_insert)
    ada.imports([Lesson("Password?", "quokka")])
    store.run_tasks()
    assert ada.lessons == []
