"""Block Kit for messages, forms and App Home. No text is sent as markup, so none can notify anybody."""

from dataclasses import replace
from typing import Any

from bots.links import as_plain_text
from bots.slack import places, rich_text
from bots.text import cut
from core.chat.commands.browsing import Overview
from core.domain import actions
from core.domain.answers import Answer
from core.domain.outgoing import Button, OpenOffer, Outgoing, Unread
from core.domain.sentences import Sentence, sentence
from core.domain.text.formatted_text import FormattedText
from core.domain.text.plain import shorten
from core.formats.slack_markup import escape
from core.messages.catalogue import render, render_for
from core.messages.paragraphs import answer_row, formatted_paragraphs, lesson_row

Block = dict[str, Any]
SECTION_LIMIT = 3000
MESSAGE_LIMIT = 10_000  # characters in all blocks together; Slack refuses from about 11,000
LABEL_LIMIT = 75
HOME_BLOCKS = 100
NO_PREVIEWS: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}
FORM = "write"  # the id of the forms that a button opens, and of every form's field for a reply
TEACH = "teach"  # the id of the shortcut on a message, and of its form
QUESTION = "question"  # the id of that form's other field


def _plain(text: str | Sentence) -> Block:
    return {"type": "plain_text", "text": text if isinstance(text, str) else render(text), "emoji": True}


def _section(text: str | Sentence, **more: Block) -> Block:
    return {"type": "section", "text": _plain(text), **more}


def _sections(text: str) -> list[Block]:
    return [_section(piece) for piece in cut(text, SECTION_LIMIT) if piece.strip()]


def _small_print(text: str) -> Block:
    return {"type": "context", "elements": [_plain(cut(text, SECTION_LIMIT)[0])]}


def _button(button: Button, index: int, thread: str = "", label: str = "") -> Block:
    """Make a button whose value names the thread, which Slack leaves out of a tap on an ephemeral message."""
    value = f"{thread}|{actions.to_text(button.action)}"
    text = _plain(shorten(label or render(button.label), LABEL_LIMIT))
    return {"type": "button", "text": text, "action_id": f"tutee:{index}", "value": value}


def content(message: Outgoing, is_plain: bool = False) -> dict[str, Any]:
    """Return the arguments of a Web API call that say what a message shows.

    The plain form is for when Slack refuses the other. It has no formatting, and is cut to Slack's limit.
    """
    texts = formatted_paragraphs(message)
    blocks, room = [], MESSAGE_LIMIT
    for text in texts:
        if is_plain:
            whole = as_plain_text(text).text
            blocks += _sections(whole if len(whole) <= room else whole[:room] + "…") if room > 0 else []
            room -= len(whole)
        else:
            blocks += (
                [rich_text.write(text)] if rich_text.is_needed(text) and text.text.strip() else _sections(text.text)
            )
    buttons = list(message.buttons)
    if isinstance(message.content, OpenOffer):
        buttons.append(Button(sentence("button.write_own"), actions.WriteOwn(message.content.id)))
    if buttons:
        place = message.place  # whoever taps a message that is posted for the whole channel is in its thread
        place = replace(place, written_in=place.thread) if place.shared and message.audience == "room" else place
        labels = (render_for(button.label, message.place, message.person) for button in buttons)
        elements = [
            _button(button, index, places.threads_as_text(place), label)
            for index, (button, label) in enumerate(zip(buttons, labels, strict=True))
        ]
        blocks.append({"type": "actions", "elements": elements})
    return {"text": escape(shorten(" ".join(each.text for each in texts), 300)), "blocks": blocks}


def reply_form(message: str, metadata: str) -> Block:
    """Return the form in which a teacher writes a better reply to a message."""
    blocks = [_section(shorten(message, 1000)), _input(sentence("slack.form_label"))]
    return _form(sentence("button.write_own"), sentence("slack.form_submit"), blocks, metadata)


def edit_form(answer: Answer, metadata: str) -> Block:
    """Return the form that holds an answer's present text, for a teacher to change."""
    present = rich_text.write(FormattedText(answer.text, answer.formatting))
    blocks = [_input(sentence("slack.edit_label"), initial_value=present)]
    return _form(sentence("slack.edit_title", number=answer.number), sentence("slack.edit_submit"), blocks, metadata)


def teach_form(question: str, reply: FormattedText, metadata: str, unread: Unread | None) -> Block:
    """Return the form that makes a lesson of a colleague's message."""
    known = {"initial_value": cut(question, SECTION_LIMIT)[0]} if question else {}
    field = {"type": "plain_text_input", "action_id": QUESTION, "multiline": True, "focus_on_load": True, **known}
    blocks = [
        {"type": "input", "block_id": QUESTION, "label": _plain(sentence("slack.teach_question")), "element": field},
        _input(sentence("slack.teach_reply"), initial_value=rich_text.write(reply), focus_on_load=False),
    ]
    blocks += [_small_print(render(sentence(f"asker.unread.{unread}")))] if unread else []
    form = _form(sentence("slack.teach_title"), sentence("slack.form_submit"), blocks, metadata)
    return form | {"callback_id": TEACH}


def _input(label: Sentence, **more: object) -> Block:
    field = {"type": "rich_text_input", "action_id": FORM, "focus_on_load": True, **more}
    return {"type": "input", "block_id": FORM, "label": _plain(label), "element": field}


def _form(title: Sentence, submit: Sentence, blocks: list[Block], metadata: str) -> Block:
    return {
        "type": "modal",
        "callback_id": FORM,
        "private_metadata": metadata,
        "title": _plain(title),
        "submit": _plain(submit),
        "close": _plain(sentence("slack.form_cancel")),
        "blocks": blocks,
    }


def home(overviews: list[Overview], advice: str = "") -> Block:
    """Return App Home: the details of the personas that the person teaches, and then a line for each of the rest."""
    detailed = [each for each in overviews if each.latest]
    others = "\n".join(render(_title(each)) for each in overviews if not each.latest)
    blocks = [_section(sentence("slack.home")), *_sections(advice)]
    ending = [{"type": "divider"}, *_sections(others)] if others else []
    for index, overview in enumerate(detailed):
        blocks += _details(overview, room=(HOME_BLOCKS - len(blocks) - len(ending)) // (len(detailed) - index))
    return {"type": "home", "blocks": [*blocks, *ending][:HOME_BLOCKS]}


def _details(overview: Overview, room: int) -> list[Block]:
    """Show a persona's answers and below them its latest lessons, in at most `room` blocks."""
    tallies = (
        sentence("slack.home_tally", name=each.name or sentence("slack.home_imported"), count=each.count)
        for each in overview.tallies
    )
    blocks: list[Block] = [{"type": "divider"}, {"type": "header", "text": _plain(_title(overview))}]
    blocks.append(_small_print(", ".join(map(render, tallies))))
    answers = [_row(answer_row(row), _button(edit, 0) if edit else None) for row, edit in overview.answers]
    lessons = [
        _row(lesson_row(lesson), _with_confirmation(forget) if forget else None) for lesson, forget in overview.latest
    ]
    rows = max(room - len(blocks) - 2, 0)  # each list has a title
    lessons = lessons[: max(rows // 2, rows - len(answers))]
    for title, shown in (
        (sentence("slack.home_answers"), answers[: rows - len(lessons)]),
        (sentence("slack.home_lessons"), lessons),
    ):
        blocks += [_small_print(render(title)), *shown] if shown else []
    return blocks


def _row(text: Sentence, button: Block | None) -> Block:
    return _section(text, accessory=button) if button else _section(text)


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
