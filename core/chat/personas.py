"""Which persona a chat uses, which others it can reach, and what it calls them."""

from dataclasses import replace

from core.chat.context import EventContext
from core.chat.roles import role_of
from core.domain.chats import History
from core.domain.personas import MAX_PERSONAS, Persona
from core.domain.places import Place
from core.domain.sentences import Refusal, sentence

TEAM_DEFAULT = "team"


def find(context: EventContext, persona_id: str) -> Persona | None:
    """Return a persona, unless it is gone or this person may not know of it here."""
    persona = context.stored_persona(persona_id)
    return persona if persona and role_of(context, persona) else None


def ensure(context: EventContext) -> None:
    """Give the chat its default persona if it has none or has lost it, and make that persona if need be."""
    if find(context, context.room.persona):
        return
    persona = _default(context)
    if context.room.persona:
        context.tell(sentence("persona.lost", name=persona.name))
    context.room = replace(context.room, persona=persona.id)


def use(context: EventContext, persona: Persona) -> None:
    """Switch the chat to a persona. The history goes, so that private talk never enters a shared log."""
    context.room, context.history = replace(context.room, persona=persona.id), History(persona.id)


def create(context: EventContext, owner: str, name: str, creator: str) -> Persona:
    need_room_for_another(context, owner)
    persona = Persona(context.new_token(), owner, name, creator, context.now)
    context.save(persona)
    return persona


def need_unused_name(context: EventContext, owner: str, name: str) -> None:
    if any(persona.name == name for persona in context.reader.personas(owner)):
        raise Refusal("persona.name_taken", name=name)


def need_room_for_another(context: EventContext, owner: str) -> None:
    if len(context.reader.personas(owner)) >= MAX_PERSONAS:
        raise Refusal("persona.too_many", limit=MAX_PERSONAS)


def home(context: EventContext) -> str:
    """Return the owner of a persona that is made here, which is whoever can read what is said here."""
    place = context.place
    if not place.shared:
        return context.me
    return place.address if place.is_restricted else place.team


def reachable(context: EventContext) -> list[Persona]:
    """Return the personas that this chat can switch to: its own, then the team's, then those lent to it."""
    place = context.place
    owners = dict.fromkeys(filter(None, (place.address if place.shared else context.me, place.team)))
    found = [persona for owner in owners for persona in context.reader.personas(owner)]
    found += filter(None, map(context.stored_persona, (*context.room.shares, context.room.persona)))
    return list({persona.id: persona for persona in found if role_of(context, persona)}.values())


def label(context: EventContext, persona: Persona) -> str:
    """Return what this chat calls a persona. One from elsewhere has a prefix, as names are unique only per owner."""
    if persona.owner == home(context):
        return persona.name
    return f"{_origin(persona, context.place)}/{persona.name}"


def _origin(persona: Persona, place: Place) -> str:
    if persona.owner == place.team:
        return "team"
    return "channel" if place.shared and persona.owner == place.address else "shared"


def _default(context: EventContext) -> Persona:
    place = context.place
    if place.shared:
        # It is never one that someone made, since that was meant for a purpose of their own.
        existing = context.reader.personas(place.team)
        defaults = [each for each in existing if not each.creator] or [p for p in existing if p.name == TEAM_DEFAULT]
        return defaults[0] if defaults else create(context, place.team, TEAM_DEFAULT, creator="")
    named = (persona for persona in context.reader.personas(context.me) if persona.name == place.interface)
    return next(named, None) or create(context, context.me, place.interface, context.me)
