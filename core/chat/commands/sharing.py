"""Brings a persona into other chats: the codes that lend it to one, and opening a channel's persona to its team."""

from dataclasses import replace

from core.chat import personas
from core.chat.context import EventContext
from core.chat.effects import SetDefault
from core.chat.flows import offers
from core.chat.helpdesk import askers
from core.chat.roles import need_full_member, need_owner
from core.domain.personas import OWNER, Persona, Share
from core.domain.sentences import Refusal, Sentence, sentence
from core.domain.text.plain import digest

MAX_SHARES = 100
HANDLE = 6  # characters of a code's digest, by which an owner revokes it


def switch(context: EventContext, persona: Persona, *told: Sentence) -> None:
    """Switch the chat to a persona, and tell everyone in it. Only its staff may take a helpdesk away from a group."""
    present = personas.current(context) if context.place.gated else None
    if present and askers.is_helpdesk(context, present) and not askers.is_staff(context, present):
        raise Refusal("helpdesk.staff_switches", name=present.name)
    offers.close(context)
    personas.use(context, persona)
    context.tell(*told, audience="room")


def share(context: EventContext, words: str) -> None:
    """Make a code to use or to teach, open a channel's persona to its workspace, or list the codes."""
    persona, right = context.persona, words.strip().lower()
    need_owner(context, persona, "share")
    if right == "workspace":
        _move(context, persona, context.place.team, sentence("sharing.opened_to_team", name=persona.name))
    elif right in ("use", "teach"):
        if len(persona.shares) >= MAX_SHARES:
            raise Refusal("sharing.too_many", limit=MAX_SHARES)
        code = f"{persona.id}-{context.new_token(20)}"
        context.save(replace(persona, shares=persona.shares | {digest(code): Share(right == "teach")}))
        told = sentence(f"sharing.code.{right}", name=persona.name, code=code, handle=digest(code)[:HANDLE])
        context.tell(told, audience="secret")
    else:
        lines = [
            sentence(
                "sharing.row",
                handle=key[:HANDLE],
                right="teach" if each.may_teach else "use",
                room=each.room or sentence("sharing.unused"),
            )
            for key, each in persona.shares.items()
        ]
        context.tell_lines(*lines, sentence("sharing.how"))


def unshare(context: EventContext, words: str) -> None:
    """Revoke one code, given whole or by its handle, or else all of them. Or keep a team's persona to this channel."""
    persona, which = context.persona, words.strip().lower()
    need_owner(context, persona, "unshare")
    if which == "workspace":
        _move(context, persona, context.place.address, sentence("sharing.closed_to_team", name=persona.name))
        return
    kept = {
        key: each
        for key, each in persona.shares.items()
        if which not in ("", "all", key[:HANDLE]) and key != digest(which)
    }
    if not (count := len(persona.shares) - len(kept)):
        raise Refusal("sharing.no_such_code")
    context.save(replace(persona, shares=kept))
    context.tell(sentence("sharing.revoked", count=count))


def _move(context: EventContext, persona: Persona, owner: str, told: Sentence) -> None:
    """Hand a persona from this channel to its team, or back."""
    place = context.place
    if not (
        place.shared
        and place.address != place.team
        and persona.owner in (place.address, place.team)
        and persona.creator
    ):
        raise Refusal("sharing.cannot_move")
    if persona.owner != owner:
        personas.need_unused_name(context, owner, persona.name)
        personas.need_room_for_another(context, owner)
        context.save(replace(persona, owner=owner))
    context.tell(told, audience="room")


def join(context: EventContext, words: str) -> None:
    need_full_member(context)
    code, here = words.strip().lower(), context.place.address
    persona, key = context.stored_persona(code.partition("-")[0]), digest(code)
    if not persona or key not in persona.shares or persona.shares[key].room not in ("", here):
        raise Refusal("sharing.bad_code")
    context.save(replace(persona, shares=persona.shares | {key: replace(persona.shares[key], room=here)}))
    context.room = replace(context.room, shares=context.room.shares | {persona.id: key})
    switch(context, persona, sentence("persona.switched", name=persona.name))


def assign(context: EventContext, persona: Persona, team: str) -> None:
    """Make a persona of the operator's the default of a workspace or group, whose people then treat it as theirs."""
    if persona.owner != OWNER:
        raise Refusal("sharing.only_own_are_assigned", name=persona.qualified_name)
    context.save(replace(persona, teams=tuple(dict.fromkeys((*persona.teams, team)))))
    context.do(SetDefault(team, persona.id))


def unassign(context: EventContext, persona: Persona, team: str) -> None:
    if team not in persona.teams:
        raise Refusal("sharing.not_assigned", name=persona.qualified_name, team=team)
    is_in_team = persona.inbox_place and persona.inbox_place.team == team
    teams = tuple(each for each in persona.teams if each != team)
    context.save(replace(persona, teams=teams, inbox_place=None if is_in_team else persona.inbox_place))
    if context.reader.default_for(team) == persona.id:
        context.do(SetDefault(team, ""))
