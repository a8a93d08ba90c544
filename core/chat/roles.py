"""Who may do what with a persona. docs/teams.md has this as a table."""

from collections.abc import Callable
from enum import IntEnum

from core.chat.events import Person, Place
from core.chat.state import Room
from core.domain.personas import OWNER, Persona


class Role(IntEnum):
    NONE = 0
    USER = 1
    TEACHER = 2
    OWNER = 3


def role_of(person: Person, is_them: Callable[[str], bool], persona: Persona, place: Place, room: Room) -> Role:
    if persona.owner == place.team:
        if person.admin or (is_them(persona.creator) and not person.guest):
            return Role.OWNER
        if any(map(is_them, persona.teachers)) or (persona.members_teach and not person.guest):
            return Role.TEACHER
        # A guest meets a team's persona in the channels that use it, and learns of no other.
        return Role.USER if not person.guest or (place.shared and room.persona == persona.id) else Role.NONE
    if not place.shared and (persona.owner == person.id or (person.id == OWNER and is_terminal(place))):
        return Role.OWNER  # whoever has the terminal has Redis too
    if share := persona.shares.get(room.shares.get(persona.id, "")):
        return Role.TEACHER if share.may_teach and not person.guest else Role.USER
    return Role.NONE


def is_terminal(place: Place) -> bool:
    return place.interface == "terminal"


def owners_of(persona: Persona) -> str:
    kind = "workspace" if persona.owner.startswith("slack:T") else "group" if ":-" in persona.owner else ""
    return f"its creator and the {kind}'s admins" if kind else "its owner, in their own chat"


def teachers_of(persona: Persona) -> str:
    listed = ", ".join(persona.teachers.values())
    if persona.members_teach:
        return "every full member of its team" + (f", and {listed}" if listed else "")
    return "its owners" + (f" and {listed}" if listed else "")
