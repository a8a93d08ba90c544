"""Keeps what waits for a helpdesk's teachers, and brings each answer back to those who asked."""

from collections.abc import Mapping
from dataclasses import replace

from core.chat.answers import giving
from core.chat.context import EventContext
from core.chat.effects import CountWait, ReviewInbox
from core.chat.helpdesk import askers
from core.domain.chats import KEPT_SECONDS
from core.domain.inbox import Asking, Item, ItemKind, item_id
from core.domain.lessons import Candidate, Lesson
from core.domain.personas import Persona
from core.domain.sentences import Refusal, sentence
from core.domain.text.plain import normalized

MAX_ITEMS = 1000
MAX_FOR_ONE_ASKER = 10
_ORDER: dict[ItemKind, int] = {"question": 0, "report": 0, "wording": 1}  # nobody waits for a wording


def waiting(context: EventContext, persona: Persona) -> list[Item]:
    """Return the items that have not expired, in the order in which teachers get them: the most asked first."""
    items = filter(None, (unexpired(item, context.now) for item in context.items(persona)))
    return sorted(items, key=lambda item: (_ORDER[item.kind], -len(item.askings), item.askings[0].at))


def unexpired(item: Item, now: float) -> Item | None:
    return with_askings(item, tuple(each for each in item.askings if now - each.at < KEPT_SECONDS))


def with_askings(item: Item, askings: tuple[Asking, ...]) -> Item | None:
    """Return the item with only these askings, or None if there are none."""
    return replace(item, askings=askings) if askings else None


def add(
    context: EventContext, persona: Persona, kind: ItemKind, asking: Asking, answer: int = 0, delay: float = 0
) -> None:
    """Put a message into the inbox, or refuse if its asker or the inbox has too many. It is announced after `delay`."""
    items = waiting(context, persona)
    theirs = [each for item in items if (item.kind == "wording") == (kind == "wording") for each in item.askings]
    joined = (item.id for item in items if (item.kind, item.answer) == (kind, answer) and _has(item, asking))
    stored = context.item(persona, its_id := next(joined, item_id(kind, asking.message, answer)))
    item = (stored and unexpired(stored, context.now)) or Item(its_id, kind, (), answer, context.now + delay)
    if item.announce_at is not None:
        item = replace(item, announce_at=min(item.announce_at, context.now + delay))
    if earlier := next((each for each in item.askings if each.person.id == asking.person.id), None):
        # They get the answer once, where they asked last.
        is_same_place = (earlier.place.address, earlier.place.thread) == (asking.place.address, asking.place.thread)
        asking = earlier if is_same_place else asking
        item = replace(item, askings=tuple(each for each in item.askings if each != earlier))
    elif sum(each.person.id == asking.person.id for each in theirs) >= MAX_FOR_ONE_ASKER:
        raise Refusal("asker.too_many_waiting", count=MAX_FOR_ONE_ASKER)
    elif not item.askings and len(items) >= MAX_ITEMS:
        raise Refusal("asker.inbox_full")
    context.save_item(persona, item.id, replace(item, askings=(*item.askings, asking)))
    context.do(ReviewInbox(persona.id))


def _has(item: Item, asking: Asking) -> bool:
    return any(_is_same(each, asking.person.id, asking.message) for each in item.askings)


def _is_same(asking: Asking, person_id: str, message: str) -> bool:
    return asking.person.id == person_id and normalized(asking.message) == normalized(message)


def withdraw(context: EventContext, persona: Persona, message: str) -> None:
    """Take this person's question out of the inbox, whichever item it has become part of."""

    def others(item: Item) -> tuple[Asking, ...]:
        return tuple(each for each in item.askings if not _is_same(each, context.person.id, message))

    for found in waiting(context, persona):
        if found.kind == "question" and others(found) != found.askings and (item := context.item(persona, found.id)):
            context.save_item(persona, item.id, with_askings(item, others(item)))


def resolve(context: EventContext, persona: Persona, item: Item, reply: Candidate) -> int:
    """Take an item out of the inbox and send a reply to all who wait for it. Return how many that was."""
    context.save_item(persona, item.id, None)
    if item.kind == "wording" and reply.answer == item.answer:
        return 0  # they have had this answer already
    current = unexpired(item, context.now)
    return sum(relay(context, persona, asking, reply) for asking in (current.askings if current else ()))


def relay(context: EventContext, persona: Persona, asking: Asking, reply: Candidate) -> bool:
    """Send a reply to one asker, where they asked, unless they may no longer have it."""
    theirs = context.at(asking.place, asking.person)
    if not askers.may_have_answers(theirs, persona):
        return False
    introduction = sentence("asker.answer_from_teacher", quoted=asking.message)
    giving.give(theirs, persona, asking.message, reply, introduction=introduction)
    context.do(CountWait(persona.id, asking.at))
    return True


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
