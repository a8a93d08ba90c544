"""The help desk's loop on both platforms, through real bots and a worker."""

from dataclasses import dataclass

import pytest

from tests.fakes import rich_text, telegram
from tests.fakes.server import wait_for
from tests.support.world import World

FAQ = b"question,answer\nwhere is the coffee,Upstairs.\nwhen is lunch,At noon.\n"


@dataclass
class Office:
    world: World
    admin: object  # on Slack
    owner: object  # on Telegram


@pytest.fixture(scope="module")
def office(tmp_path_factory, tiny):
    """A tutee of its own, as a helpdesk takes every direct message. Its Telegram bot is private."""
    with World(tmp_path_factory.mktemp("office"), **tiny, telegram_allowed_users="") as world:
        admin, owner = world.slack_user(is_admin=True), world.telegram_user()
        world.start("worker", "telegram", "slack")
        owner.command(f"start {world.store.app.operator.invite().rpartition('=')[2]}")
        owner.attaches("faq.csv", FAQ)
        owner.command("persona open")
        world.slack_user(channel="C1", user_id=admin.id).attaches("faq.csv", FAQ, "<@UBOT> import")
        yield Office(world, admin, owner)
        assert "Traceback" not in world.logs()


def declined(user, screen):
    return user.presses(screen, "None of these") if "None of these" in screen.buttons else screen


@pytest.mark.parametrize("platform", ["slack", "telegram"])
def test_a_private_question_goes_to_a_teacher_and_the_answer_comes_back(office, platform):
    is_slack = platform == "slack"
    asker = office.world.slack_user() if is_slack else office.world.telegram_user()
    teacher = office.admin if is_slack else office.owner
    assert asker.says("Hi, where is the coffee?").text == "Upstairs."
    unknown = declined(asker, asker.says("alarm code 17"))
    assert "I don't know that yet" in unknown and "inbox is empty" in teacher.command("inbox")
    assert "I have passed" in asker.presses(unknown, "Send it to my teachers")
    assert 'in a private chat, less than a minute ago: "alarm code 17"' in teacher.command("inbox")
    chat = asker.channel if is_slack else str(asker.chat)
    answered = asker.watch(asker.fake, platform, chat, lambda: teacher.says("Ask security.") and None)
    assert answered.text == 'You asked "alarm code 17", and now I have an answer:\nAsk security.'
    assert asker.says("alarm code 17").text == "Ask security."


def test_a_colleagues_answer_in_a_thread_is_taught_with_the_shortcut_and_reaches_the_asker(office):
    asker, helper = (office.world.slack_user(channel="C1") for _ in range(2))
    asker.mentions("parking level 3", thread_ts="5.0")
    blocks = [rich_text.block(rich_text.section("Behind the bakery."))]
    helper.does(
        helper.fake.shortcut(helper.id, "C1", {"text": "Behind the bakery.", "blocks": blocks, "thread_ts": "5.0"})
    )
    wait_for(lambda: helper.id in helper.fake.forms)
    (relayed,) = (each for each in helper.does(helper.fake.submit(helper.id, None)).bubbles if not each.only_for)
    assert (relayed.thread, relayed.text) == (
        "5.0",
        'You asked "parking level 3", and now I have an answer:\nBehind the bakery.',
    )


def test_an_answer_for_a_channel_in_which_the_bot_cannot_post_reaches_its_asker_in_private(office):
    asker = office.world.slack_user(channel="C8")
    asker.mentions("fire drill 12")
    asker.fake.not_in.add("C8")
    office.admin.command("fire drill 12")
    relayed = asker.watch(asker.fake, "slack", f"D{asker.id}", lambda: office.admin.says("On Monday.") and None)
    assert relayed.text == 'You asked "fire drill 12", and now I have an answer:\nOn Monday.'


def test_a_guest_is_told_why_the_shortcut_does_not_open(office):
    guest = office.world.slack_user(channel="C1", is_restricted=True)
    guest.does(guest.fake.shortcut(guest.id, "C1", {"text": "Anything."}))
    wait_for(
        lambda: any("Only the teachers" in str(fields) for method, fields in guest.fake.calls if method == "respond")
    )
    assert guest.id not in guest.fake.forms


def test_teach_as_a_reply_makes_a_lesson_of_a_colleagues_message(office):
    owner = office.world.telegram_user(user_id=office.owner.id, chat=-office.world.new_id())
    owner.command("start")
    quoted = owner.fake.message(owner.chat, telegram.user(5), text="On Fridays.")
    learned = owner.does(lambda: owner.sends(text="/teach when is pizza", reply_to_message=quoted))
    assert "when is pizza" in learned and "On Fridays.   (learned)" in learned


def test_askers_get_their_language_from_the_platform(office):
    german = office.world.slack_user(locale="de-DE")
    assert {"Keine davon", "An das Team senden"} & german.says("Alarmcode 99").buttons.keys()
    russian = office.world.telegram_user()
    sender = {"from": telegram.user(russian.id) | {"language_code": "ru"}}
    assert russian.does(lambda: russian.sends(text="привет", **sender)).text == "Здравствуйте! Что вы хотите узнать?"


def test_a_strangers_menu_has_only_what_works_for_them(office):
    (stranger := office.world.telegram_user()).command("start")
    (menu,) = (x for method, x in stranger.fake.calls if x.get("scope", {}).get("chat_id") == stranger.id)
    assert [each["command"] for each in menu["commands"]] == ["ask", "good", "bad", "erase", "help"]


def test_the_workspaces_admins_are_known_for_the_daily_note(office):
    assert wait_for(lambda: office.world.store.app.note("admins:slack:T1")) == f"slack:{office.admin.id}"
