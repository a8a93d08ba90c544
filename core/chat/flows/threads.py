"""Lets a platform's one command reach an offer that is open in a thread, where that command cannot be sent."""

from dataclasses import replace

from core.chat import transitions
from core.chat.context import EventContext


def note_offer(context: EventContext) -> None:
    """Remember, in the room itself, where this person's newest offer is."""
    place = context.place
    if not place.capabilities.has_one_command:
        return
    room = context.at(replace(place, thread=""))
    if place.thread or room.state.offer_threads:
        room.state = transitions.offered_in(room.state, place.thread)


def at_newest_offer(context: EventContext) -> EventContext:
    """Return the context of the thread that holds this person's newest open offer, or else that of the room."""
    threads = (context.at(replace(context.place, thread=each)) for each in reversed(context.state.offer_threads))
    return next((each for each in threads if each.state.offer), context)
