"""Groups and forum topics on Telegram."""

import re

from tests.fakes import telegram
from tests.fakes.server import wait_for
from tests.support.people import Screen
from tests.support.world import everything_in


def log(user):
    lessons = user.world.lessons(f"telegram:{user.chat}/team")
    return [(lesson.teacher, lesson.message, lesson.reply) for lesson in lessons]


def test_answers_attach_to_their_askers_own_offer(group):
    ada, bob = group
    hers, his = ada.asks("Lunch?"), bob.asks("Dinner?")
    assert "Only its asker" in ada.says("2", replying_to=his)
    ada.says("2", replying_to=hers)
    assert "only its asker may answer it" in ada.presses(his, "1").aside
    bob.says("At eight", replying_to=his)
    assert log(ada) == [
        (f"telegram:{ada.id}", "Lunch?", hers.candidates[1]),
        (f"telegram:{bob.id}", "Dinner?", "At eight"),
    ]


def test_a_reply_to_the_bot_gets_one_reply_from_the_shared_persona(group):
    ada, bob = group
    learned = ada.says("Hi all", replying_to=ada.asks("Hello"))
    assert bob.says("hello", replying_to=learned).text.endswith(": hello\nHi all")


def test_ordinary_talk_is_neither_stored_nor_answered(group, live):
    ada, _ = group
    ada.asks("Hello")
    for text in ("wombat gossip", "3", "/ask@other_bot wombat gossip", "/weather wombat gossip"):
        assert ada.says(text).bubbles == []
    assert b"wombat gossip" not in everything_in(live.store.client)
    assert log(ada) == []


def test_admins_own_the_persona(group):
    ada, bob = group
    ada.says("Hi all", replying_to=ada.asks("Hello"))
    assert "the group's admins" in bob.command("forget 1")
    ada.command(f"persona teachers {ada.id}")
    assert bob.asks("Hello").text.endswith("\nHi all")
    assert "Forgot lesson 1" in ada.command("forget 1")


def test_a_topic_is_answered_in_that_topic(group, live):
    ada, _ = group
    in_topic = live.telegram_user(user_id=ada.id, chat=ada.chat, topic=77)
    offer = in_topic.asks("Hello")
    assert [bubble.thread for bubble in offer.bubbles] == ["77"]
    assert "(learned)" in in_topic.presses(offer, "1")
    assert ada.does(lambda: ada.sends(text="/help", message_thread_id=5)).bubbles[0].thread == ""


def test_a_taught_name_pings_nobody(group):
    ada, _ = group
    (confirmation,) = [b for b in ada.says("🎉 @everyone", replying_to=ada.asks("Hello")).bubbles if b.buttons]
    (entity,) = confirmation.request["entities"]
    units = confirmation.text.encode("utf-16-le")[2 * entity["offset"] :][: 2 * entity["length"]]
    assert (entity["type"], units.decode("utf-16-le")) == ("code", "@everyone")


def test_an_anonymous_admin_cannot_teach(group, live):
    ada, _ = group
    ada.does(lambda: ada.sends(text="/ask Hello", sender_chat=telegram.chat(ada.chat)))
    wait_for(lambda: "anonymous" in Screen(live.telegram.bubbles[str(ada.chat)]))
    assert not [each for each in live.store.personas() if each.owner == f"telegram:{ada.chat}"]


def test_a_sharing_code_goes_to_its_owner_in_private(group, live):
    ada, _ = group
    assert "persona join" not in ada.command("persona share use")
    assert re.search(r"/persona join \S+", live.telegram.bubbles[str(ada.id)][-1].text)


def test_only_an_allowed_user_enables_a_group_and_it_survives_an_upgrade(world):
    world.start("telegram", telegram_allowed_users="7")
    ada, bob = world.telegram_user(user_id=7, chat=-1), world.telegram_user(chat=-1)
    assert "not enabled" in bob.command("start")
    assert "not enabled" in bob.asks("Hello")
    ada.command("start")
    ada.command("persona new mascot")
    bob.sends(text="/ask Hello")
    wait_for(lambda: "No worker" in Screen(world.telegram.bubbles["-1"]))

    world.telegram.moved[-1] = bob.chat = -1001
    world.start("worker")
    offer = Screen(wait_for(lambda: world.telegram.bubbles.get("-1001")))
    assert "Hi   (learned)" in bob.says("Hi", replying_to=offer)
    assert len(world.lessons("telegram:-1/mascot")) == 1
    assert "private" in world.telegram_user(user_id=bob.id).says("Hello")

    change = {"chat": telegram.chat(-1001), "from": telegram.user(7), "date": 1}
    member = {"user": telegram.BOT}
    change |= {"old_chat_member": member | {"status": "member"}, "new_chat_member": member | {"status": "left"}}
    world.telegram.push(my_chat_member=change)
    assert "not enabled" in bob.asks("Hello")
