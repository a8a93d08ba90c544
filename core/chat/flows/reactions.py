"""Learns from how a teacher reacts to a reply that the bot gave by itself (Weston 2016, Li et al. 2016).

Praise makes the reply a lesson, and a correction teaches another reply. Outside groups, a rejection brings an offer.
"""

from contextlib import suppress
from dataclasses import replace

from core.chat import history, personas, transitions
from core.chat.answers import giving
from core.chat.context import EventContext
from core.chat.effects import KeepStatement
from core.chat.events import Reacted, Recognised
from core.chat.feedback import THUMBS, Feedback, read, read_as
from core.chat.flows import offers, teaching, undo
from core.chat.helpdesk import askers, asking
from core.chat.roles import may_teach, need_to_teach
from core.domain import actions
from core.domain.chats import Exchange
from core.domain.lessons import Lesson
from core.domain.outgoing import Button, Learned, ReactionKept
from core.domain.personas import Persona
from core.domain.sentences import Refusal, sentence
from core.domain.standing import standing
from core.domain.text.formatting import Formatting, of_part

_VERDICTS = {True: Feedback("praise"), False: Feedback("rejection")}  # by whether the thumb is up
WITHDRAWABLE = 1000  # how many of the latest lessons can be undone by taking a reaction off


def thumb(context: EventContext, turn_id: str = "", *, up: bool) -> None:
    """Take a thumb from a button, or without a turn from a command, which is about the reply just given."""
    is_asker = askers.reacts_as_asker(context, context.persona)
    if not is_asker:
        need_to_teach(context, context.persona)
    if not (turn_id or context.state.last_turn):
        raise Refusal("reaction.no_reply_but_offer") if context.state.offer else Refusal("reaction.no_reply")
    exchange = history.need(context, turn_id or context.state.last_turn)
    if is_asker:
        asking.react(context, context.persona, exchange, up=up)
    elif turn_id or fits(context, exchange, _VERDICTS[up]):
        take(context, exchange, _VERDICTS[up])
    else:
        raise Refusal("reaction.already_rejected")


def fits(context: EventContext, exchange: Exchange, feedback: Feedback) -> bool:
    """Say whether feedback can be about an exchange.

    Praise that follows a rejection is meant for what came of the rejection. Only a thumb on the reply reverses it.
    """
    if feedback.kind != "praise":
        return True
    lessons = standing(context.reader.lessons_for(context.persona, exchange.turn.message))
    return not (lessons and lessons[-1].rejected and lessons[-1].reply == exchange.turn.reply)


def reacted(context: EventContext, event: Reacted) -> None:
    """Take one of the platform's own reactions. People give those freely, so one that cannot teach gets no answer."""
    if askers.reacts_as_asker(context, context.persona):
        exchange = history.find(context, event.turn)
        if exchange and not (event.up or event.withdrawn) and askers.may_have_answers(context, context.persona):
            asking.react(context, context.persona, exchange, up=False)
    elif not may_teach(context, context.persona):
        return
    elif event.withdrawn:
        _withdraw(context, context.persona, event)
    elif exchange := history.find(context, event.turn):
        latest = _latest_reaction(context, exchange)
        if not (latest and (latest.reply, latest.rejected) == (exchange.turn.reply, not event.up)):
            take(context, exchange, _VERDICTS[event.up])


def _withdraw(context: EventContext, persona: Persona, event: Reacted) -> None:
    """Forget the lesson that came from a reaction which its person has now taken off."""

    def came_from_it(lesson: Lesson) -> bool:
        return lesson.feedback == THUMBS[event.up] and context.is_me(lesson.teacher) and lesson.turn.id == event.turn

    for lesson in context.reader.search(persona, came_from_it, 1, first=persona.last - WITHDRAWABLE + 1):
        undo.take_back(context, persona, lesson.number)


def recognised(context: EventContext, result: Recognised) -> None:
    """Take words that a worker found to be feedback. If that is no longer possible, they are a message after all."""
    request = context.state.request
    if not request or request.id != result.request:
        return
    context = context.at(request.place)
    context.state = transitions.talk_about(transitions.stop_waiting(context.state), request.maybe_feedback_on)
    exchange, words = history.find(context, request.maybe_feedback_on), request.message
    feedback = read(words, exchange.turn) if exchange and request.feedback_kind else read_as(result.kind, words)
    if exchange and feedback and personas.find(context, context.room.persona) and fits(context, exchange, feedback):
        with suppress(Refusal), context.all_or_nothing():
            take(context, exchange, feedback, words, request.formatting)
            return
    offers.submit(context, replace(request, id=context.new_token(), maybe_feedback_on="", feedback_kind=None))


def take(
    context: EventContext, exchange: Exchange, feedback: Feedback, words: str = "", formatting: Formatting = ()
) -> None:
    """Make a lesson of feedback on an exchange, and confirm it. The words and formatting are what was typed, if any."""
    persona, said = context.persona, exchange.turn
    if exchange.is_personal and feedback.kind != "correction":
        _take_without_lesson(context, exchange, feedback, words)
        return
    draft = Lesson(
        said.message,
        teaching.validate_text(feedback.text) if feedback.kind == "correction" else said.reply,
        candidates=() if exchange.is_personal else (said.reply,),
        model=exchange.model,
        kind="rejection" if feedback.kind == "hint" else feedback.kind,
        feedback=teaching.validate_text(words) if words else THUMBS[feedback.kind == "praise"],
        hint=feedback.text if feedback.kind == "hint" else "",
    )
    if feedback.kind != "praise":
        typed = of_part(words, formatting, draft.reply) if feedback.kind == "correction" else ()
        draft = replace(draft, formatting=typed, replaces=exchange.answer)
    elif exchange.answer:  # praise must not teach a text that the answer no longer has
        if not (now := giving.as_candidate(context, persona, exchange.answer)) or now.text != said.reply:
            raise Refusal("answer.changed_since", number=exchange.answer)
        draft = replace(draft, answer=now.answer, formatting=now.formatting)
    _refuse_repeat(context, exchange, draft)
    lesson = teaching.record(context, persona, draft, history.before(context, exchange))
    offers.close_if_replacing(context, said)

    buttons = teaching.undo_buttons(persona, lesson, typed=bool(words))
    has_offer = not askers.shows_offers_to_all(context.place)  # a group gets one only when someone asks for it
    if feedback.kind == "correction":
        buttons += teaching.variant_buttons(context, persona, lesson)
        context.send(Learned(lesson.turn, True, lesson.formatting), buttons=buttons, audience="room")
        history.amend(context, exchange, lesson.turn, lesson.answer)
    else:
        if lesson.rejected and not has_offer:
            buttons += (Button(sentence("button.improve"), actions.Improve(said.id), "improve"),)
        context.send(ReactionKept(feedback.kind, lesson.hint or said.reply, lesson.number), buttons=buttons)
    teaching.tell_of_consequences(context, persona, lesson)
    if lesson.rejected and has_offer:
        offers.reopen(context, exchange, was_rejected=True)
    context.state = transitions.typed(context.state, (persona.id, lesson.number) if words else None)


def _take_without_lesson(context: EventContext, exchange: Exchange, feedback: Feedback, words: str) -> None:
    """Take a verdict on a reply that repeats what its asker said earlier, which the log must not hold."""
    context.tell(sentence("lesson.too_personal"))
    if feedback.kind == "hint" and not context.place.shared:  # it sets right what they had said
        context.do(KeepStatement(context.persona.id, context.place, context.person.id, teaching.validate_text(words)))
    if feedback.kind != "praise" and not askers.shows_offers_to_all(context.place):
        offers.reopen(context, exchange, was_rejected=True)


def _refuse_repeat(context: EventContext, exchange: Exchange, draft: Lesson) -> None:
    """Refuse a reaction that this person has just given, so that a double tap teaches once."""
    latest = _latest_reaction(context, exchange)
    if latest and (latest.reply, latest.rejected) == (draft.reply, draft.rejected) and draft.hint in ("", latest.hint):
        if latest.rejected:
            raise Refusal("reaction.repeated_rejection", number=latest.number)
        raise Refusal("reaction.repeated", number=latest.number)


def _latest_reaction(context: EventContext, exchange: Exchange) -> Lesson | None:
    """Return the latest lesson that this person gave for an exchange's message since that exchange."""
    lessons = reversed(context.reader.lessons_for(context.persona, exchange.turn.message))
    return next(
        (each for each in lessons if each.reply and context.is_me(each.teacher) and each.at >= exchange.at), None
    )
