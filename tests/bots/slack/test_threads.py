"""An answer on Slack appears where the person wrote, and where Slack shows it."""

import pytest

from tests.fakes import slack


def in_thread(user, thread, text):
    return user.does(user.message(text, thread_ts=thread))


def test_a_private_answer_to_a_mention_is_seen(team):
    ada, bob = team
    faq = [ada.fake.file("faq.csv", b"Question,Answer\nLunch?,At noon\n")]
    (refusal,) = bob.mentions("import", files=faq).bubbles
    assert "Only the owners" in refusal.text and (refusal.only_for, refusal.thread) == (bob.id, "")
    report = ada.mentions("import", files=faq)
    assert len(ada.taught()) == 1
    assert ada.presses(report, "Undo").bubbles and ada.taught() == []
    assert [each.thread for each in bob.mentions("import", files=faq, thread_ts="100.000001").bubbles] == ["100.000001"]


def test_a_direct_messages_thread_holds_its_offer_and_its_lesson(live):
    ada = live.slack_user()
    offer = in_thread(ada, "100.000001", "When is lunch?")
    assert [each.thread for each in offer.bubbles] == ["100.000001"]
    assert {each.thread for each in in_thread(ada, "100.000001", "At noon").bubbles} == {"100.000001"}
    written = ada.writes(in_thread(ada, "100.000001", "When is tea?"), "At four")
    assert {each.thread for each in written.bubbles} == {"100.000001"}
    assert ada.taught() == [("When is lunch?", "At noon"), ("When is tea?", "At four")]


def test_words_answer_an_offer_only_from_where_it_is(live):
    ada, asked_at = live.slack_user(), live.slack.ts()
    ada.does(ada.message("Lunch?", ts=asked_at))
    in_thread(ada, asked_at, "At noon")
    in_thread(ada, ada.says("Tea?").bubbles[-1].id, "At four")
    ada.says("Dinner?")
    assert len(in_thread(ada, "100.000001", "And what about this?").candidates) == 5
    assert len(ada.says("Breakfast?").candidates) == 5
    assert ada.taught() == [("Lunch?", "At noon"), ("Tea?", "At four")]


def test_a_correction_in_a_direct_messages_thread_is_about_its_latest_reply(live):
    ada = live.slack_user()
    ada.command("talk")
    thread = ada.says("Lunch?").bubbles[-1].id
    in_thread(ada, thread, "When is the tea break?")
    in_thread(ada, thread, 'No, you should have said "At four"')
    assert ada.taught() == [("When is the tea break?", "At four")]


def test_an_askers_answer_from_a_teacher_comes_to_their_direct_messages_thread(team, live):
    ada, bob = team[0], live.slack_user()
    bob.command(f"persona team/{ada.channel}")
    unknown = in_thread(bob, "100.000001", "Where do I park?")
    bob.presses(unknown, "Send it to my teachers")
    ada.writes(ada.command("inbox"), "Behind the house")
    shown = live.slack.bubbles[bob.channel][1:]
    assert "Behind the house" in shown[-1].text and {each.thread for each in shown} == {"100.000001"}


@pytest.mark.parametrize(("command", "told"), [("skip", "Skipped"), ("2", "(learned)")])
def test_the_slash_command_reaches_an_offer_that_is_open_in_a_thread(team, command, told):
    ada, _ = team
    ada.command("persona kind character")
    ada.command("An older question")
    offer = ada.presses(ada.mentions("Lunch?"), "Improve")
    assert told in ada.command(command)
    assert "closed" in ada.presses(offer, "1")
    ada.command("1")
    assert [message for message, _ in ada.taught()] == ["Lunch?"] * (command == "2") + ["An older question"]


@pytest.mark.parametrize("edits", [True, False], ids=["replaces", "posts anew"])
def test_a_commands_offer_is_right_whatever_slack_does_with_an_edit(team, live, monkeypatch, edits):
    monkeypatch.setattr(live.slack, "edits_command_responses", edits)
    ada, _ = team
    ada.command("Lunch?")
    assert [len(each.buttons) for each in ada.command("Tea?").bubbles] == [7]
    assert len(ada.command("skip").bubbles) == 1
    ada.command("Dinner?")
    assert [each.only_for for each in ada.command("1").bubbles] == [""]


def test_a_failing_response_url_holds_nothing_up(team, live):
    ada, _ = team
    ada.command("Lunch?")
    live.slack.fail("respond", *[500] * 100)
    try:
        assert len(ada.command("Tea?").candidates) == 5
        live.slack.not_in.add(ada.channel)
        assert ada.command("help").bubbles == []  # nothing keeps retrying, or this would not return
    finally:
        live.slack.faults["respond"].clear()


def test_long_taught_replies_make_an_offer_that_arrives(live):
    ada = live.slack_user()
    for number in range(5):
        ada.writes(ada.command("What are the rules?"), f"Rule {number} " + "word " * 780)
        ada.command("variant")
    offer = ada.command("What are the rules?")
    assert len(offer.candidates) == 5 and 3900 * len(offer.taught) > slack.MESSAGE_LIMIT
