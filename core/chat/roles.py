"""Who may do what with a persona. docs/reference/roles.md has this as a table."""

from enum import IntEnum
from typing import Literal

from core.chat.context import EventContext
from core.domain.personas import OWNER, Persona
from core.domain.places import Place
from core.domain.sentences import Refusal, Sentence, sentence

# Each of these has a refusal of its own in the catalogue.
OwnersTask = Literal[
    "describe", "rename", "delete", "lock", "choose_teachers", "share", "unshare",
    "forget_others", "forget_all", "import", "undo_import", "export", "set_kind", "set_up_helpdesk",
]  # fmt: skip
TeachersTask = Literal["teach", "read", "forget", "see_progress"]

EVERYONE = "everyone"  # stands in a team's place for all who write to the bot in private, outside any team


class Role(IntEnum):
    NONE = 0  # may not even know that the persona exists
    USER = 1
    TEACHER = 2
    OWNER = 3


def role_of(context: EventContext, persona: Persona) -> Role:
    """Return what this person is to a persona in this place."""
    person, place = context.person, context.place
    if is_stranger(context):
        return _role_of_anyone(context, persona)
    if belongs_to_team(persona, place):
        if person.admin or (context.is_me(persona.creator) and not person.guest):
            return Role.OWNER
        if any(map(context.is_me, persona.teachers)) or (persona.members_teach and not person.guest):
            return Role.TEACHER
        # A guest meets a team's persona in the channels that use it, and learns of no other.
        is_known = persona.is_open_to_guests or (place.shared and context.room.persona == persona.id)
        return Role.USER if is_known or not person.guest else Role.NONE
    is_operator = context.me == OWNER and place.capabilities.is_local  # they can reach Redis itself
    if not place.shared and (persona.owner == context.me or is_operator):
        return Role.OWNER
    if share := persona.shares.get(context.room.shares.get(persona.id, "")):
        return Role.TEACHER if share.may_teach and not person.guest else Role.USER
    return _role_of_anyone(context, persona)


def _role_of_anyone(context: EventContext, persona: Persona) -> Role:
    """Return the role that needs no invitation, which is to ask the persona that the owner has opened to everyone."""
    is_open = not context.place.team and context.reader.default_for(EVERYONE) == persona.id
    return Role.USER if is_open else Role.NONE


def is_allowed(context: EventContext) -> bool:
    """Say whether this person is the bot's owner, is allowed by its settings, or came by invitation."""
    return context.person.allowed or context.me == OWNER or context.reader.is_member(context.person.id)


def is_stranger(context: EventContext) -> bool:
    """Say whether this person is not allowed here. In a gated place it is the place that is allowed, for all in it."""
    return not (context.place.gated or is_allowed(context))


def belongs_to_team(persona: Persona, place: Place) -> bool:
    """Say whether a persona belongs to the team around a place, or to the people in that one shared room."""
    return place.team in (persona.owner, *persona.teams) or (place.shared and persona.owner == place.address)


def may_teach(context: EventContext, persona: Persona) -> bool:
    return role_of(context, persona) >= Role.TEACHER and not persona.locked


def need_owner(context: EventContext, persona: Persona, task: OwnersTask) -> None:
    """Refuse anyone but an owner, and say who the owners are."""
    if role_of(context, persona) < Role.OWNER:
        raise Refusal(f"owners_only.{task}", name=persona.name, who=_owners(persona, context.place))


def need_teacher(context: EventContext, persona: Persona, task: TeachersTask) -> None:
    """Refuse anyone but a teacher, and say who the teachers are."""
    if role_of(context, persona) < Role.TEACHER:
        who = teachers_of(persona) if belongs_to_team(persona, context.place) else sentence("who.owners_and_invited")
        raise Refusal(f"teachers_only.{task}", name=persona.name, who=who)


def need_to_teach(context: EventContext, persona: Persona) -> None:
    need_teacher(context, persona, "teach")
    need_unlocked(context, persona)


def need_unlocked(context: EventContext, persona: Persona) -> None:
    if persona.locked:
        raise Refusal("persona.is_locked", name=persona.name, who=_owners(persona, context.place))


def need_full_member(context: EventContext) -> None:
    if context.place.shared and context.person.guest:
        raise Refusal("access.full_members_only")


def teachers_of(persona: Persona) -> Sentence:
    """Describe who may teach a team's persona."""
    listed = tuple(persona.teachers.values())
    if persona.members_teach:
        return sentence("who.members_and_listed", listed=listed) if listed else sentence("who.members")
    return sentence("who.owners_and_listed", listed=listed) if listed else sentence("who.owners")


def _owners(persona: Persona, place: Place) -> Sentence:
    if belongs_to_team(persona, place):
        return sentence(f"who.admins_of.{place.capabilities.team_kind}")
    return sentence("who.owner_elsewhere")
