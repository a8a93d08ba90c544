"""The main loop: a message, an offer, the teacher's answer, and a lesson."""

from dataclasses import replace
from itertools import takewhile

from core.chat import history, personas, transitions
from core.chat.answers import giving
from core.chat.context import EventContext
from core.chat.effects import NoteGiven
from core.chat.events import Proposed, Shown
from core.chat.flows import drills, teaching
from core.chat.roles import may_teach, need_to_teach
from core.domain import actions
from core.domain.chats import Editing, Exchange, Mode, Offer, Request, Style, Waiting
from core.domain.formatting import Formatting, of_part
from core.domain.lessons import Candidate, Lesson, Turn
from core.domain.outgoing import Button, CandidateList, ClosedOffer, Learned, OpenOffer, Reply, Typing
from core.domain.personas import Persona
from core.domain.places import Moment, Place
from core.domain.sentences import Refusal, Sentence, sentence

OPEN_SECONDS = 600  # after that, the person has moved on, and what they type is a new message
MAX_WAITING = 10_000
_STYLES: dict[Mode, Style] = {"teach": "offer", "talk": "reply", "auto": "auto"}


def ask(
    context: EventContext,
    message: str,
    style: Style | None = None,
    *,
    earlier: tuple[Exchange, ...] | None = None,
    sent_at: Moment | None = None,
    maybe_feedback_on: str = "",
    formatting: Formatting = (),
    replaces_rejected: str = "",
) -> None:
    """Send a message to the workers. It takes the place of whatever this person had open."""
    message = teaching.validate_text(message)
    if context.reader.waiting() >= MAX_WAITING:
        raise Refusal("offer.too_many_waiting")
    request = Request(
        context.new_token(),
        context.place,
        context.persona.id,
        message,
        history.before(context) if earlier is None else earlier,
        style or (_STYLES[context.room.mode] if may_teach(context, context.persona) else "reply"),
        maybe_feedback_on=maybe_feedback_on,
        formatting=formatting if maybe_feedback_on else (),
        replaces_rejected=replaces_rejected,
    )
    submit(context, request, sent_at)


def drill(context: EventContext) -> None:
    """Ask for an offer for the next message that is worth a lesson. Answering that offer brings another."""
    choices = drills.choices(context, context.persona)
    submit(context, Request(context.new_token(), context.place, context.persona.id, "", (), "drill", choices))


def stop_drill(context: EventContext) -> None:
    close(context)
    context.tell(sentence("drill.over"))


def submit(context: EventContext, request: Request, sent_at: Moment | None = None) -> None:
    close(context)
    context.state = transitions.start_waiting(context.state, request, sent_at)
    show_waiting(context)


def show_waiting(context: EventContext) -> None:
    """Show a person who waits that an answer is coming, or tell them once that no worker is running."""
    if not isinstance(waiting := context.state.activity, Waiting):
        return
    asked_at = context.at(waiting.request.place)
    if context.reader.has_workers():
        if asked_at.place.capabilities.shows_typing:
            asked_at.send(Typing())
    elif not waiting.told_of_delay:
        asked_at.tell(sentence("offer.no_worker"))
        context.state = transitions.told_of_delay(context.state)


def proposed(context: EventContext, result: Proposed) -> None:
    """Show a worker's candidates as an offer or as a reply, unless the person has moved on."""
    request = context.state.request
    if not request or request.id != result.request:
        return
    context = context.at(request.place)
    context.state = transitions.stop_waiting(context.state)
    if not (persona := personas.find(context, request.persona)):
        context.tell(sentence("offer.persona_gone"))
        return
    candidates, sure = _present_candidates(context, persona, result)
    if request.style == "drill" and result.exhausted:
        context.tell(sentence("drill.exhausted"))
    elif not candidates:
        context.tell(sentence("offer.failed"))
    elif request.style == "query":
        context.send(CandidateList(candidates))
    elif request.style == "drill":
        drills.mark_done(context, (*takewhile(result.chosen.__ne__, request.choices), result.chosen))
        _open(context, Offer(replace(request, message=result.chosen, choices=()), candidates, result.model))
    else:
        if not sure:
            drills.note_doubt(context, persona, request)
        if request.style == "reply" or (request.style == "auto" and sure):
            reply(context, persona, request, candidates[0], result.model)
        else:
            _open(context, Offer(request, candidates, result.model, sure_answer=candidates[0].answer if sure else 0))


def _present_candidates(
    context: EventContext, persona: Persona, result: Proposed
) -> tuple[tuple[Candidate, ...], bool]:
    """Return a worker's candidates as the answers are now, and whether the first is still one that memory is sure of.

    Where variants take turns for the message, the one whose turn it is goes first.
    """
    candidates = giving.brought_up_to_date(context, persona, result.candidates)
    first = result.candidates[0].answer if result.sure and result.candidates else 0
    if not first:
        return candidates, result.sure
    variants = next((each for each in (result.lookup.answers if result.lookup else ()) if first in each), (first,))
    if not (due := giving.take_turn(context, persona, variants)):
        return candidates, False
    return tuple(dict.fromkeys((due, *candidates)))[: len(result.candidates)], True


def reply(context: EventContext, persona: Persona, request: Request, best: Candidate, model: str) -> None:
    """Answer a message with one reply, which people can react to."""
    turn = Turn(request.message, best.text)
    history.add(context, persona, turn, model, answer=best.answer)
    if best.answer:
        context.do(NoteGiven(persona.id, best.answer))
    buttons: list[Button] = []
    if context.place.shared or may_teach(context, persona):
        buttons.append(Button(sentence("button.thumb_up"), actions.ThumbUp(turn.id)))
        buttons.append(Button(sentence("button.thumb_down"), actions.ThumbDown(turn.id)))
    if context.place.shared or request.style == "auto":
        buttons.append(Button(sentence("button.improve"), actions.Improve(turn.id), "improve"))
    context.send(Reply(turn, best.formatting), buttons=tuple(buttons), audience="room")


def _open(context: EventContext, offer: Offer) -> None:
    context.state = transitions.open_offer(context.state, offer)
    request, count = offer.request, len(offer.candidates)
    buttons = [
        Button(sentence("button.pick", number=number), actions.Pick(request.id, number))
        for number in range(1, count + 1)
    ]
    buttons.append(Button(sentence("button.skip"), actions.Pick(request.id, 0)))
    if is_drill := request.style == "drill":
        buttons.append(Button(sentence("button.stop"), actions.StopDrill(), "drill stop"))
    shown = OpenOffer(request.id, request.message, offer.candidates, _how_to_answer(context.place, count), is_drill)
    context.send(shown, buttons=tuple(buttons))


def _how_to_answer(place: Place, count: int) -> Sentence:
    if place.capabilities.has_one_command and (place.shared or place.reply_handle):
        # Plain text does not reach the bot from there, and in a thread neither does the command.
        return sentence("offer.tap") if place.thread else sentence("offer.tap_or_command", example=min(3, count))
    return sentence("offer.reply_to_this", count=count) if place.shared else sentence("offer.reply", count=count)


def shown(context: EventContext, event: Shown) -> None:
    if (offer := context.state.offer) and offer.request.id == event.offer:
        context.state = transitions.offer_shown(context.state, event.ref, event.moment)


def named(context: EventContext, offer_id: str) -> Offer:
    """Return the offer that a button or a form belongs to, or refuse if it is not this person's open offer."""
    if (offer := context.state.offer) and offer.request.id == offer_id:
        return offer
    raise Refusal("offer.closed_or_not_yours") if context.place.shared else Refusal("offer.closed")


def pick(context: EventContext, offer: Offer, number: int, tapped: str = "") -> None:
    """Learn the candidate with that number, or skip the offer for 0. `tapped` is the message whose button did that."""
    if number > len(offer.candidates):
        raise Refusal("offer.no_such_candidate", number=number, count=len(offer.candidates))
    if number == 0:
        skip(context, tapped)
    elif (picked := offer.candidates[number - 1]).text:
        _learn(context, offer, picked, tapped=tapped)
    else:
        raise Refusal("offer.candidate_forgotten", number=number)


def write(context: EventContext, offer: Offer, text: str, formatting: Formatting) -> None:
    """Learn a reply that was typed into the chat, where it may have been meant as the next message."""
    _learn(context, offer, _typed(text, formatting), typed=True)


def write_in_form(context: EventContext, offer: Offer, text: str, formatting: Formatting, opened_from: str) -> None:
    _learn(context, offer, _typed(text, formatting), tapped=opened_from)


def _typed(text: str, formatting: Formatting) -> Candidate:
    valid = teaching.validate_text(text)
    return Candidate(valid, formatting=of_part(text, formatting, valid))


def skip(context: EventContext, tapped: str = "") -> None:
    if isinstance(context.state.activity, Editing):
        close(context)
        context.tell(sentence("confirm.nothing_changed"))
        return
    if not context.state.open_request:
        raise Refusal("offer.nothing_to_skip")
    was_drilling = is_drilling(context)
    close(context, None if tapped else ClosedOffer(skipped=True))
    context.tell(sentence("offer.skipped"), replaces=tapped)
    if was_drilling:
        drill(context)


def is_drilling(context: EventContext) -> bool:
    return bool(context.state.offer and context.state.offer.request.style == "drill")


def close(context: EventContext, shrink_to: ClosedOffer | None = ClosedOffer()) -> None:
    """Drop this person's request or offer. An offer on their screen shrinks, and loses its buttons."""
    if shrink_to and (offer := context.state.offer) and offer.ref:
        context.at(offer.request.place).send(shrink_to, replaces=offer.ref)
    context.state = transitions.close(context.state)


def improve(context: EventContext, turn_id: str = "") -> None:
    need_to_teach(context, context.persona)
    reopen(context, history.need(context, turn_id))


def reopen(context: EventContext, exchange: Exchange, *, was_rejected: bool = False) -> None:
    """Ask for an offer for the message of an earlier exchange."""
    earlier, rejected = history.before(context, exchange), exchange.id if was_rejected else ""
    ask(context, exchange.turn.message, "offer", earlier=earlier, replaces_rejected=rejected)


def close_if_replacing(context: EventContext, rejected: Turn) -> None:
    """Close the offer that a rejection of this turn brought, as the teacher has thought again."""
    request = context.state.open_request
    if request and request.replaces_rejected == rejected.id:
        close(context)


def _learn(context: EventContext, offer: Offer, chosen: Candidate, *, typed: bool = False, tapped: str = "") -> None:
    request = offer.request
    if not (persona := personas.find(context, request.persona)):
        raise Refusal("offer.persona_gone_before_lesson")
    if not (current := giving.brought_up_to_date(context, persona, [chosen])):
        raise Refusal("answer.changed_since", number=chosen.answer)
    rejected = history.find(context, request.replaces_rejected)
    draft = Lesson(
        request.message,
        current[0].text,
        candidates=tuple(candidate.text for candidate in offer.candidates if candidate.text),
        model=offer.model,
        answer=current[0].answer,
        formatting=current[0].formatting,
        replaces=rejected.answer if rejected else offer.sure_answer,
    )
    lesson = teaching.record(context, persona, draft, request.context)

    close(context, None if tapped else ClosedOffer(lesson.turn))
    buttons = teaching.undo_buttons(persona, lesson, typed=True) if typed else ()
    buttons += teaching.variant_buttons(context, persona, lesson)
    context.send(Learned(lesson.turn, formatting=lesson.formatting), buttons=buttons, replaces=tapped, audience="room")
    teaching.tell_of_consequences(context, persona, lesson)
    if request.style != "drill":
        history.add(context, persona, lesson.turn, offer.model, answer=lesson.answer)
    elif persona.id == context.persona.id:
        drill(context)
    if typed:
        context.state = transitions.typed(context.state, (persona.id, lesson.number))
