"""Formatting on its way in and out of each platform, without a running bot."""

from dataclasses import replace
from typing import get_args

import pytest
import telegram
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.slack import blocks, rich_text
from bots.telegram import entities
from bots.telegram.outbound import keyboard_of, parts_of
from bots.terminal import screen
from core.chat.commands.browsing import Overview
from core.domain import actions
from core.domain.lessons import Candidate, Lesson, Tally, Turn
from core.domain.outgoing import AnswerRow, AnswerView, Button, CandidateList, Notice, OpenOffer, Outgoing, Reply
from core.domain.personas import Persona
from core.domain.places import Person, Place
from core.domain.sentences import sentence
from core.domain.text.formatted_text import FormattedText
from core.domain.text.formatting import Span, SpanKind, tidy
from core.domain.text.plain import normalized
from core.formats import slack_markup
from core.formats.markup.from_markdown import parse
from core.messages.paragraphs import paragraphs
from tests.fakes import entities as fake_entities
from tests.fakes import rich_text as fake_rich_text
from tests.fakes.rich_text import block, section
from tests.fakes.slack import MESSAGE_LIMIT, block_problems, read_blocks


def outgoing(content):
    return Outgoing(Place("test", "room"), Person("test:ada", "Ada"), content)


def reply(text, formatting=()):
    return outgoing(Reply(Turn("Hello", text), formatting))


def offer(*texts):
    candidates = tuple(Candidate(text, taught=True) for text in texts)
    return outgoing(OpenOffer("id", "Hello", candidates, sentence("offer.tap")))


def on_telegram(message):
    """Return the text and what is formatted in a group, after checking both as Telegram does."""
    text, formatted = "", []
    for part in parts_of(message):
        marks = [each.to_dict() for each in entities.write(part, is_group=True)]
        assert not fake_entities.problems(part.text, marks, is_group=True) and fake_entities.units(part.text) <= 4096
        text, formatted = text + part.text, formatted + fake_entities.formatted(part.text, marks)
    return text, formatted


def on_slack(message):
    shown = blocks.content(message)["blocks"]
    assert not block_problems(shown, 50)
    return read_blocks(shown)[0], fake_rich_text.formatted(shown)


def test_an_emoji_is_the_same_message_with_or_without_its_selector():
    assert normalized("I \u2764\ufe0f it") == normalized("I \u2764 it")
    assert normalized("\ufe0f")


def test_telegram_offsets_are_read_as_code_points():
    text = "😀😀 Fill in this form"
    marks = [telegram.MessageEntity("text_link", 13, 9, url="https://a.example"), telegram.MessageEntity("url", 0, 2)]
    message = telegram.Message(1, None, None, text=text, entities=marks)
    assert entities.read(message) == FormattedText(text, (Span("link", 11, 20, "https://a.example"),))


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("*Stop* _now_ ~old~ `a*b*` &lt;c&gt;", "**Stop** *now* ~~old~~ `a*b*` <c>"),
        ("*<https://a.example/?a_b=1&amp;c_|the form>*", "**[the form](https://a.example/?a_b=1&c_)**"),
        ("Run\n```ls *\n<http://a.example|a.example>```", "Run\n```\nls *\na.example\n```"),
        ("&gt; one\n&gt; *two*\nthree", "> one\n> **two**\nthree"),
        ("<#C1|help> <#C2> <@U1> <!here>", "[#help](slack://channel?id=C1) [#c2](slack://channel?id=C2) @u1 @here"),
        *((plain, plain) for plain in ("2*3*4 * 5", "snake_case_name __init__", "*.tmp or *.* in /var/*/logs/*")),
    ],
)
def test_slack_markup_is_read(markup, markdown):
    assert slack_markup.parse(markup, str.lower, str.lower) == FormattedText(*parse(markdown))


def test_slack_lists_become_bullets_and_numbers():
    bold = {"type": "text", "text": "Save", "style": {"bold": True}}
    typed = block(
        section("Steps for ", {"type": "user", "user_id": "U1"}, {"type": "broadcast", "range": "here"}, ":\n"),
        {"type": "rich_text_list", "style": "ordered", "elements": [section("Open")]},
        {"type": "rich_text_list", "style": "bullet", "indent": 1, "elements": [section("fast")]},
        {"type": "rich_text_list", "style": "ordered", "offset": 1, "elements": [section(bold)]},
        section("Done ", {"type": "emoji", "name": "tada"}),
    )
    expected = "Steps for @u1@here:\n1. Open\n    • fast\n2. **Save**\nDone :tada:"
    assert rich_text.read([typed], str.lower, str.lower) == FormattedText(*parse(expected))


def test_a_form_that_is_saved_untouched_gives_the_same_answer():
    markdown = "**Go** to [#c1](slack://channel?id=C1) or https://a.example :tada:\n\n```\nls\n```\n\n> a\n> b\n1. end"
    answer = FormattedText(*parse(markdown))
    assert rich_text.read([rich_text.write(answer)], str.lower, str.lower) == answer


@pytest.mark.parametrize("shown_on", [on_telegram, on_slack])
@pytest.mark.parametrize(
    "address", ["tg://user?id=1", "javascript:alert(1)", "file:///etc/hosts", "slack://user?id=U1"]
)
def test_an_unsafe_address_is_written_out_and_is_no_link(shown_on, address):
    assert shown_on(reply("Ask me now", (Span("link", 4, 6, address),))) == (f"Ask me ({address}) now", [])


def test_a_group_keeps_mail_and_web_addresses_whole_and_notifies_nobody():
    text = "Write to help@example.org, see https://a.example/@ada or ask @admin"
    assert on_telegram(reply(text)) == (text, [("code", "@admin")])
    linked = reply(*parse("[@admin](https://a.example) [wiki](http://intranet/) [us](mailto:a@b.example)"))
    assert on_telegram(linked)[0] == "@admin (https://a.example) wiki (http://intranet/) us (a@b.example)"


def test_slack_links_a_bare_address_and_only_slack_links_a_channel():
    message = reply(*parse("See https://a.example/x_(y), or [#name-c1](slack://channel?id=C1)."))
    address = "https://a.example/x_(y)"
    assert on_slack(message)[1] == [("link", address, address), ("channel", "#name-c1", "C1")]
    assert on_telegram(message) == (f"See {address}, or #name-c1.", [])


def test_formatting_goes_on_across_a_split():
    text = "😀" * 3000
    assert on_telegram(reply(text, (Span("code_block", 1, 3000, "sh"),))) == (
        text,
        [("code_block", "😀" * 2047, "sh"), ("code_block", "😀" * 952, "sh")],
    )
    many = reply(*parse(" ".join(f"[{number}](https://a.example/{number})" for number in range(250))))
    assert [each[1] for each in on_telegram(many)[1]] == [str(number) for number in range(250)]


@st.composite
def replies(draw):
    text = "x" + "".join(draw(st.lists(st.sampled_from([*"a 😀\n<*", " @admin", ":tada:", "http://a.example"]))))
    targets = {"link": ["https://a.example", "tg://user?id=1"], "channel": ["C1"]}
    spans = []
    for kind in draw(st.lists(st.sampled_from(get_args(SpanKind)), max_size=6)):
        start, end = sorted(draw(st.integers(0, len(text))) for _ in range(2))
        spans.append(Span(kind, start, end, draw(st.sampled_from(targets.get(kind, [""])))))
    return reply(text, tidy(spans))


@settings(deadline=None)
@given(replies())
def test_any_formatting_is_valid_everywhere_and_loses_no_address(message):
    addresses = {span.target for span in message.content.formatting if span.kind == "link"}
    for shown in (on_telegram(message), on_slack(message), screen.render(message).plain):
        assert all(address in str(shown) for address in addresses)


def test_the_terminal_shows_styles_and_addresses():
    shown = screen.render(reply(*parse("One\r\n**two** [form](https://a.example)\x1b")))
    assert shown.plain == "tutee: One\n       two form (https://a.example)\ufffd"
    assert [shown.plain[span.start : span.end] for span in shown.spans if span.style == "bold"] == ["two"]


def test_an_offer_shows_first_lines_and_a_candidate_list_is_whole():
    texts = ["word " * 800, "line\n" * 800, "x" * 4000, "short", "😀" * 4000]
    assert paragraphs(offer(*texts))[1] == "2. line\nline\nline\nline…   (taught)"
    assert len(on_slack(offer(*texts))[0]) < 1000 and len(parts_of(offer(*texts))) == 1
    listed = paragraphs(outgoing(CandidateList(offer(*texts).content.candidates)))
    assert all(text in line for text, line in zip(texts, listed, strict=True))


def test_a_numbered_reply_stands_apart_from_the_candidates_numbers():
    assert paragraphs(offer("1. Open\n2. Download", "Switch it off"))[:2] == [
        "1. (taught)\n│ 1. Open\n│ 2. Download",
        "2. Switch it off   (taught)",
    ]


def test_an_answer_with_many_long_wordings_is_cut_to_fit_slack():
    view = outgoing(AnswerView(sentence("verbatim", text="Title"), "y" * 4000, wordings=("x" * 500,) * 60))
    shown = blocks.content(view, is_plain=True)["blocks"]
    assert not block_problems(shown, 50)
    assert "y" * 3000 in read_blocks(shown)[0] and len(read_blocks(shown)[0]) < MESSAGE_LIMIT


def test_a_dozen_buttons_are_laid_out_in_short_rows():
    labels = [*map(str, range(101, 111)), "That was my next message", "Undo"]
    buttons = tuple(Button(sentence("verbatim", text=label), actions.Keep()) for label in labels)
    assert [len(row) for row in keyboard_of(replace(outgoing(Notice(())), buttons=buttons)).inline_keyboard] == [
        5,
        5,
        1,
        1,
    ]


def test_app_home_shares_its_blocks_between_personas():
    button = Button(sentence("button.forget"), actions.Keep())
    latest, answers = [(Lesson("Hi", "Hello"), button)] * 5, [(AnswerRow(1, "Hello", "Hi", 0), button)] * 40
    persona = Persona("id", "name", "owner")
    shown = blocks.home([Overview(persona, "name", 5, [Tally("Ada", 5)], latest, answers)] * 4)["blocks"]
    assert not block_problems(shown, 100)
    assert sum("confirm" in each.get("accessory", {}) for each in shown) == 20
