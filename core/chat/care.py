"""Gives the fixed reply to words about self-harm."""

from core.chat.answers import giving
from core.chat.context import EventContext
from core.domain.chats import Request
from core.domain.lookups import Lookup
from core.domain.personas import Persona
from core.domain.sentences import sentence


def show(context: EventContext, persona: Persona, request: Request, lookup: Lookup) -> None:
    """Send the fixed reply, and then any answer that was taught for such words.

    The fixed reply is no turn of the conversation, so no reaction can teach it, and no history, drill or inbox keeps
    the message.
    """
    context.tell(sentence("verbatim", text=lookup.care), audience="room")
    for variants in lookup.answers:
        if reply := giving.take_turn(context, persona, variants):
            giving.give(context, persona, request.message, reply)
