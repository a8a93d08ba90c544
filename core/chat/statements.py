"""Decides which of a person's messages a character remembers. Workers later find them by meaning."""

from core.chat.context import EventContext
from core.chat.effects import KeepStatement
from core.domain.chats import Request


def keep(context: EventContext, request: Request) -> None:
    """Remember a request's message, unless only its sender saw it in a place where replies are for all to see."""
    if request.is_own_talk and (request.is_seen_by_others or not request.place.shared):
        context.do(KeepStatement(request.persona, request.place, context.person.id, request.message))
