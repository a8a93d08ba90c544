"""Shows what a worker made of a request: an offer, a reply, or what memory has for an asker."""

from dataclasses import replace
from itertools import takewhile

from core.chat import history, personas, statements, transitions
from core.chat.answers import giving
from core.chat.context import EventContext
from core.chat.effects import NoteGiven
from core.chat.events import Proposed
from core.chat.flows import drills, offers, teaching
from core.chat.helpdesk import askers, asking
from core.chat.roles import may_teach
from core.domain.chats import Offer, Request
from core.domain.lessons import Candidate, Turn
from core.domain.lookups import Lookup
from core.domain.outgoing import Audience, CandidateList, Reply
from core.domain.personas import Persona
from core.domain.sentences import sentence


def proposed(context: EventContext, result: Proposed) -> None:
    """Show a worker's result, unless the person has moved on."""
    request = context.state.request
    if not request or request.id != result.request:
        return
    context = context.at(request.place)
    context.state = transitions.stop_waiting(context.state)
    if not (persona := personas.find(context, request.persona)):
        context.tell(sentence("offer.persona_gone"))
    elif request.style == "drill" and result.exhausted:
        context.tell(sentence("drill.exhausted"))
    elif request.style in ("reply", "auto", "lookup") and result.lookup and result.lookup.care:
        _show_care(context, persona, request, result.lookup)
    elif request.style == "lookup" and result.lookup:
        asking.show(context, persona, request, result.lookup)
    elif result.server_failed:
        _show_without_server(context, persona, request, result)
    elif not result.candidates:
        context.tell(sentence("offer.failed"))
    elif request.style == "reply" and askers.is_helpdesk(context, persona):  # it became one while the worker wrote
        offers.submit(context, replace(request, id=context.new_token(), style="lookup"))
    else:
        _show_candidates(context, persona, request, result)


def _show_care(context: EventContext, persona: Persona, request: Request, lookup: Lookup) -> None:
    """Send the fixed reply, and then any answer that was taught for such words.

    Neither is a turn of the conversation, so no reaction can teach it, and no history, drill or inbox keeps the
    message. Only those who saw the message see them.
    """
    audience: Audience = "person" if askers.hides_messages(context.place) else "room"
    context.tell(sentence("verbatim", text=lookup.care), audience=audience)
    for variants in lookup.answers:
        if reply := giving.take_turn(context, persona, variants):
            context.do(NoteGiven(persona.id, reply.answer))
            content = Reply(Turn(request.message, reply.text), reply.formatting)
            context.send(content, audience=audience, persona_id=persona.id)


def _show_without_server(context: EventContext, persona: Persona, request: Request, result: Proposed) -> None:
    """Tell a teacher that the model server wrote nothing, and show what memory has.

    An offer that was asked for opens even with no candidate, so that its answer can be typed.
    """
    context.tell(sentence("offer.server_failed" if may_teach(context, persona) else "offer.failed"))
    is_lookup = request.style == "query" and askers.is_helpdesk(context, persona)
    if result.candidates or is_lookup or request.style in ("offer", "drill"):
        _show_candidates(context, persona, request, result)


def _show_candidates(context: EventContext, persona: Persona, request: Request, result: Proposed) -> None:
    """Show a worker's candidates as the request's style asks: as a list for a program, one reply, or an offer."""
    candidates, sure = _present_candidates(context, persona, result)
    is_helpdesk = askers.is_helpdesk(context, persona)
    sure = sure and not (is_helpdesk and not candidates[0].taught)
    if request.style == "query":
        context.send(_for_program(context, persona, candidates, result.lookup or Lookup()))
        return
    fixed = result.lookup.care if result.lookup else ""  # the reply to words about self-harm, which are not kept
    if not fixed:
        statements.keep(context, request)
    if request.style == "drill":
        drills.mark_done(context, (*takewhile(result.chosen.__ne__, request.choices), result.chosen))
        request = replace(request, message=result.chosen, choices=())
    elif not (sure or is_helpdesk or fixed):
        drills.note_doubt(context, persona, request)

    if request.style == "reply" or (request.style == "auto" and sure):
        _give_first(context, persona, request, candidates, result.model)
        return
    sure_answer = candidates[0].answer if sure else 0
    if (rejected := history.find(context, request.replaces_rejected)) and rejected.is_personal:  # no lesson bans it
        candidates = tuple(each for each in candidates if each.text != rejected.turn.reply)
    if request.inbox and (concerned := giving.as_candidate(context, persona, request.inbox.answer)):
        candidates = tuple(dict.fromkeys((concerned, *candidates)))[: len(result.candidates) or 1]
        sure_answer = concerned.answer if request.inbox.is_report else 0
    if is_helpdesk and askers.shows_offers_to_all(context.place):  # its askers would read what the model made up
        candidates = tuple(each for each in candidates if each.taught or each.text == fixed)
    offers.show(context, Offer(request, candidates, result.model, sure_answer=sure_answer))


def _give_first(
    context: EventContext, persona: Persona, request: Request, candidates: tuple[Candidate, ...], model: str
) -> None:
    """Give the first candidate as the reply. If the only one has just been retired, ask a worker again."""
    if not candidates:
        offers.submit(context, replace(request, id=context.new_token()))
        return
    more, is_auto = teaching.possible_lesson_buttons(context, request), request.style == "auto"
    giving.give(context, persona, request.message, candidates[0], model=model, more_buttons=more, improvable=is_auto)


def _present_candidates(
    context: EventContext, persona: Persona, result: Proposed
) -> tuple[tuple[Candidate, ...], bool]:
    """Return a worker's candidates as the answers are now, and whether the first is still one that memory is sure of.

    Where variants take turns for the message, the one whose turn it is goes first.
    """
    candidates = giving.brought_up_to_date(context, persona, result.candidates)
    if not (first := result.candidates[0].answer if result.sure else 0):
        return candidates, result.sure
    variants = next((each for each in (result.lookup.answers if result.lookup else ()) if first in each), (first,))
    if not (due := giving.take_turn(context, persona, variants)):
        return candidates, False
    return tuple(dict.fromkeys((due, *candidates)))[: len(result.candidates)], True


def _for_program(
    context: EventContext, persona: Persona, candidates: tuple[Candidate, ...], lookup: Lookup
) -> CandidateList:
    """Return the candidates for a program, together with what an asker would get."""
    due = (giving.take_turn(context, persona, variants) for variants in lookup.answers)
    answers = tuple(dict.fromkeys(each.text for each in due if each))
    answers = (lookup.care, *answers) if lookup.care else answers
    if not askers.is_helpdesk(context, persona):
        return CandidateList(candidates, "answer" if answers else "improvise", answers)
    suggested = ((each.wording, giving.as_candidate(context, persona, each.answer)) for each in lookup.suggestions)
    suggestions = tuple(Turn(wording, reply.text) for wording, reply in suggested if reply)
    return CandidateList(
        candidates, "answer" if answers else "suggest" if suggestions else "unknown", answers, suggestions
    )
