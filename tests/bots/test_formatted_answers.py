"""A formatted answer is taught, edited and given again, through the real clients."""

import json
import re

import pytest

from tests.fakes import slack
from tests.fakes.entities import entity
from tests.fakes.rich_text import block, section, text_of
from tests.fakes.server import wait_for
from tests.support.people import TerminalUser

FORM = "https://forms.example/a?b=1&c=2"
LINK = {"type": "link", "url": FORM, "text": "this form"}
BOLD = {"type": "text", "text": "today", "style": {"bold": True}}


def open_form(user, act):
    user.fake.forms.pop(user.id, None)
    act()
    return wait_for(lambda: user.fake.forms.get(user.id))["blocks"][-1]["element"]


def test_telegram_gives_back_a_link_and_a_code_block(live):
    ada, text = live.telegram_user(), "😀 Fill in this form\nls -l"
    marks = [entity(text, "this form", "text_link", url=FORM), entity(text, "ls -l", "pre", language="sh")]
    expected = [("link", "this form", FORM), ("code_block", "ls -l", "sh")]
    ada.says("How do I get a laptop?")
    assert ada.does(lambda: ada.sends(text=text, entities=marks)).formatted == expected
    assert ada.says("How do I get a laptop?").formatted == expected
    assert live.lessons(ada.persona_name)[0].reply == text

    command = "/edit@tutee_bot 1 😀 Ask today"
    edited = ada.does(lambda: ada.sends(text=command, entities=[entity(command, "today", "bold")]))
    assert edited.formatted == [("bold", "today")]


def test_what_is_typed_on_slack_comes_back_there_and_on_telegram(live):
    ada, eve = live.slack_user(), live.telegram_user()
    channel = {"type": "channel", "channel_id": "C7"}
    typed = block(section("Send ", LINK, " ", BOLD, " to ", channel, "\n"), section("ls *", kind="preformatted"))
    ada.says("How do I get a laptop?")
    learned = ada.does(ada.message("the markup, which is not read", blocks=[typed]))
    link, bold, code = ("link", "this form", FORM), ("bold", "today"), ("code_block", "ls *")
    assert learned.formatted == [link, bold, ("channel", "#name-c7", "C7"), code]
    assert live.lessons(ada.persona_name)[0].reply == "Send this form today to #name-c7\nls *"

    eve.command("persona join " + re.search(r"join (\S+)", ada.command("persona share teach").text)[1])
    assert eve.says("How do I get a laptop?").formatted == [link, bold, code]


def test_the_terminal_reads_markdown_and_shows_the_address(live):
    ada = TerminalUser(live)
    assert f"Use this form ({FORM}), 2*3*4" in ada.teaches("Laptop?", f"Use **[this form]({FORM})**, 2*3*4")
    assert ada.says("Laptop?").taught == [f"Use this form ({FORM}), 2*3*4"]


def test_a_heart_is_offered_its_reply_with_or_without_the_selector(live):
    ada = live.telegram_user()
    ada.teaches("\u2764", "Love you too")
    assert ada.says("\u2764\ufe0f").taught == ["Love you too"]


@pytest.mark.parametrize("platform", ["telegram", "slack"])
def test_refused_formatting_arrives_as_plain_text_with_its_address(live, monkeypatch, platform):
    monkeypatch.setattr(live.telegram, "refuses_entities", True)
    monkeypatch.setattr(live.slack, "refuses_rich_text", True)
    ada = getattr(live, f"{platform}_user")()
    ada.teaches("Laptop?", "Ask")
    if platform == "slack":
        edited = ada.command(f"edit 1 Use <{FORM.replace('&', '&amp;')}|this form>")
    else:
        text = "/edit 1 Use this form"
        edited = ada.does(lambda: ada.sends(text=text, entities=[entity(text, "this form", "text_link", url=FORM)]))
    assert f"Use this form ({FORM})" in edited and not edited.formatted


def test_slack_forms_take_formatting_and_the_edit_form_holds_the_present_text(live):
    ada = live.slack_user()
    assert ada.writes(ada.says("Laptop?"), block(section("Use ", LINK))).formatted == [("link", "this form", FORM)]

    field = open_form(ada, lambda: ada.command("edit 1"))
    assert (field["type"], field["initial_value"]) == ("rich_text_input", block(section("Use ", LINK)))
    assert ada.does(ada.fake.submit(ada.id, field["initial_value"])).aside  # nothing changed, so the form stays open
    assert ada.does(ada.fake.submit(ada.id, block(section("Ask ", BOLD)))).formatted == [("bold", "today")]

    field = open_form(ada, lambda: ada.presses(ada.command("answer 1"), "Edit"))
    assert text_of(field["initial_value"]) == "Ask today"


def test_app_home_edits_an_answer_and_shows_the_new_text(live):
    ada = live.slack_user()
    ada.teaches("Password?", "winter")
    buttons = [each["accessory"] for each in ada.home() if "accessory" in each]
    assert [button["text"]["text"] for button in buttons[:2]] == ["Edit", "Forget"]  # the team's follow
    open_form(ada, lambda: ada.does(ada.fake.tap(ada.id, None, buttons[0]["value"])))
    ada.does(ada.fake.submit(ada.id, "spring"))
    wait_for(lambda: "spring" in json.dumps(ada.fake.homes[ada.id]))
    assert "Answers\n1. Password? → spring" in slack.read_blocks(ada.fake.homes[ada.id]["blocks"])[0]


def test_a_mention_is_cut_out_of_rich_text(live):
    ada = live.slack_user(channel=f"C{live.new_id()}")
    typed = block(section({"type": "user", "user_id": slack.BOT_USER}, ", is it ", BOLD, "?"))
    ada.command(f"persona new {ada.channel}")
    ada.command("persona kind character")
    assert f"Name{ada.id}: is it today?" in ada.mentions("is it *today*?", blocks=[typed])
