"""Sends a message to the workers, and opens and closes its offer. `picks` takes the teacher's answer to that."""

from core.chat import history, statements, transitions
from core.chat.context import EventContext
from core.chat.events import Shown
from core.chat.flows import drills, teaching, threads
from core.chat.helpdesk import askers
from core.chat.roles import may_teach, need_to_teach
from core.domain import actions
from core.domain.chats import Editing, Exchange, Mode, Offer, Quoting, Request, Style, Waiting
from core.domain.lessons import FeedbackKind, Turn
from core.domain.outgoing import Button, ClosedOffer, OpenOffer, Typing
from core.domain.places import Moment, Place
from core.domain.sentences import Refusal, Sentence, sentence
from core.domain.text.formatting import Formatting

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
    feedback_kind: FeedbackKind | None = None,
    formatting: Formatting = (),
    replaces_rejected: str = "",
    by_command: bool = False,
    is_own: bool = True,
) -> None:
    """Send a message to the workers. It takes the place of whatever this person had open.

    The message `is_own` unless it repeats or quotes what someone else wrote. Its prompt shows no reply that drew on
    what another person had said.
    """
    message = teaching.validate_text(message)
    if context.reader.waiting() >= MAX_WAITING:
        raise Refusal("offer.too_many_waiting")
    is_talk = style not in ("query", "search") and not askers.is_helpdesk(context, context.persona)
    earlier = history.before(context) if earlier is None else earlier
    request = Request(
        context.new_token(),
        context.place,
        context.persona.id,
        message,
        tuple(each for each in earlier if each.asker == context.me or not each.is_personal),
        _style(context, style, by_command=by_command),
        maybe_feedback_on=maybe_feedback_on,
        feedback_kind=feedback_kind,
        formatting=formatting if maybe_feedback_on else (),
        replaces_rejected=replaces_rejected,
        is_own_talk=is_own and is_talk and context.reader.has_memory(),
    )
    submit(context, request, sent_at)


def _style(context: EventContext, wanted: Style | None, *, by_command: bool) -> Style:
    """Return how a message is answered: as wanted, or as the chat's mode says. A helpdesk looks its replies up."""
    persona = context.persona
    style = wanted or (_STYLES[context.room.mode] if may_teach(context, persona) else "reply")
    if not askers.is_helpdesk(context, persona):
        return style
    askers.need_answers(context, persona)
    is_asker = style == "reply" or (not wanted and askers.only_asks(context, persona, by_command=by_command))
    return "lookup" if is_asker else style


def drill(context: EventContext) -> None:
    """Ask for an offer for the next message that is worth a lesson. Answering that offer brings another."""
    choices = drills.choices(context, context.persona)
    submit(context, Request(context.new_token(), context.place, context.persona.id, "", (), "drill", choices))


def stop_drill(context: EventContext) -> None:
    close(context)
    context.tell(sentence("drill.over"))


def submit(context: EventContext, request: Request, sent_at: Moment | None = None) -> None:
    if unanswered := context.state.request:
        statements.keep(context, unanswered)
    close(context)
    context.state = transitions.start_waiting(context.state, request, sent_at)
    show_waiting(context, is_new=True)


def show_waiting(context: EventContext, *, is_new: bool = False) -> None:
    """Show a person who waits that an answer is coming, or tell them once that no worker is running."""
    if not isinstance(waiting := context.state.activity, Waiting):
        return
    asked_at = context.at(waiting.request.place)
    if context.reader.has_workers():
        # A lookup takes milliseconds, so a sign sent with it would only delay its answer.
        if asked_at.place.capabilities.shows_typing and not (is_new and waiting.request.style == "lookup"):
            asked_at.send(Typing())
    elif not waiting.told_of_delay:
        asked_at.tell(sentence("offer.no_worker"))
        context.state = transitions.told_of_delay(context.state)


def show(context: EventContext, offer: Offer) -> None:
    """Open an offer, and send it with its buttons."""
    context.state = transitions.open_offer(context.state, offer)
    threads.note_offer(context)
    request, count = offer.request, len(offer.candidates)
    buttons = [
        Button(sentence("button.pick", number=number), actions.Pick(request.id, number))
        for number in range(1, count + 1)
    ]
    buttons.append(Button(sentence("button.skip"), actions.Pick(request.id, 0)))
    buttons += teaching.possible_lesson_buttons(context, request)
    instruction = _how_to_answer(context.place, count, is_unasked=request.is_unasked)
    if request.inbox:
        buttons.append(Button(sentence("button.dismiss"), actions.DismissItem(request.id), "inbox dismiss"))
        instruction = sentence("inbox.instruction", usual=instruction)
    if request.is_drill:
        buttons.append(Button(sentence("button.stop"), actions.StopDrill(), "drill stop"))
    introduction = request.inbox.introduction if request.inbox else ()
    content = OpenOffer(request.id, request.message, offer.candidates, instruction, request.is_drill, introduction)
    context.send(content, buttons=tuple(buttons), persona_id=request.persona)


def _how_to_answer(place: Place, count: int, *, is_unasked: bool) -> Sentence:
    if not count and place.capabilities.has_forms:
        return sentence("offer.write_in_form")
    if not count:
        return sentence("offer.reply_with_say" if is_unasked else "offer.reply_to_this_with_answer")
    if place.capabilities.has_one_command and (place.shared or place.reply_handle):
        # Plain text does not reach the bot from there, and in a thread neither does the command.
        return sentence("offer.tap") if place.thread else sentence("offer.tap_or_command", example=min(3, count))
    if is_unasked:
        return sentence("offer.unasked_to_this" if place.shared else "offer.unasked", count=count)
    return sentence("offer.reply_to_this", count=count) if place.shared else sentence("offer.reply", count=count)


def shown(context: EventContext, event: Shown) -> None:
    if (offer := context.state.offer) and offer.request.id == event.offer:
        context.state = transitions.offer_shown(context.state, event.ref, event.moment)


def skip(context: EventContext, tapped: str = "") -> None:
    """Close whatever this person has open, and learn nothing. A drill goes on to its next message."""
    if isinstance(context.state.activity, Editing | Quoting):
        close(context)
        context.tell(sentence("confirm.nothing_changed"))
        return
    if not context.state.open_request:
        raise Refusal("offer.nothing_to_skip")
    skipped = context.state.offer
    close(context, None if tapped else ClosedOffer(skipped=True))
    context.tell(sentence("offer.skipped"), replaces=tapped)
    if skipped and skipped.request.style == "drill":
        drill(context)


def is_drilling(context: EventContext) -> bool:
    return bool(context.state.offer and context.state.offer.request.is_drill)


def close(context: EventContext, shrink_to: ClosedOffer | None = ClosedOffer()) -> None:
    """Drop this person's request or offer. An offer on their screen shrinks, and loses its buttons."""
    if shrink_to and (offer := context.state.offer) and offer.ref:
        context.at(offer.request.place).send(shrink_to, replaces=offer.ref)
    context.state = transitions.close(context.state)


def improve(context: EventContext, turn_id: str = "") -> None:
    need_to_teach(context, context.persona)
    if not askers.may_have_offers(context, context.persona):
        raise Refusal("offer.only_for_staff")
    reopen(context, history.need(context, turn_id))


def reopen(context: EventContext, exchange: Exchange, *, was_rejected: bool = False) -> None:
    """Ask for an offer for the message of an earlier exchange."""
    earlier, rejected = history.before(context, exchange), exchange.id if was_rejected else ""
    is_own = exchange.asker == context.me
    ask(context, exchange.turn.message, "offer", earlier=earlier, replaces_rejected=rejected, is_own=is_own)


def close_if_replacing(context: EventContext, rejected: Turn) -> None:
    """Close the offer that a rejection of this turn brought, as the teacher has thought again."""
    request = context.state.open_request
    if request and request.replaces_rejected == rejected.id:
        close(context)
