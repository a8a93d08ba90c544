"""Tells a helpdesk's staff that something waits: in a chat of their choice as it comes, or else once a day."""

from dataclasses import replace

from core.chat.context import EventContext
from core.chat.effects import LookAgain
from core.chat.helpdesk import inbox
from core.chat.roles import belongs_to_team
from core.domain import actions
from core.domain.chats import KEPT_SECONDS, Room
from core.domain.inbox import Item
from core.domain.outgoing import Button, Notice
from core.domain.personas import OWNER, Persona
from core.domain.places import Place
from core.domain.sentences import Refusal, Sentence, sentence

MINUTE, HOUR, DAY = 60, 60 * 60, 24 * 60 * 60
REVIEW_SECONDS = 30  # how long an announcement waits for a worker, who may find that the question is not new
FIRST_NOTE_SECONDS = 5 * MINUTE  # so that a note counts the questions that come together
UNNOTICED_SECONDS = 7 * DAY  # after which the note is sent all the same, as nobody may be reading the chosen chat
MAX_ANNOUNCED = 5  # in one message


def set_place(context: EventContext, persona: Persona, place: Place | None) -> None:
    """Choose the chat in which new items appear, or with None go back to the daily note."""
    if place and place.capabilities.is_local:
        raise Refusal("inbox.not_in_terminal")
    context.save(replace(persona, inbox_place=place and replace(place, reply_handle="")))
    context.do(LookAgain(persona.id, context.now))
    context.tell(sentence("inbox.appear_here") if place else sentence("inbox.daily"), audience="room")


def look(context: EventContext, persona: Persona) -> None:
    """Drop what has expired, send the notices that are due, and say when to look again."""
    for stored in context.items(persona):
        if inbox.unexpired(stored, context.now) != stored and (item := context.item(persona, stored.id)):
            context.save_item(persona, item.id, inbox.unexpired(item, context.now))
    if not (items := inbox.waiting(context, persona)):
        return
    oldest = min(each.at for item in items for each in item.askings)
    times, first_note = [oldest + KEPT_SECONDS, context.now + DAY], oldest + FIRST_NOTE_SECONDS
    if (place := persona.inbox_place) and _can_open_inbox(context, persona, place):
        times += _announce(context, persona, place, items)
        first_note = oldest + UNNOTICED_SECONDS
    if (due := max(persona.noted_at + DAY, first_note)) <= context.now:
        due = _send_note(context, persona, items, oldest)
    context.do(LookAgain(persona.id, min(*times, due)))


def _can_open_inbox(context: EventContext, persona: Persona, place: Place) -> bool:
    """Say whether a chat still reaches the persona, which may have been moved, and the bot is still enabled there."""
    is_owners_chat = not place.shared and context.identity(place.address) == persona.owner
    is_off = place.gated and not context.reader.room(place).enabled
    return (is_owners_chat or belongs_to_team(persona, place)) and not is_off


def _announce(context: EventContext, persona: Persona, place: Place, items: list[Item]) -> list[float]:
    """Show the new items in the teachers' chat, and return the times at which the others will be due."""
    due = {
        item.id: item.announce_at + (REVIEW_SECONDS if item.kind == "question" and not item.is_reviewed else 0)
        for item in items
        if item.announce_at is not None
    }
    new = list(filter(None, (context.item(persona, each) for each, at in due.items() if at <= context.now)))
    for item in new:
        context.save_item(persona, item.id, replace(item, announce_at=None))
    if new:
        lines = [_announcement(item, place) for item in new[:MAX_ANNOUNCED]]
        if len(new) > MAX_ANNOUNCED:
            lines.append(sentence("inbox.and_more", count=len(new) - MAX_ANNOUNCED))
        _send(context, persona, place, lines)
    return [at for at in due.values() if at > context.now]


def _announcement(item: Item, place: Place) -> Sentence:
    """Describe a new item. Others than the staff may read this chat, so only what they could read anyway is quoted."""
    asking = item.askings[0]
    if not asking.is_public or (place.shared and place.team != asking.place.team):
        return sentence(f"inbox.new_private.{item.kind}")
    return sentence(f"inbox.new.{item.kind}", who=asking.person.name, quoted=asking.message, answer=item.answer)


def _send_note(context: EventContext, persona: Persona, items: list[Item], oldest: float) -> float:
    """Send the daily note, and return when the next one is due."""
    if not (chats := _chats_of_staff(context, persona, {x.place.address for item in items for x in item.askings})):
        return context.now + HOUR  # a workspace's admins may not have been listed yet
    note = sentence("inbox.note", count=len(items), name=persona.name, ago=duration(context.now - oldest))
    for address in chats:
        _send(context, persona, _chat_at(address), [note])
    context.save(replace(persona, noted_at=context.now))
    return context.now + DAY


def _chats_of_staff(context: EventContext, persona: Persona, asked_in: set[str]) -> list[str]:
    """Return the addresses of the chats that get the daily note. The inbox can be opened from each of them.

    | The persona belongs to       | The note goes to                                                    |
    | a workspace                  | its named teachers in private, or else its creator and the admins   |
    | a group or a private channel | that room, since no private chat reaches the persona                |
    | one person                   | their own chat, unless a workspace's named teachers get it          |

    A person's id is also the address of their own chat. A workspace is the only owner whose id is that of no chat.
    """
    chats, has_teachers = [], False
    for home in (*persona.teams, persona.owner):
        if home == OWNER:
            chats += [] if has_teachers else [context.reader.owner_account()]
        elif (room := context.reader.room(_chat_at(home))) == Room():
            owners, platform = (persona.creator, *context.reader.admins(home)), _chat_at(home).platform
            teachers = [each for each in persona.teachers if _chat_at(each).platform == platform]
            chats += teachers or [each for each in owners if _chat_at(each).platform == platform]
            has_teachers = has_teachers or bool(teachers)
        elif (room.enabled or not room.enabled_by) and (home == persona.owner or home in asked_in):
            chats.append(home)
    return list(dict.fromkeys(filter(None, chats)))


def _chat_at(address: str) -> Place:
    platform, _, room = address.partition(":")
    return Place(platform, room)


def _send(context: EventContext, persona: Persona, place: Place, lines: list[Sentence]) -> None:
    """Send some lines to everyone in a chat, with the button that opens the inbox."""
    button = Button(sentence("button.open_inbox"), actions.OpenInbox(persona.id, 0), "inbox")
    notice = Notice(tuple(lines), one_per_line=True)
    context.at(place).send(notice, buttons=(button,), audience="room", persona_id=persona.id)


def duration(seconds: float) -> Sentence:
    """Describe a length of time in its largest unit."""
    if seconds < MINUTE:
        return sentence("duration.moment")
    unit, length = ("minutes", MINUTE) if seconds < HOUR else ("hours", HOUR) if seconds < 2 * DAY else ("days", DAY)
    return sentence(f"duration.{unit}", count=int(seconds // length))
