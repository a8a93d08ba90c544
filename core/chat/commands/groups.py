"""Groups that anyone can bring the bot into: enabling one, and the owner's /groups."""

from collections.abc import Callable
from dataclasses import replace

from core.chat.context import EventContext
from core.domain.personas import OWNER
from core.domain.sentences import Refusal, Sentence, sentence


def all_groups(context: EventContext) -> list[EventContext]:
    """Return a context for each group that is enabled, or that the owner has disabled."""
    return [context.at(place) for place in context.reader.groups()]


def enable(context: EventContext) -> None:
    """Enable this group, for as long as this person may use the bot. What the owner disabled only they can enable."""
    room = context.room
    if context.me == OWNER or not (room.enabled or room.disabled_by_owner):
        title = context.place.title or room.title
        context.room = replace(room, enabled=True, enabled_by=context.me, disabled_by_owner=False, title=title)


def disable_where(context: EventContext, has_lost_access: Callable[[str], bool]) -> int:
    """Disable the groups that were enabled by someone who has lost access, and return how many that was."""
    groups = [each for each in all_groups(context) if each.room.enabled and has_lost_access(each.room.enabled_by)]
    for group in groups:
        group.room = replace(group.room, enabled=False)
    return len(groups)


def groups_command(context: EventContext, words: str) -> None:
    """Run `/groups`, `/groups disable ID` or `/groups enable ID`."""
    if context.me != OWNER or context.place.shared:
        raise Refusal("groups.owner_only")
    groups = {group.place.room: group for group in all_groups(context)}
    match words.lower().split():
        case ["disable", room] if group := groups.get(room):
            group.room = replace(group.room, enabled=False, disabled_by_owner=True)
            context.tell(sentence("groups.disabled", id=room))
        case ["enable", room] if group := groups.get(room):
            enable(group)
            context.tell(sentence("groups.enabled"))
        case _ if groups:
            names = {person.id: person.name or person.account for person in context.reader.members()}
            context.tell_lines(*(_describe(group, names) for group in groups.values()), sentence("groups.how"))
        case _:
            context.tell(sentence("groups.none"))


def _describe(group: EventContext, names: dict[str, str]) -> Sentence:
    room, room_id = group.room, group.place.room
    title = room.title or sentence("groups.untitled")
    if not room.enabled:
        return sentence("groups.row_disabled", id=room_id, title=title)
    if not room.enabled_by:
        return sentence("groups.row", id=room_id, title=title)
    who = sentence("who.you") if group.is_me(room.enabled_by) else names.get(room.enabled_by, room.enabled_by)
    return sentence("groups.row_enabled_by", id=room_id, title=title, who=who)
