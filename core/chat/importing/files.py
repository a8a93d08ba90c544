"""Files in a chat: one that an owner sends is imported, and /export sends one.

The rules only decide who may do that. The reading and writing are queued tasks.
"""

import re
from dataclasses import replace

from core.chat import personas, transitions
from core.chat.context import EventContext
from core.chat.effects import ExportFile, ImportFile
from core.chat.events import Attached
from core.chat.flows.undo import ask_to_confirm
from core.chat.helpdesk import askers
from core.chat.importing import imports, report
from core.chat.importing.planning import Plan
from core.chat.roles import Role, is_stranger, need_owner, role_of
from core.domain import actions
from core.domain.chats import SentFile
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


def is_import(context: EventContext, event: Attached) -> bool:
    """Say whether a file is meant to be imported. One from an asker, such as a log, only comes with their question."""
    if is_stranger(context):
        return False
    if role_of(context, context.persona) is Role.OWNER or asks_for_import(event.caption):
        return True
    return not (event.caption or askers.reacts_as_asker(context, context.persona))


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
    _queue_import(context, SentFile(context.persona.id, event.file, event.caption))


def sync_import(context: EventContext, persona: Persona, last: int, tapped: str = "") -> None:
    """Import the person's latest file again with --sync, if that would still retire what its report listed."""
    sent = context.state.file_to_sync
    if not sent or sent.persona != persona.id or persona.last != last:
        raise Refusal("files.cannot_sync", name=persona.name)
    _queue_import(context, replace(sent, caption=f"{sent.caption} --sync"))


def _queue_import(context: EventContext, sent: SentFile) -> None:
    imports.need_to_import(context, sent.persona)
    need_small_file(sent.file.size)
    context.state = transitions.may_sync(context.state, None)
    context.tell(sentence("files.reading", name=sent.file.name))
    context.do(ImportFile(context.place, context.person, sent.persona, sent.file, sent.caption))


def need_small_file(size: int) -> None:
    if size > MAX_MEGABYTES * 2**20:
        raise Refusal("files.too_large", limit=MAX_MEGABYTES)


def report_import(context: EventContext, task: ImportFile, result: imports.Result, skipped: str) -> None:
    """Tell the sender of a file what it changed. `skipped` is the file reader's account of what it left out."""
    persona = result.persona
    lines = list(report.lines(result.report, persona, is_dry_run=False, on_command_line=False))
    buttons = [_undo_button(sentence("button.undo"), persona, result.first)] if result.added else []
    if result.report.can_sync:
        context.state = transitions.may_sync(context.state, SentFile(persona.id, task.file, task.caption))
        buttons.append(Button(sentence("files.sync_button"), actions.SyncImport(persona.id, persona.last)))
    context.tell_lines(*lines, *([sentence("verbatim", text=skipped)] if skipped else []), buttons=tuple(buttons))


def dry_run_lines(plan: Plan, preview: str) -> list[Sentence]:
    """Return what a dry run tells: the file reader's account of the file, and then what an import would change."""
    lines = report.lines(plan.report, plan.target.persona, is_dry_run=True, on_command_line=False)
    return [sentence("verbatim", text=preview), *lines]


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
