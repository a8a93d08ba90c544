"""Files in a chat: one that an owner sends is imported, and /export sends one.

The rules only decide who may do that. The reading and writing are queued tasks.
"""

import re

from core.chat import personas
from core.chat.context import EventContext
from core.chat.effects import ExportFile, ImportFile
from core.chat.events import Attached
from core.chat.flows import imports
from core.chat.flows.undo import ask_to_confirm
from core.chat.roles import need_owner
from core.domain import actions
from core.domain.lessons import EXPORT_FORMATS
from core.domain.outgoing import Button
from core.domain.personas import Persona
from core.domain.sentences import Refusal, Sentence, sentence

MAX_MEGABYTES = 20  # the most that every platform hands to a bot


def is_media(mime_type: str | None) -> bool:
    return (mime_type or "").startswith(("image/", "audio/", "video/"))


def asks_for_import(caption: str) -> bool:
    """Say whether a file's caption asks for an import. Where many people talk, files are sent for other reasons too."""
    return bool(re.match(r"\s*/?import\b", caption, re.IGNORECASE))


def explain_import(context: EventContext) -> None:
    place = context.place
    if place.capabilities.is_local:
        context.tell(sentence("files.how_locally", name=context.persona.qualified_name))
    elif not place.shared:
        context.tell(sentence("files.how"), sentence("files.options"))
    elif place.capabilities.has_one_command:
        context.tell(sentence("files.how_with_mention"), sentence("files.options"))
    else:
        context.tell(sentence("files.how_as_reply"), sentence("files.options"))


def attached(context: EventContext, event: Attached) -> None:
    imports.need_to_import(context, context.persona.id)
    need_small_file(event.file.size)
    context.tell(sentence("files.reading", name=event.file.name))
    context.do(ImportFile(context.place, context.person, context.persona.id, event.file, event.caption))


def need_small_file(size: int) -> None:
    if size > MAX_MEGABYTES * 2**20:
        raise Refusal("files.too_large", limit=MAX_MEGABYTES)


def report_import(context: EventContext, result: imports.Result, skipped: str) -> None:
    """Tell the sender of a file what it added. `skipped` is the file reader's account of what it left out."""
    persona = result.persona
    if result.known:
        summary = sentence("files.imported_some", name=persona.name, count=result.added, known=result.known)
    else:
        summary = sentence("files.imported", name=persona.name, count=result.added)
    buttons = (_undo_button(sentence("button.undo"), persona, result.first),) if result.added else ()
    context.tell_lines(summary, *([sentence("verbatim", text=skipped)] if skipped else []), buttons=buttons)


def ask_to_undo(context: EventContext, persona: Persona, first: int) -> None:
    """Ask before undoing an import, since one /undo too many must not take a whole file with it."""
    need_owner(context, persona, "undo_import")
    _, count = imports.find(context, persona, first)
    yes = _undo_button(sentence("button.undo_import"), persona, first)
    ask_to_confirm(context, sentence("files.undo_question", count=count), yes)


def undo_import(context: EventContext, persona: Persona, first: int | None = None, tapped: str = "") -> None:
    context.tell(sentence("files.undone", count=imports.undo(context, persona, first)), replaces=tapped)


def _undo_button(label: Sentence, persona: Persona, first: int) -> Button:
    return Button(label, actions.UndoImport(persona.id, first), "undo import")


def export_command(context: EventContext, words: str) -> None:
    """Queue an export. It is for owners alone and goes to them in private, as lessons hold the talk before them."""
    persona, name = need_to_export(context, context.persona.id), words.strip().lower() or "jsonl"
    if name not in EXPORT_FORMATS:
        raise Refusal("files.unknown_format", formats=EXPORT_FORMATS)
    if not context.reader.count(persona):
        raise Refusal("files.nothing_to_export", name=persona.name)
    if context.place.shared:
        context.tell(sentence("files.sending_in_private"))
    context.do(ExportFile(context.place, context.person, persona.id, name))


def need_to_export(context: EventContext, persona_id: str) -> Persona:
    if not (persona := personas.find(context, persona_id)):
        raise Refusal("files.persona_gone_before_export")
    need_owner(context, persona, "export")
    return persona
