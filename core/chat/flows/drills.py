"""Active learning: keeps the messages that a persona was unsure of, and chooses what /drill brings."""

from collections.abc import Iterable
from dataclasses import replace

from core.chat import transitions
from core.chat.context import EventContext
from core.chat.effects import SaveDoubts
from core.chat.flows.starters import STARTERS
from core.chat.roles import Role, role_of
from core.domain.chats import KEPT_SECONDS, Doubt, Request
from core.domain.personas import Persona
from core.domain.text.plain import digest, normalized

MAX_DOUBTS = 50
MAX_DOUBT_LENGTH = 300
MAX_DRILLED = MAX_DOUBTS + len(STARTERS)


def note_doubt(context: EventContext, persona: Persona, request: Request) -> None:
    """Keep a message for the drill. One that only its asker saw is kept only if they teach this persona."""
    place, in_public = request.place, request.is_seen_by_others
    if len(request.message) > MAX_DOUBT_LENGTH or (not in_public and role_of(context, persona) < Role.TEACHER):
        return
    new, others = Doubt(request.message, context.me, place.address if in_public else "", context.now), []
    for doubt in _current(context, persona):
        if (normalized(doubt.message), doubt.room or doubt.asker) == (normalized(new.message), new.room or new.asker):
            new = replace(new, times=doubt.times + 1)
        else:
            others.append(doubt)
    context.do(SaveDoubts(persona.id, (new, *_most_asked(others)[: MAX_DOUBTS - 1])))


def settle(context: EventContext, persona: Persona, message: str) -> None:
    """Drop a message from the drill, as it has had its lesson."""
    doubts = _current(context, persona)
    if (kept := tuple(doubt for doubt in doubts if normalized(doubt.message) != normalized(message))) != doubts:
        context.do(SaveDoubts(persona.id, kept))


def choices(context: EventContext, persona: Persona) -> tuple[str, ...]:
    """Return the messages that this person's drill may bring: the most often asked first, then the starters.

    A message is brought only to those who could see it:

    | It was asked          | It is brought                                                |
    | for all to see        | in that room, to its asker in private, and to the operator   |
    | in private            | to its asker in private                                      |
    """
    place = context.place
    asked = [
        doubt.message
        for doubt in _most_asked(_current(context, persona))
        if doubt.room == place.address
        or (doubt.asker == context.me and not place.shared)
        or (doubt.room and place.capabilities.is_local)
    ]
    return tuple(message for message in (*asked, *STARTERS) if _short_digest(message) not in context.state.drilled)


def mark_done(context: EventContext, messages: tuple[str, ...]) -> None:
    """Note that this person's drill has been through some messages, so that it does not bring them again."""
    drilled = (*context.state.drilled, *map(_short_digest, messages))[-MAX_DRILLED:]
    context.state = transitions.drilled(context.state, drilled)


def _current(context: EventContext, persona: Persona) -> tuple[Doubt, ...]:
    """Return the doubts that have not expired, as this event has left them."""
    saved = (x.doubts for x in reversed(context.effects) if isinstance(x, SaveDoubts) and x.persona == persona.id)
    return tuple(
        doubt for doubt in next(saved, context.reader.doubts(persona)) if context.now - doubt.at < KEPT_SECONDS
    )


def _most_asked(doubts: Iterable[Doubt]) -> list[Doubt]:
    return sorted(doubts, key=lambda doubt: -doubt.times)


def _short_digest(message: str) -> str:
    return digest(normalized(message))[:8]
