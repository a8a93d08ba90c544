"""A chat's recent exchanges: finding one, choosing the context of a message, and adding to them."""

from dataclasses import replace
from itertools import takewhile

from core.chat import transitions
from core.chat.context import EventContext
from core.domain.chats import KEPT_SECONDS, Exchange, History
from core.domain.lessons import CONTEXT_TURNS, Turn
from core.domain.personas import Persona
from core.domain.sentences import Refusal
from core.domain.text.plain import normalized

PRIVATE_TURNS, SHARED_TURNS = 10, 50  # how far back Improve and reactions reach


def exchanges(context: EventContext) -> tuple[Exchange, ...]:
    """Return the exchanges with the chat's present persona, the oldest first."""
    stored = context.history.exchanges if context.history.persona == context.room.persona else ()
    return tuple(exchange for exchange in stored if context.now - exchange.at < KEPT_SECONDS)


def find(context: EventContext, turn_id: str) -> Exchange | None:
    return next((each for each in reversed(exchanges(context)) if turn_id and each.id == turn_id), None)


def need(context: EventContext, turn_id: str) -> Exchange:
    """Return the exchange with that id, or without an id this person's last. Refuse if there is none."""
    mine = next((each for each in reversed(exchanges(context)) if each.asker == context.me), None)
    if exchange := find(context, turn_id) if turn_id else mine:
        return exchange
    raise Refusal("reaction.too_far_back")


def before(context: EventContext, exchange: Exchange | None = None) -> tuple[Exchange, ...]:
    """Return the exchanges that led up to an exchange, or by default to a new message.

    A thread is one conversation. Elsewhere, each person has their own.
    """
    earlier = takewhile(lambda each: each != exchange, exchanges(context))
    asker = exchange.asker if exchange else context.me
    return tuple(each for each in earlier if context.place.thread or each.asker == asker)[-CONTEXT_TURNS:]


def add(
    context: EventContext, persona: Persona, turn: Turn, model: str, *, answer: int = 0, is_personal: bool = False
) -> None:
    """Add this person's latest turn, unless the chat has switched to another persona meanwhile."""
    if persona.id != context.room.persona:
        return
    exchange, earlier = Exchange(turn, context.me, context.now, model, answer, is_personal), exchanges(context)
    last = earlier[-1] if earlier else None
    is_repeated = last and last.asker == context.me and normalized(last.turn.message) == normalized(turn.message)
    if last and is_repeated and last.at != context.now:  # two answers to one message both stay
        earlier = earlier[:-1]  # "another one", sent again and again, must not push out what it follows
    kept = SHARED_TURNS if context.place.shared else PRIVATE_TURNS
    context.history = History(persona.id, (*earlier, exchange)[-kept:])
    context.state = transitions.talk_about(context.state, exchange.id)


def amend(context: EventContext, exchange: Exchange, turn: Turn, answer: int) -> None:
    """Change an exchange, so that the conversation goes on as if the bot had given this turn's reply."""
    amended = replace(exchange, turn=turn, answer=answer, is_personal=False)
    changed = tuple(amended if each == exchange else each for each in exchanges(context))
    context.history = History(context.room.persona, changed)
    if context.state.last_turn == exchange.id:
        context.state = transitions.talk_about(context.state, amended.id)
