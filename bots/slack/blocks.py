"""Block Kit for messages, the "Write my own" form and App Home. All text is `plain_text`, and pings nobody."""

from typing import Any

from bots.text import cut
from core.chat.commands.browsing import Overview
from core.domain import actions
from core.domain.outgoing import Button, OpenOffer, Outgoing
from core.domain.sentences import Sentence, sentence
from core.domain.text import shorten
from core.formats.slack_markup import escape
from core.messages.catalogue import render
from core.messages.paragraphs import lesson_row, paragraphs

Block = dict[str, Any]
SECTION_LIMIT = 3000
HOME_BLOCKS = 100
NO_PREVIEWS: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}
FORM = "write"  # the id of the form, and of its one field


def _plain(text: str | Sentence) -> Block:
    return {"type": "plain_text", "text": text if isinstance(text, str) else render(text), "emoji": True}


def _section(text: str | Sentence, **more: Block) -> Block:
    return {"type": "section", "text": _plain(text), **more}


def _small_print(text: str) -> Block:
    return {"type": "context", "elements": [_plain(cut(text, SECTION_LIMIT)[0])]}


def _button(button: Button, index: int, thread: str = "") -> Block:
    """Make a button whose value names the thread, which Slack leaves out of a tap on an ephemeral message."""
    value = f"{thread}|{actions.to_text(button.action)}"
    return {"type": "button", "text": _plain(button.label), "action_id": f"tutee:{index}", "value": value}


def content(message: Outgoing) -> dict[str, Any]:
    """Return the arguments of a Web API call that say what a message shows."""
    texts = paragraphs(message)
    blocks = [_section(piece) for text in texts for piece in cut(text, SECTION_LIMIT) if piece.strip()]
    buttons = list(message.buttons)
    if isinstance(message.content, OpenOffer):
        buttons.append(Button(sentence("button.write_own"), actions.WriteOwn(message.content.id)))
    if buttons:
        elements = [_button(button, index, message.place.thread) for index, button in enumerate(buttons)]
        blocks.append({"type": "actions", "elements": elements})
    return {"text": escape(shorten(" ".join(texts), 300)), "blocks": blocks}


def form(message: str, metadata: str) -> Block:
    """Return the form in which a teacher writes a better reply to a message."""
    field = {"type": "plain_text_input", "action_id": FORM, "multiline": True, "focus_on_load": True}
    return {
        "type": "modal",
        "callback_id": FORM,
        "private_metadata": metadata,
        "title": _plain(sentence("button.write_own")),
        "submit": _plain(sentence("slack.form_submit")),
        "close": _plain(sentence("slack.form_cancel")),
        "blocks": [
            _section(shorten(message, 1000)),
            {"type": "input", "block_id": FORM, "label": _plain(sentence("slack.form_label")), "element": field},
        ],
    }


def home(overviews: list[Overview]) -> Block:
    """Return App Home: the details of the personas that the person teaches, and then a line for each of the rest."""
    blocks = [_section(sentence("slack.home"))]
    for overview in (each for each in overviews if each.latest):
        tallies = (
            sentence("slack.home_tally", name=each.name or sentence("slack.home_imported"), count=each.count)
            for each in overview.tallies
        )
        blocks += [{"type": "divider"}, {"type": "header", "text": _plain(_title(overview))}]
        blocks.append(_small_print(", ".join(map(render, tallies))))
        for lesson, forget in overview.latest:
            row = lesson_row(lesson)
            blocks.append(_section(row, accessory=_with_confirmation(forget)) if forget else _section(row))
    if rest := [render(_title(each)) for each in overviews if not each.latest]:
        blocks += [{"type": "divider"}, *map(_section, cut("\n".join(rest), SECTION_LIMIT))]
    return {"type": "home", "blocks": blocks[:HOME_BLOCKS]}


def _title(overview: Overview) -> Sentence:
    lessons = sentence("persona.lesson_count", count=overview.count)
    if overview.persona.locked:
        return sentence("slack.home_title_locked", label=overview.label, lessons=lessons)
    return sentence("slack.home_title", label=overview.label, lessons=lessons)


def _with_confirmation(button: Button) -> Block:
    question = {
        "title": _plain(sentence("slack.forget_question")),
        "text": _plain(sentence("slack.forget_warning")),
        "confirm": _plain(button.label),
        "deny": _plain(sentence("button.keep")),
    }
    return _button(button, 0) | {"confirm": question}
