"""Private chats on Telegram, through the real client."""

import re
import time

import pytest

from core.chat.commands.table import COMMANDS
from core.store.queues.outbox import Outbox
from tests.fakes import telegram
from tests.fakes.server import DROP, wait_for
from tests.support.people import Screen, TerminalUser


def test_start_up_sets_the_command_menu(live):
    (menu,) = wait_for(lambda: live.telegram.called("setMyCommands"))
    assert {each["command"] for each in menu["commands"]} == {name for name, each in COMMANDS.items() if each.is_listed}
    assert "I learn from you" in live.telegram_user().command("start")


def test_typing_shows_and_an_answered_offer_collapses(live):
    ada = live.telegram_user()
    for answer in (lambda offer: ada.presses(offer, "2"), lambda _: ada.says("2")):
        offer = ada.says(f"Lunch at {live.new_id()}?")
        screen = answer(offer)
        (bubble,) = offer.bubbles
        assert bubble.text in (f"{offer.candidates[1]}   (learned)", "(answered)")
        assert screen.text.count(offer.candidates[1]) == 1
        assert not bubble.buttons
    assert {"chat_id": ada.chat, "action": "typing"} in live.telegram.called("sendChatAction")


def test_a_sticker_gets_one_line_and_leaves_the_offer_open(live):
    ada = live.telegram_user()
    ada.says("Hello")
    photo = [{"file_id": "a", "file_unique_id": "b", "width": 1, "height": 1}]
    assert ada.does(lambda: ada.sends(photo=photo)).text == "Sorry, I can only read text."
    assert "(learned)" in ada.says("1")


def test_text_sent_before_the_offer_was_shown_is_a_new_message(live):
    ada = live.telegram_user()
    early = live.telegram.message(ada.chat, telegram.user(ada.id), text="And another thing")
    ada.says("Hello")
    assert len(ada.does(lambda: live.telegram.push(message=early)).candidates) == 5
    assert live.lessons(ada.persona_name) == []


def test_text_ten_minutes_after_the_offer_is_a_new_message_but_a_tap_still_counts(live):
    ada = live.telegram_user()
    ada.says("Hello")
    offer = ada.does(lambda: ada.sends(text="I am back", date=int(time.time()) + 602))
    assert live.lessons(ada.persona_name) == []
    ada.presses(offer, "1")
    assert [lesson.message for lesson in live.lessons(ada.persona_name)] == ["I am back"]


def test_edits_and_broken_updates_teach_nothing_and_block_nothing(world):
    world.start("worker", "telegram")
    ada = world.telegram_user()
    ada.says("Hello")
    world.telegram.push(edited_message=world.telegram.message(ada.chat, telegram.user(ada.id), text="private words"))
    world.telegram.push(message={"text": "private words", "chat": "not a chat"})
    ada.says("Hi")
    assert [lesson.reply for lesson in world.lessons(ada.persona_name)] == ["Hi"]
    assert "Skipped update" in world.logs()
    assert not any(text in world.logs() for text in ("private words", "Hello", telegram.TOKEN))


def test_a_long_taught_reply_arrives_whole(live):
    ada, reply = live.telegram_user(), "😀 word " * 511 + "end"
    ada.teaches("Tell me everything", reply)
    offer = ada.says("Tell me everything")
    assert offer.taught[0].endswith("…") and reply.startswith(offer.taught[0][:-1])
    learned = ada.presses(offer, "1")
    assert len(learned.bubbles) > 1
    assert reply in "".join(bubble.text for bubble in learned.bubbles)
    assert live.lessons(ada.persona_name)[-1].reply == reply


def test_failures_delay_a_message_and_a_block_drops_it(live):
    ada, blocker = live.telegram_user(), live.telegram_user()
    live.telegram.fail("sendMessage", 429, 500, DROP)
    assert len(ada.says("Hello").candidates) == 5
    live.telegram.blocked.add(blocker.chat)
    assert blocker.says("Hello").bubbles == []
    assert not Outbox(live.store.client, "telegram").has_messages(str(blocker.chat))


def test_the_first_start_of_everything_prints_the_owners_link(world):
    everything = world.spawn("up", slack_bot_token="", slack_app_token="")
    code = wait_for(lambda: re.search(r"start=(\S+)\n", everything.log.read_text()), 500)[1]
    assert "You own this bot now" in world.telegram_user().command(f"start {code}")


def test_the_bot_is_closed_until_its_owner_invites(world):
    bot = world.start("worker", "telegram", telegram_allowed_users="7")
    wait_for(lambda: "Run `tutee invite`" in bot.log.read_text())
    assert "start=" not in bot.log.read_text()
    code = re.search(r"https://t.me/tutee_bot\?start=(\S+)", world.run("invite").stdout)[1]
    owner, friend, stranger = (world.telegram_user() for _ in range(3))

    assert f"private. Ask its owner for an invitation. Your id is {stranger.id}." in stranger.says("Hello")
    assert "private" in stranger.command("start wrong-code")
    assert world.store.personas() == [] and world.telegram.called("sendChatAction") == []
    assert len(world.telegram_user(user_id=7).says("Hello").candidates) == 5
    assert "Only the bot's owner" in world.telegram_user(user_id=7).command("invite")

    assert "You own this bot now" in owner.command(f"start {code}")
    assert "private" in stranger.command(f"start {code}")
    invitation = re.search(r"start=(\S+)", owner.command("invite").text)[1]
    friend.command(f"start {invitation}")
    assert len(friend.says("Hello").candidates) == 5
    assert "private" in stranger.command(f"start {invitation}")
    owner.command(f"invite remove {friend.id}")
    assert "private" in friend.says("Hello")

    at_the_terminal = TerminalUser(world)
    at_the_terminal.teaches("Who am I?", "The owner")
    at_the_terminal.session.__exit__()
    owner.command(f"persona {at_the_terminal.persona_name}")
    assert owner.says("Who am I?").taught == ["The owner"]


def test_an_allowed_user_keeps_their_personas_on_becoming_the_owner(world):
    world.start("worker", "telegram")
    ada = world.telegram_user()
    ada.teaches("Hello", "Hi there")
    ada.command(f"start {world.run('invite').stdout.strip().rpartition('=')[2]}")
    assert ada.says("Hello").taught == ["Hi there"]
    assert len(world.lessons("telegram")) == 1
    assert "Forgot lesson 1" in ada.command("undo")


def test_without_a_worker_the_person_is_told_and_later_answered(world):
    world.start("telegram")
    ada = world.telegram_user()
    ada.sends(text="First")
    wait_for(lambda: "No worker is running" in Screen(world.telegram.bubbles.get(str(ada.chat), [])))
    update = ada.sends(text="Second")
    wait_for(lambda: world.telegram.is_confirmed(update))
    world.start("worker")
    world.wait_until_answered("telegram")
    assert len(Screen(world.telegram.bubbles[str(ada.chat)]).candidates) == 5  # one offer: the newer message's
    ada.says("1")
    assert [lesson.message for lesson in world.lessons(ada.persona_name)] == ["Second"]


def test_an_update_is_not_confirmed_until_it_is_stored(world):
    world.start("worker", "telegram")
    ada = world.telegram_user()
    ada.says("Hello")
    world.redis.kill()
    update = ada.sends(text="Hi there")
    wait_for(lambda: "updates wait at Telegram" in world.logs())
    assert not world.telegram.is_confirmed(update)
    world.redis.start()
    assert "Hi there   (learned)" in ada.does(lambda: update)
    assert ada.says("Hello").taught == ["Hi there"]


def test_two_pollers_open_one_offer(world):
    world.telegram.fail("getUpdates", 409, 409)
    world.start("worker", "telegram", "telegram")
    ada = world.telegram_user()
    assert len(ada.says("Hello").bubbles) == 1
    assert "another program polls with this Telegram token" in world.logs()


def test_update_ids_may_start_again_lower(world):
    world.telegram.next_update = 699_999_999
    bot = world.start("telegram")
    ada = world.telegram_user()
    ada.command("help")
    assert world.telegram.called("getUpdates")[-1]["offset"] == 700_000_001
    world.telegram.next_update = 99_999_999
    assert len(ada.command("help").bubbles) == 1
    bot.kill()
    world.telegram.calls.clear()
    world.start("telegram")
    assert wait_for(lambda: world.telegram.called("getUpdates"))[0]["offset"] == 100_000_001


@pytest.mark.parametrize("command", ["telegram", "up"])
def test_a_rejected_token_ends_in_one_sentence(world, command):
    result = world.run(command, telegram_token="1:wrong-secret", slack_bot_token="", slack_app_token="")
    assert result.returncode == 2
    assert "Telegram rejected TUTEE_TELEGRAM_TOKEN" in result.stderr
    assert "wrong-secret" not in result.stderr and "Traceback" not in result.stderr


def test_a_webhook_is_named_as_the_cause(world):
    world.telegram.webhook = "https://example.invalid/hook"
    assert "has a webhook" in world.run("telegram").stderr
