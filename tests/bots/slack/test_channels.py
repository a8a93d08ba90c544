"""Slack channels, mentions and App Home, through the real Bolt client over a WebSocket."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from core.domain.places import Place
from core.formats import slack_markup
from core.store import keys
from tests.fakes import slack
from tests.fakes.server import DROP, wait_for
from tests.support.people import Screen
from tests.support.world import everything_in


def log(user):
    return user.world.lessons(f"slack:{slack.TEAM}/{user.channel}")


def test_a_workspace_starts_with_one_shared_persona(world):
    world.start("worker", "slack")
    ada, bob = world.slack_user(channel="C1"), world.slack_user(channel="C2")
    ada.writes(ada.command("Hello"), "Hi team")
    assert bob.command("Hello").taught == ["Hi team"]
    assert world.slack_user(user_id=bob.id).says("Hello").taught == []


def test_only_the_sender_sees_an_offer_and_everyone_sees_the_lesson(team):
    ada, _ = team
    offer = ada.command("Lunch tomorrow?")
    assert [bubble.only_for for bubble in offer.bubbles] == [ada.id]
    assert list(offer.buttons) == ["1", "2", "3", "4", "5", "Skip", "Write my own"]
    assert "/tutee 3 picks too" in offer

    (posted,) = ada.presses(offer, "2").bubbles
    assert posted.only_for == ""
    assert posted.text == f"Name{ada.id}: Lunch tomorrow?\n{offer.candidates[1]}   (learned)"
    assert offer.bubbles[0].deleted


def test_a_slash_digit_picks_and_other_slash_text_is_a_message(team):
    ada, _ = team
    ada.command("Lunch tomorrow?")
    offer = ada.command("help me name this")
    assert len(offer.candidates) == 5
    ada.command("3")
    assert [(each.message, each.reply) for each in log(ada)] == [("help me name this", offer.candidates[2])]
    assert "no open offer" in ada.command("3")
    assert "/tutee undo" in ada.command("help")


def test_a_refused_form_stays_open(team):
    ada, _ = team
    ada.presses(ada.command("Hello"), "Write my own")
    wait_for(lambda: ada.id in ada.fake.forms)
    ada.command("persona lock")
    assert "is locked" in ada.does(ada.fake.submit(ada.id, "Hi")).aside
    ada.command("persona unlock")
    ada.does(ada.fake.submit(ada.id, "a &amp; b"))
    assert [lesson.reply for lesson in log(ada)] == ["a &amp; b"]  # a form's text is not markup


def test_a_mention_gets_one_reply_in_its_thread_which_a_teacher_can_improve(team, live):
    ada, bob = team
    ada.command("persona kind character")
    guest = live.slack_user(channel=ada.channel, is_restricted=True)
    first = guest.mentions("Hello", ts="100.000001")
    second = bob.mentions("Why?", thread_ts="100.000001")
    assert [(bubble.thread, bubble.only_for) for bubble in first.bubbles + second.bubbles] == [("100.000001", "")] * 2
    assert "Only the teachers" in guest.presses(second, "Improve")

    offer = ada.presses(second, "Improve")
    assert (offer.bubbles[0].thread, offer.bubbles[0].only_for) == ("100.000001", ada.id)
    desk = keys.state(Place("slack", ada.channel, "100.000001"), f"slack:{ada.id}")
    assert [each.turn.message for each in live.store.state(desk).offer.request.context] == ["Hello"]
    assert ada.writes(offer, "Because").bubbles[-1].thread == "100.000001"
    (lesson,) = log(ada)
    assert (lesson.message, [turn.message for turn in lesson.context]) == ("Why?", [""])
    assert not second.bubbles[0].deleted


def test_people_who_may_not_teach_get_plain_replies(team, live):
    ada, _ = team
    ada.command("persona kind character")
    ada.writes(ada.command("Hello"), "Hi there")
    for profile in ({"is_restricted": True}, {"team_id": "T2", "is_admin": True}):
        outsider = live.slack_user(channel=ada.channel, **profile)
        assert outsider.command("Hello").text.endswith("\nHi there")
    ada.command(f"persona teachers everyone <@{outsider.id}|someone>")
    assert outsider.command("Hello").taught == ["Hi there"]


def test_the_later_of_two_teachers_goes_first_and_is_told(team):
    ada, bob = team
    ada.writes(ada.command("Standup?"), "At nine")
    assert f"Name{ada.id} taught another reply" in bob.writes(bob.command("Standup?"), "At ten")
    assert ada.command("Standup?").candidates[:2] == ["At ten", "At nine"]


def test_app_home_shows_who_taught_what_and_forgets(team):
    ada, bob = team
    ada.world.slack_user(user_id=bob.id).command(f"persona team/{ada.channel}")
    bob.writes(bob.command("Standup?"), "At ten")
    ada.writes(ada.command("Lunch?"), "At noon")
    ada.writes(ada.command("Tea?"), "At four")

    blocks = bob.home()
    text = slack.read_blocks(blocks)[0]
    assert f"team/{ada.channel.lower()}: 3 lessons\nName{ada.id}: 2, Name{bob.id}: 1\n" in text
    assert "Latest lessons\n3. Tea? → At four" in text
    (forget,) = [block["accessory"] for block in blocks if "confirm" in block.get("accessory", {})]  # only on his own
    bob.does(bob.fake.tap(bob.id, None, forget["value"]))
    wait_for(lambda: f"(by Name{bob.id})" not in json.dumps(bob.fake.homes[bob.id]))
    assert [lesson.message for lesson in log(ada)] == ["Lunch?", "Tea?"]


def test_a_code_shares_a_persona_across_platforms_until_it_is_revoked(team, live):
    ada, _ = team
    ada.writes(ada.command("Hello"), "Hi there")
    secret = ada.command("persona share teach")
    assert secret.bubbles[0].only_for == ada.id
    code = re.search(r"join (\S+)", secret.text)[1]
    eve, mallory = live.telegram_user(), live.telegram_user()
    eve.command(f"persona join {code}")
    assert eve.says("Hello").taught == ["Hi there"]
    learned = eve.says("Hi from Telegram")
    assert "in use by another chat" in mallory.command(f"persona join {code}")
    assert "no such persona" in mallory.command(f"persona {ada.channel}")
    stolen = learned.buttons["Undo"][1]
    replay = partial(live.telegram.tap, mallory.id, mallory.command("help").bubbles[0], stolen)
    assert "no longer works" in mallory.does(replay, toast=True)

    ada.command("persona unshare")
    assert "no longer works" in eve.presses(learned, "Undo")
    assert eve.says("Hello").taught == []
    assert len(log(ada)) == 2


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("a &amp; b &lt;c&gt; &amp;lt;", "a & b <c> &lt;"),
        ("<http://a.example|a.example> <https://b.example/?x=1&amp;y=2>", "a.example https://b.example/?x=1&y=2"),
        ("<https://a.example|the docs> <mailto:a@b.example|a@b.example>", "the docs (https://a.example) a@b.example"),
        ("<@U1> <#C1|general> <!channel> <!subteam^S1|@ops>", "@A&B #general @channel @ops"),
        (":three:", "3"),
    ],
)
def test_markup_is_decoded(raw, text):
    assert slack_markup.decode(raw, lambda _: "A&B") == text


def test_what_is_not_for_the_bot_is_acknowledged_and_ignored(team, live):
    ada, _ = team
    mention = f"<@{slack.BOT_USER}> numbat gossip"
    for envelope in (
        ada.message("numbat gossip"),
        ada.message(mention, bot_id="B9"),
        ada.message(mention, subtype="message_changed"),
        live.slack.event(type="pin_added"),
    ):
        assert ada.does(envelope).bubbles == []
    assert b"numbat" not in everything_in(live.store.client)


def test_a_command_from_where_the_bot_cannot_post_is_answered(team, live):
    ada, _ = team
    live.slack.not_in.add(ada.channel)
    assert "(learned)" in ada.presses(ada.command("Hello"), "1")
    assert ada.mentions("Hello").bubbles == []  # and nothing keeps retrying, or this would not return


def test_a_rate_limit_delays_delivery_and_loses_nothing(live):
    live.slack.fail("chat.postMessage", 429, 500, DROP)
    assert len(live.slack_user().says("Hello").candidates) == 5


def test_twenty_teachers_give_two_hundred_lessons_at_once(team, live):
    teachers = [live.slack_user(channel=team[0].channel) for _ in range(20)]

    def teach(teacher):
        for number in range(10):
            message = f"Question {number} of {teacher.id}"
            assert live.slack.acknowledgement(
                live.slack.deliver(live.slack.command(teacher.id, teacher.channel, message))
            )
            bubbles = live.slack.bubbles[teacher.channel]
            offer = wait_for(lambda: [b for b in bubbles if b.buttons and message in b.text], pause=0.05)  # noqa: B023
            tap = live.slack.tap(teacher.id, *Screen(offer).buttons["2"])
            assert live.slack.acknowledgement(live.slack.deliver(tap))
            yield message, f"slack:{teacher.id}", Screen(offer).candidates[1]

    with ThreadPoolExecutor(20) as pool:
        given = [lesson for lessons in pool.map(lambda teacher: list(teach(teacher)), teachers) for lesson in lessons]
    assert sorted((each.message, each.teacher, each.reply) for each in log(team[0])) == sorted(given)
    assert [lesson.number for lesson in log(team[0])] == list(range(1, 201))


def test_one_mention_at_two_adapters_gets_one_reply(world):
    world.start("worker", "slack", "slack")
    ada, text = world.slack_user(channel="C1"), f"<@{slack.BOT_USER}> Hello"
    copies = [ada.message(text, kind, ts="100.000001") for kind in ("app_mention", "message")]
    sent = [world.slack.deliver(copy, socket) for socket, copy in enumerate(copies)]
    assert all(world.slack.acknowledgement(each) for each in sent)
    world.wait_until_answered("slack")
    assert len(world.slack.bubbles["C1"]) == 1


def test_retries_teach_once_and_nothing_is_acknowledged_until_it_is_stored(world):
    world.start("worker", "slack")
    ada, bob = world.slack_user(), world.slack_user()
    ada.says("Hello")
    bob.says("Hello")
    three, one = ada.message("3"), bob.message("1")
    ada.does(three)
    world.redis.kill()
    assert world.slack.acknowledgement(world.slack.deliver(one), 1) is None
    refused = world.slack.acknowledgement(world.slack.deliver(world.slack.command(ada.id, "C1", "Hello")))
    assert "could not store that" in refused["text"]
    world.redis.start()
    assert ada.does(three).bubbles == []
    bob.does(one)
    assert [len(world.lessons(user.persona_name)) for user in (ada, bob)] == [1, 1]
    assert not any(text in world.logs() for text in ("Hello", slack.BOT_TOKEN, slack.APP_TOKEN, "/respond/"))


@pytest.mark.parametrize("setting", ["slack_bot_token", "slack_app_token"])
@pytest.mark.parametrize("suffix", ["-wrong", None])
def test_a_missing_or_rejected_token_ends_in_one_sentence(world, setting, suffix):
    result = world.run("slack", log_level="info", **{setting: world.settings[setting] + suffix if suffix else ""})
    (sentence,) = result.stderr.splitlines()
    assert result.returncode == 2 and f"TUTEE_{setting.upper()}" in sentence and "secret" not in sentence


def test_an_offer_in_a_chat_with_a_colleague_takes_no_lesson_from_the_messages_tab(live):
    ada = live.slack_user()
    offer = live.slack_user(user_id=ada.id, channel="D-with-bob").command("Hello")
    assert [bubble.only_for for bubble in offer.bubbles] == [ada.id]
    assert len(ada.says("An unrelated question").candidates) == 5
    assert live.lessons(ada.persona_name) == []
    assert "/tutee ask" not in ada.command("help")
