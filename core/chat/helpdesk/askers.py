"""Says who is an asker of a helpdesk, and who is its staff: its owners and the teachers that they named."""

from core.chat.context import EventContext
from core.chat.roles import Role, belongs_to_team, may_teach, role_of
from core.domain.personas import Persona
from core.domain.places import Place
from core.domain.sentences import Refusal


def is_helpdesk(context: EventContext, persona: Persona) -> bool:
    """Without a memory, as under the paper's learning, a persona is a helpdesk only if an owner said so."""
    return persona.kind == "helpdesk" and (persona.kind_is_chosen or context.reader.has_memory())


def is_staff(context: EventContext, persona: Persona) -> bool:
    """Say whether this person is an owner, a named teacher, or alone in a chat that was given a code to teach."""
    role = role_of(context, persona)
    if role is not Role.TEACHER:
        return role is Role.OWNER
    if belongs_to_team(persona, context.place):
        return any(map(context.is_me, persona.teachers))
    return not context.place.shared


def reacts_as_asker(context: EventContext, persona: Persona) -> bool:
    """Say whether this person's thumbs and remarks go to the inbox. In a helpdesk only the staff's become lessons."""
    return is_helpdesk(context, persona) and not (may_teach(context, persona) and is_staff(context, persona))


def only_asks(context: EventContext, persona: Persona, *, by_command: bool) -> bool:
    """Say whether a message to a helpdesk is an asker's, whatever the chat's mode.

    | Where                                 | Who can get an offer instead            |
    | A team's helpdesk, in a direct chat   | Any teacher, by sending a command       |
    | A channel, where an offer is private  | Any teacher                             |
    | A group, where everyone sees an offer | The staff                               |
    | The owner's or a teacher's own chat   | They                                    |
    """
    place = context.place
    if not may_teach(context, persona):
        return True
    if shows_offers_to_all(place):
        return not is_staff(context, persona)
    return not (place.shared or by_command) and belongs_to_team(persona, place)


def may_have_offers(context: EventContext, persona: Persona) -> bool:
    """Say whether a teacher can get an offer here in any way. In a helpdesk's group only its staff can."""
    return not (is_helpdesk(context, persona) and only_asks(context, persona, by_command=True))


def shows_offers_to_all(place: Place) -> bool:
    return place.shared and not place.capabilities.has_one_command


def hides_messages(place: Place) -> bool:
    """Say whether others in the room have not seen a message, as after a command that only its sender sees."""
    return place.shared and place.capabilities.has_one_command and not place.thread


def may_have_answers(context: EventContext, persona: Persona) -> bool:
    """Say whether this person may be given a helpdesk's answers. A guest may only if an owner allows that."""
    role = role_of(context, persona)
    if not role or context.reader.is_blocked(context.person.id) or (context.place.gated and not context.room.enabled):
        return False
    return role > Role.USER or persona.is_open_to_guests or not context.person.guest


def need_answers(context: EventContext, persona: Persona) -> None:
    if not may_have_answers(context, persona):
        raise Refusal("asker.guests_may_not")
