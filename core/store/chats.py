"""One event, in one transaction: load the chat, let the rules decide, store the new state and every effect."""

import random
import time
from dataclasses import replace

from core.chat import effects
from core.chat.events import Act, Event
from core.chat.roles import is_terminal
from core.chat.rules import Outcome, decide
from core.chat.state import KEPT_SECONDS, Chat, Desk, History, Room
from core.domain.personas import Persona
from core.store import forgetting, keys, logs, outbox, personas, work
from core.store.library import StoreLibrary
from core.store.transaction import Transaction

SEEN_TTL = 2 * keys.DAY  # platforms repeat an event for up to a day
INVITATION_TTL = 7 * keys.DAY
_RANDOM = random.SystemRandom()


def load(transaction: Transaction, event: Event) -> Chat:
    room, history, desk = _keys(event)
    transaction.prefetch({room: Room, history: History, desk: Desk})
    return Chat(
        transaction.get(room, Room) or Room(),
        transaction.get(history, History) or History(),
        transaction.get(desk, Desk) or Desk(event.place, event.person),
    )


def handle(transaction: Transaction, event: Event) -> Outcome | None:
    """None if the event has been handled before."""
    if event.id:
        seen = keys.seen(f"{event.place.platform}:{event.id}")
        if transaction.read("EXISTS", seen):
            return None
        transaction.writes.set(seen, 1, ex=SEEN_TTL)
    if isinstance(event.what, Act) and not is_terminal(event.place):
        transaction.writes.set(keys.acts(event.person.id), 0, ex=60, nx=True).incr(keys.acts(event.person.id))

    before = load(transaction, event)
    outcome = decide(before, event, StoreLibrary(transaction), time.time(), _RANDOM)
    _save(transaction, event, before, outcome.chat)
    for effect in outcome.effects:
        if isinstance(effect, effects.Message):
            outbox.post(transaction, effect, outcome.chat.room.persona)
        else:
            apply(transaction, effect)
    return outcome


def close(transaction: Transaction, event: Event) -> None:
    """Remove every trace of a terminal session."""
    place = event.place
    for key in _keys(event):
        transaction.put(key, None)
    transaction.writes.delete(keys.outbox(place.platform, place.room), keys.mail(place.platform))
    work.drop(transaction, keys.desk(place, event.person.id))


def _keys(event: Event) -> tuple[str, str, str]:
    place, person = event.place, event.person.id
    return keys.room(place.platform, place.room), keys.history(place), keys.desk(place, person)


def _save(transaction: Transaction, event: Event, before: Chat, after: Chat) -> None:
    room, history, desk = _keys(event)
    if after.room != before.room:
        transaction.put(room, after.room, KEPT_SECONDS if is_terminal(event.place) else None)
    if after.history != before.history:
        transaction.put(history, after.history, KEPT_SECONDS)
    if after != before:
        transaction.put(desk, after.desk, KEPT_SECONDS)
        for whose in filter(None, (after.room.persona, event.person.id)):
            forgetting.track(transaction, whose, desk, history)
    if (request := after.desk.request) and not (before.desk.request and before.desk.request.id == request.id):
        work.add_request(transaction, desk)
    elif before.desk.request and not request:
        work.drop(transaction, desk)


def apply(transaction: Transaction, effect: effects.Effect) -> None:
    def persona(persona_id: str) -> Persona:
        found = transaction.get(keys.persona(persona_id), Persona)
        assert found, "the rules act only on personas that they have read"
        return found

    match effect:
        case effects.SavePersona(saved):
            personas.save(transaction, saved)
        case effects.DeletePersona(target):
            forgetting.delete_persona(transaction, persona(target))
        case effects.AddLessons(target, lessons):
            logs.insert(transaction, target, lessons)
            transaction.put(keys.persona(target), replace(persona(target), last=lessons[-1].number))
            work.add_learning(transaction, target)
        case effects.ForgetAll(target):
            forgetting.forget_all(transaction, persona(target))
        case effects.Forget(target, first, last, spare_exchange):
            forgotten = list(logs.between(transaction.client, persona(target), first, last))
            forgetting.forget(transaction, persona(target), forgotten, spare_exchange=spare_exchange)
        case effects.SaveDoubts(target, doubts):
            transaction.put(keys.doubts(target), effect if doubts else None, KEPT_SECONDS)
            for doubt in doubts[:1]:  # the newest; the others' askers have it tracked already
                forgetting.track(transaction, doubt.asker, keys.doubts(target))
        case effects.ErasePerson(person):
            forgetting.erase_person(transaction, person)
        case effects.Invite(digest, role):
            transaction.writes.set(keys.invitation(digest), role, ex=INVITATION_TTL)
        case effects.Admit(digest, newcomer, as_owner):
            transaction.writes.delete(keys.invitation(digest))
            if as_owner:
                transaction.writes.set(keys.OWNER_ACCOUNT, newcomer.id)
            else:
                transaction.writes.hset(keys.MEMBERS, newcomer.id, newcomer.name)
        case effects.Dismiss(person):
            transaction.writes.hdel(keys.MEMBERS, person)
