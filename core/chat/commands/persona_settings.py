"""/persona: listing, making, switching, describing, renaming and deleting personas, and choosing their teachers."""

import re
from collections.abc import Callable
from dataclasses import replace

from core.chat import personas
from core.chat.commands import sharing
from core.chat.context import EventContext
from core.chat.effects import DeletePersona
from core.chat.flows import offers
from core.chat.flows.undo import ask_to_confirm, need_unchanged
from core.chat.helpdesk import settings
from core.chat.roles import belongs_to_team, need_full_member, need_owner, teachers_of
from core.domain import actions
from core.domain.outgoing import Button
from core.domain.personas import MAX_DESCRIPTION, Persona, persona_name
from core.domain.places import Person
from core.domain.sentences import Refusal, Sentence, sentence


def persona_command(context: EventContext, words: str, mentioned: tuple[Person, ...]) -> None:
    """Run `/persona` with one of its verbs. Any other word is the name of a persona to switch to."""
    verb, rest = _split(words)
    if not verb:
        _list(context, rest)
    elif verb == "teachers":
        _teachers(context, rest, mentioned)
    elif action := _VERBS.get(verb):
        action(context, rest)
    else:
        _use(context, words)


def needs_persona(words: str) -> bool:
    """Say whether the command works on the chat's persona. A chat that starts by bringing one needs no default."""
    return _split(words)[0] not in ("new", "create", "join")


def _split(words: str) -> tuple[str, str]:
    verb, rest = [*words.split(maxsplit=1), "", ""][:2]
    return verb.lower(), rest


def _list(context: EventContext, _: str) -> None:
    lines = []
    for persona in personas.reachable(context):
        facts: list[str | Sentence] = [sentence("persona.lesson_count", count=context.reader.count(persona))]
        if persona.kind == "helpdesk":
            facts.append(sentence("persona.helpdesk_mark"))
        if persona.locked:
            facts.append(sentence("persona.locked_mark"))
        if persona.description:
            facts.append(persona.description)
        mark = "▸" if persona.id == context.persona.id else "·"
        lines.append(sentence("persona.row", mark=mark, label=personas.label(context, persona), facts=tuple(facts)))
    context.tell_lines(*lines, sentence("persona.list_help"))


def _look_up(context: EventContext, name: str) -> Persona:
    """Return the reachable persona with that label, or else the first with that name."""
    name, reachable = name.strip().lower(), personas.reachable(context)
    named = [each for each in reachable if name in (each.name, personas.long_label(each, context.place))]
    labelled = [each for each in named if personas.label(context, each) == name]
    if not (found := labelled or named):
        raise _not_found(context, name)
    return found[0]


def _not_found(context: EventContext, name: str) -> Refusal:
    """Say how a persona of the command line would get here, without giving away whether there is one."""
    if team := context.place.team:
        return Refusal(
            "persona.not_found_in_team", name=name if re.fullmatch(r"[\w-]{1,32}", name) else "NAME", team=team
        )
    return Refusal("persona.not_found")


def _use(context: EventContext, name: str) -> None:
    need_full_member(context)
    persona = _look_up(context, name)
    sharing.switch(context, persona, sentence("persona.switched", name=personas.label(context, persona)))


def _new(context: EventContext, name: str) -> None:
    need_full_member(context)
    owner = personas.home(context)
    persona = personas.create(context, owner, free_name(context, owner, name), context.me)
    told = [sentence("persona.made", name=persona.name)]
    if persona.kind == "helpdesk":
        told.append(sentence("kind.starts_as_helpdesk"))
    if context.place.is_restricted:
        told.append(sentence("sharing.kept_in_channel"))
    sharing.switch(context, persona, *told)


def free_name(context: EventContext, owner: str, text: str) -> str:
    """Return the text as the name for a persona of that owner, or refuse it if it is reserved or taken."""
    name = persona_name(text)
    if name in RESERVED_NAMES:
        raise Refusal("persona.reserved_name", name=name)
    personas.need_unused_name(context, owner, name)
    return name


def _describe(context: EventContext, text: str) -> None:
    """Show the persona's description, set it, or with a dash clear it."""
    persona, text = context.persona, " ".join(text.split())
    if not text:
        current = sentence("verbatim", text=persona.description) if persona.description else None
        context.tell_lines(current or sentence("persona.undescribed"), sentence("persona.how_to_describe"))
        return
    need_owner(context, persona, "describe")
    if len(text) > MAX_DESCRIPTION:
        raise Refusal("persona.description_too_long", limit=MAX_DESCRIPTION)
    if text == "-":
        context.save(replace(persona, description="", described_by=""))
        context.tell(sentence("persona.description_cleared", name=persona.name))
    else:
        context.save(replace(persona, description=text, described_by=context.me))
        context.tell(sentence("persona.described", name=persona.name))


def _rename(context: EventContext, text: str) -> None:
    *old, new = text.split(maxsplit=1) or [""]
    persona = _look_up(context, old[0]) if old else context.persona
    need_owner(context, persona, "rename")
    name = free_name(context, persona.owner, new)
    context.save(replace(persona, name=name))
    context.tell(sentence("persona.renamed", old=persona.name, new=name))


def _delete(context: EventContext, text: str) -> None:
    """Ask whether to delete a persona, or delete it at once if "yes" follows its name."""
    name, _, answer = text.partition(" ")
    persona = _look_up(context, name) if name else context.persona
    if answer.strip().lower() == "yes":
        delete(context, persona, persona.last)
        return
    need_owner(context, persona, "delete")
    question = sentence("persona.delete_question", name=persona.name, count=context.reader.count(persona))
    command = f"persona delete {personas.label(context, persona)} yes"
    ask_to_confirm(
        context, question, Button(sentence("button.delete"), actions.Delete(persona.id, persona.last), command)
    )


def delete(context: EventContext, persona: Persona, last: int, tapped: str = "") -> None:
    need_owner(context, persona, "delete")
    need_unchanged(persona, last)
    if persona.id == context.room.persona:
        offers.close(context)
        context.room = replace(context.room, persona="")
    context.do(DeletePersona(persona.id))
    context.tell(sentence("persona.deleted", name=persona.name), replaces=tapped)


def _set_lock(context: EventContext, locked: bool) -> None:
    persona = context.persona
    need_owner(context, persona, "lock")
    context.save(replace(persona, locked=locked))
    context.tell(sentence("persona.locked", name=persona.name) if locked else sentence("persona.unlocked"))


def _teachers(context: EventContext, words: str, mentioned: tuple[Person, ...]) -> None:
    """Show who may teach the persona, after changing that if the command names anyone."""
    persona = context.persona
    if words:
        need_owner(context, persona, "choose_teachers")
    if not belongs_to_team(persona, context.place):
        raise Refusal("persona.no_teacher_list")
    if words:
        first, *others = words.lower().split()
        named = others if first in ("everyone", "owners") else [first, *others]
        if len(named) > sum(len(person.name.split()) for person in mentioned):
            raise Refusal("persona.name_teachers")
        listed = {context.identity(person.id): person.name for person in mentioned}
        persona = replace(persona, members_teach=first == "everyone", teachers=listed)
        context.save(persona)
    context.tell(sentence("persona.teachers", name=persona.name, who=teachers_of(persona)))


_VERBS: dict[str, Callable[[EventContext, str], None]] = {
    "list": _list,
    "new": _new,
    "create": _new,
    "use": _use,
    "switch": _use,
    "describe": _describe,
    "rename": _rename,
    "delete": _delete,
    "lock": lambda context, _: _set_lock(context, True),
    "unlock": lambda context, _: _set_lock(context, False),
    "share": sharing.share,
    "unshare": sharing.unshare,
    "join": sharing.join,
    "kind": settings.kind_command,
    "unknown": settings.unknown_command,
    "contact": settings.contact_command,
    "guests": settings.guests_command,
    "open": lambda context, _: settings.set_open(context, is_open=True),
    "close": lambda context, _: settings.set_open(context, is_open=False),
}
RESERVED_NAMES = (*_VERBS, "teachers")
