"""Keeps what waits for a helpdesk's teachers, and brings each answer back to those who asked."""

from collections.abc import Mapping
from dataclasses import replace

from core.chat import transitions
from core.chat.answers import giving
from core.chat.context import EventContext
from core.chat.effects import CountWait, ReviewInbox
from core.chat.helpdesk import askers
from core.domain.chats import KEPT_SECONDS
from core.domain.inbox import Asking, Item, ItemKind, item_id
from core.domain.lessons import Candidate, Lesson
from core.domain.personas import Persona
from core.domain.places import Person, Place
from core.domain.sentences import Refusal, sentence
from core.domain.text.plain import normalized

MAX_ITEMS = 1000
MAX_FOR_ONE_ASKER = 10
_ORDER: dict[ItemKind, int] = {"question": 0, "report": 0, "wording": 1}  # nobody waits for a wording


def waiting(context: EventContext, persona: Persona) -> list[Item]:
    """Return the items that have not expired, in the order in which teachers get them: the most asked first."""
    items = filter(None, (unexpired(item, context.now) for item in context.items(persona)))
    return sorted(items, key=lambda item: (_ORDER[item.kind], -len(item.askings), item.askings[0].at))


def _asked_by(context: EventContext, persona: Persona, person: Person) -> list[Item]:
    """Return the waiting items that a person has asked, each with only their own asking."""
    items = filter(None, (unexpired(item, context.now) for item in context.items(persona, person.id)))
    own = (with_askings(item, tuple(x for x in item.askings if x.person.id == person.id)) for item in items)
    return list(filter(None, own))


def unexpired(item: Item, now: float) -> Item | None:
    return with_askings(item, tuple(each for each in item.askings if now - each.at < KEPT_SECONDS))


def with_askings(item: Item, askings: tuple[Asking, ...]) -> Item | None:
    """Return the item with only these askings, or None if there are none."""
    return replace(item, askings=askings) if askings else None


def add(
    context: EventContext, persona: Persona, kind: ItemKind, asking: Asking, answer: int = 0, delay: float = 0
) -> None:
    """Put a message into the inbox, or refuse if its asker or the inbox has too many. It is announced after `delay`."""
    theirs = [x for x in _asked_by(context, persona, asking.person) if (x.kind == "wording") == (kind == "wording")]
    joined = (x.id for x in theirs if (x.kind, x.answer) == (kind, answer) and _is_about(x, asking.message))
    stored = context.item(persona, its_id := next(joined, item_id(kind, asking.message, answer)))
    item = (stored and unexpired(stored, context.now)) or Item(its_id, kind, (), answer, context.now + delay)
    if item.announce_at is not None:
        item = replace(item, announce_at=min(item.announce_at, context.now + delay))
    if earlier := next((each for each in item.askings if each.person.id == asking.person.id), None):
        # They get the answer once, where they asked last.
        asking = earlier if _conversation(earlier.place) == _conversation(asking.place) else asking
        item = replace(item, askings=tuple(each for each in item.askings if each != earlier))
    elif len(theirs) >= MAX_FOR_ONE_ASKER:
        raise Refusal("asker.too_many_waiting", count=MAX_FOR_ONE_ASKER)
    elif not item.askings and context.reader.inbox_size(persona) >= MAX_ITEMS:
        raise Refusal("asker.inbox_full")
    withdraw(context, persona, asking.message)  # it waits in one item only, so that they hear back once
    askings = tuple(sorted((*item.askings, asking), key=lambda each: each.at))
    context.save_item(persona, item.id, replace(item, askings=askings))
    context.do(ReviewInbox(persona.id))


def _conversation(place: Place) -> tuple[str, str]:
    return place.address, place.thread or place.written_in


def _is_about(item: Item, message: str) -> bool:
    return normalized(item.message) == normalized(message)


def withdraw(context: EventContext, persona: Persona, message: str, kind: ItemKind | None = None) -> None:
    """Take this person's message out of whichever item it has become part of, or only out of one of a kind."""
    for own in _asked_by(context, persona, context.person):
        if kind in (None, own.kind) and _is_about(own, message) and (item := context.item(persona, own.id)):
            others = tuple(each for each in item.askings if each.person.id != context.person.id)
            context.save_item(persona, item.id, with_askings(item, others))


def resolve(context: EventContext, persona: Persona, item: Item, reply: Candidate) -> int:
    """Take an item out of the inbox and send a reply to all who wait for it. Return how many that was."""
    context.save_item(persona, item.id, None)
    had = giving.as_candidate(context, persona, item.answer) if item.kind == "wording" else None
    if had and had.text == reply.text:
        return 0  # they have had this answer already
    current = unexpired(item, context.now)
    return sum(relay(context, persona, asking, reply) for asking in (current.askings if current else ()))


def relay(context: EventContext, persona: Persona, asking: Asking, reply: Candidate) -> bool:
    """Send a reply to one asker, where they asked, unless they may no longer have it."""
    if not (theirs := settle(context, persona, asking)):
        return False
    introduction = sentence("asker.answer_from_teacher", quoted=asking.message)
    giving.give(theirs, persona, asking.message, reply, introduction=introduction)
    context.do(CountWait(persona.id, asking.at))
    return True


def settle(context: EventContext, persona: Persona, asking: Asking) -> EventContext | None:
    """End an asker's wait for a message, and return their context, or None if they may no longer be told anything.

    The buttons under that message stop working, so that they hear back only once.
    """
    theirs = context.at(asking.place, asking.person)
    if not askers.may_have_answers(theirs, persona):
        return None
    theirs.state = transitions.settle_question(theirs.state, persona.id, asking.message)
    return theirs


def lesson_added(context: EventContext, persona: Persona, lesson: Lesson) -> None:
    """Answer those who asked the very message that has just been taught. A worker's review finds the others."""
    reply = Candidate(lesson.reply, True, lesson.answer, lesson.formatting)
    for taught in (item_id("question", lesson.message), item_id("wording", lesson.message, lesson.answer)):
        if item := context.item(persona, taught):
            resolve(context, persona, item, reply)


def reviewed(
    context: EventContext,
    persona: Persona,
    questions: Mapping[str, str],
    answers: Mapping[str, tuple[int, ...]],
    same_as: Mapping[str, str],
) -> None:
    """Act on a worker's review of some questions, by their items' ids.

    Those that memory is now sure of are answered, and those that ask the same as an earlier one are joined to it.
    """
    is_new = {item.id for item in context.items(persona) if not item.is_reviewed}
    for reviewed_id, message in questions.items():
        if not (reviewed_id in answers or reviewed_id in same_as or reviewed_id in is_new):
            continue
        item = context.item(persona, reviewed_id)
        if not item or item.message != message:
            continue
        if reply := giving.take_turn(context, persona, answers.get(item.id, ())):
            resolve(context, persona, item, reply)
        elif (earlier := _to_join(context, persona, item, same_as.get(item.id), questions)) is not None:
            known = {each.person.id for each in earlier.askings}
            new = (each for each in item.askings if each.person.id not in known)
            context.save_item(persona, earlier.id, replace(earlier, askings=(*earlier.askings, *new)))
            context.save_item(persona, item.id, None)
        elif not item.is_reviewed:
            context.save_item(persona, item.id, replace(item, is_reviewed=True))


def _to_join(
    context: EventContext, persona: Persona, item: Item, earlier_id: str | None, questions: Mapping[str, str]
) -> Item | None:
    """Return the earlier item that this one may be joined to. One that a teacher has open stays as it is."""
    if not earlier_id or earlier_id == item.id or item.taken_until > context.now:
        return None
    earlier = context.item(persona, earlier_id)
    return earlier if earlier and earlier.message == questions.get(earlier_id) else None
