"""What an owner sets with /persona: its kind, its words for askers, and who besides the team may ask it."""

from dataclasses import replace

from core.chat.context import EventContext
from core.chat.effects import SetDefault
from core.chat.helpdesk import askers
from core.chat.roles import EVERYONE, Role, need_owner, role_of
from core.domain import actions
from core.domain.outgoing import Button
from core.domain.personas import MAX_DESCRIPTION, OWNER, Kind, Persona
from core.domain.sentences import Refusal, sentence


def kind_command(context: EventContext, words: str) -> None:
    """Run `/persona kind helpdesk` or `/persona kind character`. With anything else, say which it is."""
    persona = context.persona
    match words.strip().lower().replace(" ", "").replace("-", ""):
        case "helpdesk":
            set_kind(context, persona, "helpdesk")
        case "character":
            set_kind(context, persona, "character")
        case _:
            kind = "helpdesk" if askers.is_helpdesk(context, persona) else "character"
            context.tell(sentence(f"kind.is.{kind}", name=persona.name), sentence("kind.how"))


def set_kind(context: EventContext, persona: Persona, kind: Kind, tapped: str = "") -> None:
    need_owner(context, persona, "set_kind")
    context.save(replace(persona, kind=kind, kind_is_chosen=True, offers_switch=False))
    context.tell(sentence(f"kind.is.{kind}", name=persona.name), replaces=tapped)


def offer_switch(context: EventContext) -> None:
    """Tell an owner once that a persona from before there were kinds could be a helpdesk."""
    persona = context.stored_persona(context.room.persona)
    if not (persona and persona.offers_switch) or context.place.capabilities.is_local:
        return
    if role_of(context, persona) is Role.OWNER and context.reader.has_memory():
        context.save(replace(persona, offers_switch=False))
        switch = Button(sentence("button.make_helpdesk"), actions.MakeHelpdesk(persona.id, 0), "persona kind helpdesk")
        keep = Button(sentence("button.keep"), actions.Keep())
        context.tell(sentence("kind.offer_switch", name=persona.name), buttons=(switch, keep))


def unknown_command(context: EventContext, text: str) -> None:
    """Reword what a helpdesk says when it has no answer."""
    persona = context.persona
    context.save(replace(persona, unknown_line=(line := _line(context, persona, text, "unknown"))))
    context.tell(sentence("helpdesk.unknown_set") if line else sentence("helpdesk.unknown_cleared"))


def contact_command(context: EventContext, text: str) -> None:
    """Name someone whom askers can turn to when a helpdesk has no answer."""
    persona = context.persona
    context.save(replace(persona, contact=(contact := _line(context, persona, text, "contact"))))
    context.tell(sentence("helpdesk.contact_set", contact=contact) if contact else sentence("helpdesk.contact_cleared"))


def _line(context: EventContext, persona: Persona, text: str, verb: str) -> str:
    need_owner(context, persona, "set_up_helpdesk")
    if not (line := " ".join(text.split())) or len(line) > MAX_DESCRIPTION:
        raise Refusal("helpdesk.needs_line", verb=verb, limit=MAX_DESCRIPTION)
    return "" if line == "-" else line


def guests_command(context: EventContext, words: str) -> None:
    persona, choice = context.persona, words.strip().lower()
    if choice in ("on", "off"):
        need_owner(context, persona, "set_up_helpdesk")
        context.save(persona := replace(persona, is_open_to_guests=choice == "on"))
    context.tell(sentence("helpdesk.guests_on") if persona.is_open_to_guests else sentence("helpdesk.guests_off"))


def set_open(context: EventContext, *, is_open: bool) -> None:
    """Let everyone who writes to the bot ask this persona, or end that."""
    persona = context.persona
    if context.me != OWNER or context.place.shared or persona.owner != OWNER:
        raise Refusal("helpdesk.owner_opens")
    context.do(SetDefault(EVERYONE, persona.id if is_open else ""))
    context.tell(sentence("helpdesk.opened", name=persona.name) if is_open else sentence("helpdesk.closed"))
