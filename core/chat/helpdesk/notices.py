"""Tells a helpdesk's staff that something waits: in a chat of their choice as it comes, or else once a day."""

from dataclasses import replace

from core.chat.context import EventContext
from core.chat.effects import LookAgain
from core.chat.helpdesk import inbox
from core.domain import actions
from core.domain.chats import KEPT_SECONDS
from core.domain.inbox import Item
from core.domain.outgoing import Button
from core.domain.personas import OWNER, Persona
from core.domain.places import Person, Place
from core.domain.sentences import Sentence, sentence

MINUTE, HOUR, DAY = 60, 60 * 60, 24 * 60 * 60
REVIEW_SECONDS = 30  # how long an announcement waits for a worker, who may find that the question is not new
FIRST_NOTE_SECONDS = 5 * MINUTE  # so that a note counts the questions that come together
MAX_ANNOUNCED = 5  # in one message


def set_place(context: EventContext, persona: Persona, place: Place | None) -> None:
    """Choose the chat in which new items appear, or with None go back to the daily note."""
    context.save(replace(persona, inbox_place=place and replace(place, reply_handle="")))
    context.tell(sentence("inbox.appear_here") if place else sentence("inbox.daily"), audience="room")


def look(context: EventContext, persona: Persona) -> None:
    """Drop what has expired, send the notices that are due, and say when to look again."""
    for stored in context.items(persona):
        if inbox.unexpired(stored, context.now) != stored and (item := context.item(persona, stored.id)):
            context.save_item(persona, item.id, inbox.unexpired(item, context.now))
    if not (items := inbox.waiting(context, persona)):
        return
    times = [min(each.at for item in items for each in item.askings) + KEPT_SECONDS]
    if persona.inbox_place:
        times += _announce(context, persona, persona.inbox_place, items)
    else:
        times.append(_send_daily_note(context, persona, items))
    context.do(LookAgain(persona.id, min(times)))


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
        lines = [*map(_announcement, new[:MAX_ANNOUNCED])]
        if len(new) > MAX_ANNOUNCED:
            lines.append(sentence("inbox.and_more", count=len(new) - MAX_ANNOUNCED))
        teachers = context.at(place, Person(OWNER))
        teachers.tell_lines(*lines, buttons=(_open_button(persona),), audience="room")
    return [at for at in due.values() if at > context.now]


def _announcement(item: Item) -> Sentence:
    """Describe a new item. A private one is not quoted, as others than the staff may read this chat."""
    asking = item.askings[0]
    if not asking.is_public:
        return sentence(f"inbox.new_private.{item.kind}")
    return sentence(f"inbox.new.{item.kind}", who=asking.person.name, quoted=asking.message, answer=item.answer)


def _send_daily_note(context: EventContext, persona: Persona, items: list[Item]) -> float:
    """Send the note if it is due, and return when the next one is."""
    oldest = min(each.at for item in items for each in item.askings)
    if (due := max(persona.noted_at + DAY, oldest + FIRST_NOTE_SECONDS)) > context.now:
        return due
    note = sentence("inbox.note", count=len(items), name=persona.name, ago=duration(context.now - oldest))
    for place, person in _recipients(context, persona, [each.place for item in items for each in item.askings]):
        context.at(place, person).tell(note, buttons=(_open_button(persona),), audience="room")
    context.save(replace(persona, noted_at=context.now))
    return context.now + DAY


def _recipients(context: EventContext, persona: Persona, asked_in: list[Place]) -> list[tuple[Place, Person]]:
    """Return the private chats of the named teachers, or else of the owners.

    A group's persona cannot be reached from a private chat, so its note goes to the group.
    """
    by_team = {place.team: place for place in asked_in}
    if (group := by_team.get(persona.owner)) and group.gated:
        return [(replace(group, thread="", reply_handle=""), Person(OWNER))]
    admins = [person for team in (persona.owner, *persona.teams) for person in context.reader.admins(team)]
    ids = list(persona.teachers) or [persona.creator, persona.owner, *admins]
    accounts = dict.fromkeys(context.reader.owner_account() if each == OWNER else each for each in ids)
    chats = []
    for person in (Person(each) for each in accounts if each and each not in (*by_team, *persona.teams)):
        platform = person.id.partition(":")[0]
        like = next((place for place in asked_in if place.platform == platform), Place(platform, ""))
        if f"{platform}:{person.account}" not in (place.address for place in asked_in if place.shared):
            team = "" if like.gated else like.team
            chats.append((Place(platform, person.account, team=team, capabilities=like.capabilities), person))
    return chats


def _open_button(persona: Persona) -> Button:
    return Button(sentence("button.open_inbox"), actions.OpenInbox(persona.id, 0), "inbox")


def duration(seconds: float) -> Sentence:
    """Describe a length of time in its largest unit."""
    if seconds < MINUTE:
        return sentence("duration.moment")
    unit, length = ("minutes", MINUTE) if seconds < HOUR else ("hours", HOUR) if seconds < 2 * DAY else ("days", DAY)
    return sentence(f"duration.{unit}", count=int(seconds // length))
