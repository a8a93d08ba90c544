"""Each part of a Slack message is read, or its sender is told that it was not."""

import pytest

from tests.fakes import slack
from tests.fakes.rich_text import block, section

CALL = f"<@{slack.BOT_USER}>"
LINK = "https://team.slack.com/archives/C1/p100"
NOTE = "I cannot read pictures or files, so I went by the words alone."
FAQ = b"Question,Answer\nLunch?,At noon\n"


def share(text, **more):
    return {"is_share": True, "is_msg_unfurl": True, "from_url": LINK, "text": text, **more}


def picture(user):
    return [user.fake.file("screen.png", b"", mimetype="image/png")]


def test_a_forwarded_message_is_the_reply(live):
    ada, bold = live.slack_user(), {"type": "text", "text": "noon", "style": {"bold": True}}
    ada.says("When is lunch?")
    forwarded = share("At *noon*", message_blocks=[{"message": {"blocks": [block(section("At ", bold))]}}])
    learned = ada.does(ada.message("this one", attachments=[forwarded]))
    assert learned.formatted == [("bold", "noon")] and "left out your words" in learned
    ada.says("How many?")
    assert "left out" not in ada.does(ada.message("", attachments=[share("3")]))
    assert ada.taught() == [("When is lunch?", "At noon"), ("How many?", "3")]


def test_a_links_preview_is_not_a_forward(live):
    ada = live.slack_user()
    ada.says("Where is it?")
    previews = [share("Some text"), {"original_url": "https://a.example", "title": "A page"}]
    ada.does(ada.message(f"See <{LINK}> and <https://a.example>", attachments=previews))
    assert ada.taught() == [("Where is it?", f"See {LINK} and https://a.example")]


def test_a_forwarded_question_is_asked(team):
    ada, bob = team
    ada.writes(ada.command("When is lunch?"), "At noon")
    assert "At noon" in bob.mentions("", attachments=[share("When is lunch?")])


def test_a_reply_is_not_learned_without_what_came_with_it(live):
    ada = live.slack_user()
    ada.says("How do I print?")
    for more in (
        {"files": picture(ada), "subtype": "file_share"},
        {"attachments": [{"id": 1, "blocks": [{"type": "table", "rows": []}]}]},
        {"attachments": [share("Like so", files=picture(ada))]},
        {"blocks": [block(section("See ", {"type": "canvas", "file_id": "F1"}))]},
    ):
        assert "I learned nothing" in ada.does(ada.message("See", **more)), more
    assert ada.taught() == []


def test_the_bots_name_stays_in_a_reply(live):
    ada, name = live.slack_user(), f"@Name{slack.BOT_USER}"
    for question, reply in (("Who knows?", f"Ask {CALL} in the channel"), ("Who else?", f"{CALL} does")):
        ada.does(ada.message(f"{CALL} {question}"))
        ada.does(ada.message(reply))
    assert ada.taught() == [("Who knows?", f"Ask {name} in the channel"), ("Who else?", f"{name} does")]


@pytest.mark.parametrize("tail", ["The end.", "y" * 3000], ids=["fits", "too long"])
def test_a_reply_that_the_client_cut_in_two_is_one_reply_or_one_refusal(live, tail):
    ada = live.slack_user()
    ada.says("What are the rules?")
    head = live.slack.deliver(ada.message("x" * 3990))
    ada.does(ada.message(tail))
    assert live.slack.acknowledgement(head)
    assert len(ada.says("When is lunch?").candidates) == 5
    refusals = [each for each in live.slack.bubbles[ada.channel] if "I take up to 4,096" in each.text]
    expected = ([("What are the rules?", f"{'x' * 3990}\n{tail}")], 0) if len(tail) < 100 else ([], 1)
    assert (ada.taught(), len(refusals)) == expected


def test_a_mention_with_a_picture_gets_one_answer_with_a_note_in_the_askers_language(team, live):
    ada, bob = team
    ada.writes(ada.command("Why does it fail?"), "Restart it")
    (answer,) = bob.mentions("Why does it fail?", files=picture(bob)).bubbles
    assert answer.text.endswith(f"Restart it\n{NOTE}") and not answer.only_for
    eva = live.slack_user(channel=ada.channel, locale="es-ES")
    assert "No puedo leer imágenes" in eva.mentions("Why does it fail?", files=picture(eva))
    assert eva.mentions("", files=picture(eva)).text == "Lo siento, solo puedo leer texto."


def test_an_askers_logs_come_with_their_question_and_are_no_import(team, live):
    ada, bob = team
    ada.writes(ada.command("Why does it fail?"), "Restart it")
    bob = live.slack_user(user_id=bob.id)
    bob.command(f"persona team/{ada.channel}")
    logs = [live.slack.file(name, b"error") for name in ("a.log", "b.log")]
    assert bob.does(bob.message("Why does it fail?", files=logs, subtype="file_share")).text == f"Restart it\n{NOTE}"
    assert bob.does(bob.message("", files=logs, subtype="file_share")).text == "Sorry, I can only read text."


def test_an_edit_that_adds_the_mention_is_answered_once(team):
    _, bob = team
    ts = bob.fake.ts()
    assert bob.does(bob.message("When is lunch?", ts=ts)).bubbles == []
    for replies in (1, 0):
        edited = {"ts": ts, "edited": {"user": bob.id, "ts": bob.fake.ts()}}
        assert [each.thread for each in bob.mentions("When is lunch?", **edited).bubbles] == [ts] * replies


def test_a_teacher_who_edits_their_reply_is_told_that_the_lesson_stays(live):
    ada = live.slack_user()
    ada.says("When is lunch?")
    before = {"user": ada.id, "text": "At none", "ts": live.slack.ts()}
    ada.does(ada.message("At none", ts=before["ts"]))

    def change(**now):
        where = {"type": "message", "subtype": "message_changed", "channel": ada.channel}
        return ada.does(live.slack.event(**where, message=before | now, previous_message=before))

    assert change(attachments=[{"title": "A preview"}]).bubbles == []
    assert "I do not read edits" in change(text="At noon", edited={"user": ada.id, "ts": live.slack.ts()})
    assert ada.taught() == [("When is lunch?", "At none")]


def test_a_me_message_is_answered_and_slackbots_reminder_is_not(team, live):
    ada = live.slack_user()
    assert len(ada.does(ada.message("is hungry", subtype="me_message")).candidates) == 5
    assert live.slack_user(channel=team[0].channel, user_id="USLACKBOT").mentions("Reminder: lunch").bubbles == []


def test_a_file_from_slack_connect_is_looked_up(team):
    ada, _ = team
    hidden = {"id": ada.fake.file("faq.csv", FAQ)["id"], "mode": "file_access", "file_access": "check_file_info"}
    ada.mentions("import", files=[hidden])
    assert ada.taught() == [("Lunch?", "At noon")]
    ada.fake.fail("files.info", 500)
    assert "could not download" in ada.mentions("import", files=[hidden])
