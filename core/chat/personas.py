"""Which persona a chat uses, which others it can reach, and what it calls them."""

from dataclasses import replace

from core.chat.context import EventContext
from core.chat.roles import EVERYONE, is_stranger, role_of
from core.domain.chats import OPEN_SECONDS, History
from core.domain.personas import MAX_PERSONAS, OWNER, Persona
from core.domain.places import Place
from core.domain.sentences import Refusal, sentence

TEAM_DEFAULT = "team"


def find(context: EventContext, persona_id: str) -> Persona | None:
    """Return a persona, unless it is gone or this person may not know of it here."""
    persona = context.stored_persona(persona_id)
    return persona if persona and role_of(context, persona) else None


def ensure(context: EventContext) -> None:
    """Give the chat the persona that it should use now, and make its default persona if need be."""
    before, persona = context.room.persona, current(context) or _make_default(context)
    if persona.id == before:
        return
    if before and not find(context, before) and not is_stranger(context):
        context.tell(sentence("persona.lost", name=persona.name))
    context.room = replace(context.room, persona=persona.id, is_chosen=False)


def current(context: EventContext) -> Persona | None:
    """Return the persona that the chat should use now, or None if that has yet to be made."""
    persona = find(context, context.room.persona)
    if persona and not _follows_default(context, persona):
        return persona
    return _provided(context, persona) or persona or _own_default(context)


def use(context: EventContext, persona: Persona) -> None:
    """Switch the chat to a persona. The history goes, so that private talk never enters a shared log."""
    context.room, context.history = replace(context.room, persona=persona.id, is_chosen=True), History(persona.id)


def create(context: EventContext, owner: str, name: str, creator: str) -> Persona:
    need_room_for_another(context, owner)
    persona = Persona(context.new_token(), owner, name, creator, context.now)
    if context.place.shared and context.place.capabilities.is_workplace and context.reader.has_memory():
        persona = replace(persona, kind="helpdesk")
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
    found += (persona for persona in context.reader.personas(OWNER) if place.team in persona.teams)
    lent = *context.room.shares, context.reader.default_for(EVERYONE), context.room.persona
    found += filter(None, map(context.stored_persona, lent))
    return list({persona.id: persona for persona in found if role_of(context, persona)}.values())


def label(context: EventContext, persona: Persona) -> str:
    """Return what this chat calls a persona. One from elsewhere has a prefix, as names are unique only per owner."""
    if persona.owner == home(context):
        return persona.name
    is_named_after_origin = persona.name == _origin(persona, context.place)
    if is_named_after_origin and sum(each.name == persona.name for each in reachable(context)) == 1:
        return persona.name
    return long_label(persona, context.place)


def long_label(persona: Persona, place: Place) -> str:
    return f"{_origin(persona, place)}/{persona.name}"


def _origin(persona: Persona, place: Place) -> str:
    if place.team in (persona.owner, *persona.teams):
        return "team"
    return "channel" if place.shared and persona.owner == place.address else "shared"


def _follows_default(context: EventContext, persona: Persona) -> bool:
    """Say whether the chat has this persona only by default. One that a person has taught, or is teaching, stays."""
    offer = context.state.offer
    if context.room.is_chosen or (offer and offer.shown and context.now - offer.shown.seconds < OPEN_SECONDS):
        return False
    if not persona.creator or context.place.team in persona.teams:
        return True
    return (persona.owner, persona.name) == (context.me, context.place.interface) and not context.reader.count(persona)


def _provided(context: EventContext, present: Persona | None) -> Persona | None:
    """Return the persona that others have provided for this chat.

    That is the one assigned to its team or opened to everyone. A private chat in a team goes only to a helpdesk, which
    may also be the team's default persona, and only once that has an answer.
    """
    place = context.place
    assigned = find(context, context.reader.default_for(place.team or EVERYONE))
    if place.shared or not place.team:
        return assigned
    is_default = present and present.owner == place.team and not present.creator  # then no list of personas is read
    persona = assigned or (present if is_default else _team_default(context))
    has_answers = persona and persona.kind == "helpdesk" and persona.last_answer and context.reader.count(persona)
    return persona if persona and has_answers and role_of(context, persona) else None


def _team_default(context: EventContext) -> Persona | None:
    """Return a team's default persona. It is never one that someone made, as that was meant for a purpose of theirs."""
    existing = context.reader.personas(context.place.team)
    defaults = [each for each in existing if not each.creator] or [p for p in existing if p.name == TEAM_DEFAULT]
    return defaults[0] if defaults else None


def _own_default(context: EventContext) -> Persona | None:
    if context.place.shared:
        return _team_default(context)
    return next((each for each in context.reader.personas(context.me) if each.name == context.place.interface), None)


def _make_default(context: EventContext) -> Persona:
    place = context.place
    if place.shared:
        return create(context, place.team, TEAM_DEFAULT, creator="")
    return create(context, context.me, place.interface, context.me)
