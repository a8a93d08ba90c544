"""Block Kit for messages, the "Write my own" form and App Home. Everyone's text is `plain_text`, and so inert."""

from typing import Any

from bots import wording
from core.chat.browsing import Overview, summary
from core.chat.effects import Button, Message
from core.domain.text import counted, shorten
from core.formats.slack_markup import escape

Block = dict[str, Any]
SECTION_LIMIT = 3000
HOME_BLOCKS = 100
NO_PREVIEWS: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}
WRITE = "write"  # the action that opens the form, and the form's id


def _plain(text: str) -> Block:
    return {"type": "plain_text", "text": text, "emoji": True}


def _section(text: str, **more: Block) -> Block:
    return {"type": "section", "text": _plain(text), **more}


def _aside(text: str) -> Block:
    return {"type": "context", "elements": [_plain(wording.cut(text, SECTION_LIMIT)[0])]}


def _button(button: Button, index: int, thread: str = "") -> Block:
    """Its value names the thread, which Slack leaves out of a tap on an ephemeral message."""
    value = f"{thread}|{button.action}"
    return {"type": "button", "text": _plain(button.label), "action_id": f"tutee:{index}", "value": value}


def content(message: Message) -> dict[str, Any]:
    """The arguments that say what a message shows."""
    paragraphs = wording.paragraphs(message)
    pieces = [piece for paragraph in paragraphs for piece in wording.cut(paragraph, SECTION_LIMIT) if piece.strip()]
    blocks = [_section(piece) for piece in pieces]
    buttons = message.buttons + (Button("Write my own", f"{WRITE}:{message.offer}"),) * bool(message.offer)
    if buttons:
        elements = [_button(button, index, message.place.thread) for index, button in enumerate(buttons)]
        blocks.append({"type": "actions", "elements": elements})
    return {"text": escape(shorten(" ".join(paragraphs), 300)), "blocks": blocks}


def form(message: str, metadata: str) -> Block:
    field = {"type": "plain_text_input", "action_id": WRITE, "multiline": True, "focus_on_load": True}
    return {
        "type": "modal",
        "callback_id": WRITE,
        "private_metadata": metadata,
        "title": _plain("Write my own"),
        "submit": _plain("Teach"),
        "close": _plain("Cancel"),
        "blocks": [
            _section(shorten(message, 1000)),
            {"type": "input", "block_id": WRITE, "label": _plain("The better reply"), "element": field},
        ],
    }


def home(overviews: list[Overview]) -> Block:
    blocks = [_section("Teach me with /tutee and a message, or in the Messages tab. /tutee help has more.")]
    for overview in filter(lambda each: each.latest, overviews):
        blocks += [{"type": "divider"}, {"type": "header", "text": _plain(_title(overview))}]
        blocks.append(_aside(", ".join(f"{each.name or 'imported'}: {each.count:,}" for each in overview.tallies)))
        for lesson, forget in overview.latest:
            text = f"{lesson.number}. {summary(lesson)}" + f" (by {lesson.teacher_name})" * bool(lesson.teacher_name)
            blocks.append(_section(text, accessory=_confirmed(forget)) if forget else _section(text))
    if rest := [_title(each) for each in overviews if not each.latest]:
        blocks += [{"type": "divider"}, *map(_section, wording.cut("\n".join(rest), SECTION_LIMIT))]
    return {"type": "home", "blocks": blocks[:HOME_BLOCKS]}


def _title(overview: Overview) -> str:
    facts = f"{counted(overview.count)}{', locked' * overview.persona.locked}"
    return f"{overview.label}: {facts}"


def _confirmed(button: Button) -> Block:
    question = {"title": _plain("Forget this lesson?"), "text": _plain("That cannot be undone.")}
    return _button(button, 0) | {"confirm": question | {"confirm": _plain("Forget"), "deny": _plain("Keep")}}
