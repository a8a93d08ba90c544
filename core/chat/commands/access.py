"""Who gets in at all: the owner, those whom the settings allow, and those invited. Holds /invite and /block."""

from dataclasses import replace

from core.chat import personas
from core.chat.commands import groups
from core.chat.context import EventContext
from core.chat.effects import Admit, Dismiss, Invite, InvitedAs, SetBlocked
from core.chat.roles import EVERYONE, is_allowed
from core.domain.personas import OWNER
from core.domain.places import Person
from core.domain.sentences import Refusal, sentence
from core.domain.text.plain import digest


def need_access(context: EventContext) -> None:
    """Refuse a stranger, unless a persona is open to everyone. A gated place must be enabled, for everyone in it."""
    if context.reader.is_blocked(context.person.id):
        raise Refusal("access.blocked")
    if context.place.gated:
        if not context.room.enabled:
            raise Refusal("groups.is_disabled") if context.room.disabled_by_owner else Refusal("groups.not_enabled")
    elif not (is_allowed(context) or personas.find(context, context.reader.default_for(EVERYONE))):
        raise Refusal("access.private", account=context.person.account)


def enter(context: EventContext, code: str) -> EventContext:
    """Enable a group or use up an invitation, as /start does. Return the context of the person as they now are."""
    if context.place.gated:
        if is_allowed(context):
            groups.enable(context)
        return context
    role = context.reader.invitation(digest(code)) if code else None
    if role == "owner" and not context.reader.owner_account():
        _hand_over_personas(context)
        context.do(Admit(digest(code), context.person, role))
        context.tell(sentence("access.you_own_it"))
        context.me = OWNER
    elif role == "member" and not is_allowed(context):
        context.do(Admit(digest(code), context.person, role))
        return context.at(context.place, replace(context.person, allowed=True))
    return context


def _hand_over_personas(context: EventContext) -> None:
    """Move what the new owner made as an allowed user to their new identity, so that it stays theirs."""
    taken = {persona.name for persona in context.reader.personas(OWNER)}
    for persona in context.reader.personas(context.me):
        name = f"{persona.name[:27]}-{context.new_token(4)}" if persona.name in taken else persona.name
        context.save(replace(persona, owner=OWNER, name=name))


def invite(context: EventContext) -> tuple[InvitedAs, str]:
    """Make an invitation, and return its role and its link. It is the owner's until someone has claimed the bot."""
    if not (link := context.reader.invite_link()):
        raise Refusal("access.no_invitations")
    role: InvitedAs = "member" if context.reader.owner_account() else "owner"
    context.do(Invite(digest(code := context.new_token(24)), role))
    return role, link + code


def invite_command(context: EventContext, words: str) -> None:
    """Run `/invite`, `/invite list` or `/invite remove ID`."""
    if context.me != OWNER or context.place.shared:
        raise Refusal("access.owner_invites")
    verb, _, account = words.lower().partition(" ")
    if not verb:
        role, link = invite(context)
        context.tell(sentence(f"invitation.{role}", link=link))
        return
    members = {person.account: person for person in context.reader.members()}
    if verb == "remove" and (member := members.get(account.strip())):
        _remove(context, member)
    elif members:
        lines = [sentence("access.member", account=each.account, name=each.name) for each in members.values()]
        context.tell_lines(*lines, sentence("access.how_to_remove"))
    else:
        context.tell(sentence("access.no_members"))


def _remove(context: EventContext, member: Person) -> None:
    context.do(Dismiss(member.id))
    told = [sentence("access.removed")]
    if count := groups.disable_where(context, lambda enabled_by: enabled_by == member.id):
        told.append(sentence("groups.disabled_with_member", count=count))
    if any(group.room.enabled and not group.room.enabled_by for group in groups.all_groups(context)):
        told.append(sentence("groups.enabler_unknown"))
    context.tell(*told)


def block_command(context: EventContext, words: str, *, is_blocked: bool) -> None:
    """Run /block ID or /unblock ID, for an account on the owner's own platform."""
    if context.me != OWNER or context.place.shared or context.place.capabilities.is_local:
        raise Refusal("access.owner_blocks")
    person_id = f"{context.place.interface}:{(account := words.strip())}"
    if not account.isdecimal() or context.is_me(person_id):
        raise Refusal("access.block_whom")
    context.do(SetBlocked(person_id, is_blocked))
    context.tell(sentence("access.now_blocked" if is_blocked else "access.unblocked", account=account))
