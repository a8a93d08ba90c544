"""Passes a tap on a button to the flow or command that it stands for."""

from collections.abc import Callable
from functools import partial

from core.chat import personas
from core.chat.answers import corrections, editing, listing
from core.chat.commands import browsing, persona_settings
from core.chat.context import EventContext
from core.chat.flows import offers, picks, possible_lessons, reactions, undo
from core.chat.helpdesk import asking, handling, settings
from core.chat.importing import files
from core.domain import actions
from core.domain.chats import OPEN_SECONDS
from core.domain.personas import Persona
from core.domain.sentences import Refusal, sentence

_PERSONA_BUTTONS: dict[type[actions.PersonaAction], Callable[[EventContext, Persona, int, str], object]] = {
    actions.Undo: undo.take_back,
    actions.ForgetLesson: undo.forget,
    actions.SendAsMessage: undo.send_as_message,
    actions.UndoImport: files.undo_import,
    actions.SyncImport: files.sync_import,
    actions.ForgetEverything: undo.forget_all,
    actions.Delete: persona_settings.delete,
    actions.ShowPage: browsing.show_page,
    actions.ShowAnswer: listing.show_answer,
    actions.ShowAnswers: listing.show_answers,
    actions.ShowFound: listing.show_found,
    actions.EditAnswer: editing.ask_for_text,
    actions.RetireAnswer: editing.retire,
    actions.ApplyToAll: corrections.apply_to_all,
    actions.KeepBoth: corrections.keep_both,
    actions.OpenInbox: lambda context, persona, *_: handling.open_next(context, persona),
    actions.MakeHelpdesk: lambda context, persona, _, tapped: settings.set_kind(context, persona, "helpdesk", tapped),
}


def tap(context: EventContext, action: actions.Action | None, ref: str) -> None:
    """Do what a button stands for, or refuse one that no longer works."""
    match action:
        case actions.Pick(offer_id, number):
            offer = picks.named(context, offer_id)
            handling.answer(context, offer, partial(picks.pick, context, offer, number, ref), ref)
        case actions.DismissItem(offer_id):
            handling.dismiss(context, offer_id, ref)
        case actions.ChooseSuggestion(question_id, number):
            asking.choose(context, question_id, number, ref)
        case actions.SendToTeachers(question_id):
            asking.send_to_teachers(context, question_id, ref)
        case actions.Improve(turn_id):
            offers.improve(context, turn_id)
        case actions.ThumbUp(turn_id) | actions.ThumbDown(turn_id):
            reactions.thumb(context, turn_id, up=isinstance(action, actions.ThumbUp))
        case actions.TeachWords(request_id):
            possible_lessons.teach(context, request_id)
        case actions.StopDrill():
            offers.stop_drill(context)
        case actions.Keep():
            context.tell(sentence("confirm.nothing_changed"), replaces=ref)
        case actions.Erase(asked_at) if context.now - asked_at < OPEN_SECONDS and not context.place.shared:
            undo.erase(context, ref)
        case actions.PersonaAction(persona_id, number) if persona := personas.find(context, persona_id):
            _PERSONA_BUTTONS[type(action)](context, persona, number, ref)
        case _:
            raise Refusal("button.expired")
