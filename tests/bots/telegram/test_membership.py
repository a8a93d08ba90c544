"""The bot's joining and leaving of a Telegram group, and the group's upgrade to a supergroup."""

import time

import pytest

from tests.fakes import telegram
from tests.support.world import World

ALLOWED, STRANGER = telegram.user(7), telegram.user(8)
ANONYMOUS_ADMIN = {"id": 1087968824, "is_bot": True, "first_name": "Group", "username": "GroupAnonymousBot"}


@pytest.fixture(scope="module")
def closed(tmp_path_factory):
    """A bot that allows one person."""
    with World(tmp_path_factory.mktemp("closed")) as world:
        world.start("telegram", telegram_allowed_users="7")
        yield world


@pytest.fixture
def bob(closed):
    """A stranger, in a group that the allowed person has enabled."""
    bob = closed.telegram_user(user_id=STRANGER["id"], chat=-closed.new_id())
    closed.telegram_user(user_id=ALLOWED["id"], chat=bob.chat).command("start")
    return bob


def is_enabled(user):
    return "not enabled" not in user.command("help")


def test_a_removal_by_a_bot_or_an_anonymous_admin_disables_the_group(bob):
    bob.does(lambda: bob.fake.membership(bob.chat, ANONYMOUS_ADMIN, "member", "left"))
    assert not is_enabled(bob)
    assert "not enabled" in bob.does(lambda: bob.fake.membership(bob.chat, STRANGER, "left", "member"))


@pytest.mark.parametrize(("adder", "stays_enabled"), [(STRANGER, False), (ANONYMOUS_ADMIN, False), (ALLOWED, True)])
def test_after_a_removal_that_was_missed_only_an_allowed_person_brings_the_bot_back(bob, adder, stays_enabled):
    bob.does(lambda: bob.fake.membership(bob.chat, adder, "left", "member"))
    assert is_enabled(bob) == stays_enabled


@pytest.mark.parametrize(("by", "joins_first"), [(STRANGER, True), (ALLOWED, True), (STRANGER, False)])
def test_nothing_is_said_when_a_group_becomes_a_supergroup(bob, by, joins_first):
    fake, old, new = bob.fake, bob.chat, bob.chat - 1_000_000
    fake.moved[old], bob.chat = new, new
    steps = [
        lambda: fake.membership(new, by, "left", "member"),
        lambda: fake.membership(old, by, "member", "left"),
        lambda: fake.push(message=fake.message(old, by, migrate_to_chat_id=new)),
        lambda: fake.push(message=fake.message(new, ANONYMOUS_ADMIN, migrate_from_chat_id=old)),
    ]

    def upgrade():
        for step in steps if joins_first else reversed(steps):
            update = step()
            time.sleep(0.05)
        return update

    assert bob.does(upgrade).bubbles == []
    assert is_enabled(bob)


def test_admins_are_found_without_any_rights(closed):
    ada = closed.telegram_user(user_id=ALLOWED["id"], chat=-closed.new_id())
    closed.telegram.admins.add((ada.chat, ada.id))
    ada.command("start")
    assert "Only the owners" in closed.telegram_user(chat=ada.chat).command("persona lock")
    assert "Only the owners" not in ada.command("persona lock")
    assert closed.telegram.called("getChatAdministrators").count({"chat_id": ada.chat}) == 1
