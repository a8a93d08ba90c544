"""Takes lessons out of a log, and out of everything that was copied or computed from it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import filterfalse

from core.chat.effects import SaveDoubts
from core.chat.erasure import GONE, Erasure
from core.chat.state import KEPT_SECONDS, Desk, Doubt, History
from core.domain.lessons import Lesson, redact_context
from core.domain.personas import OWNER, Persona
from core.domain.text import normalized
from core.store import keys, logs, outbox, personas, sifting
from core.store.library import StoreLibrary
from core.store.transaction import Transaction


def track(transaction: Transaction, whose: str, *chat_keys: str) -> None:
    """Note where a persona's or a person's text lies, so that it can be erased."""
    now, key = time.time(), keys.chats(whose)
    transaction.writes.zadd(key, dict.fromkeys(chat_keys, now + KEPT_SECONDS))
    transaction.writes.zremrangebyscore(key, 0, now - KEPT_SECONDS).expire(key, 2 * KEPT_SECONDS)


def forget(
    transaction: Transaction, persona: Persona, lessons: Sequence[Lesson], *, spare_exchange: bool = False
) -> None:
    numbers, erasure = {lesson.number for lesson in lessons}, Erasure.of_lessons(lessons, spare_exchange=spare_exchange)
    first = changed_from = min(numbers)
    # An earlier lesson can have a message as context, if it was asked before it was taught. Any more is chance.
    unasked = set() if spare_exchange else _left_without_lesson(transaction, persona, lessons)
    hinted = {normalized(lesson.message) for lesson in lessons if lesson.hint}
    found = sifting.sift(transaction.client, persona.id, map(sifting.copy_needle, erasure.texts | hinted))
    others = [other for other in found if other.number not in numbers]
    untaught = Erasure(_untaught(lessons, others, erasure) if any(other.rejected for other in others) else ())
    for other in others:
        if other.number < first:
            clean = replace(
                other, context=redact_context(other.context, lambda turn: normalized(turn.message) not in unasked)
            )
        elif other.rejected and untaught.touches(other.reply):
            clean = replace(erasure.lesson(other), reply=GONE, candidates=(), trains=False)  # it was a copy too
        elif (
            hinted and normalized(other.message) in hinted and not other.feedback
        ):  # its offer had the hint in other words
            clean = replace(erasure.lesson(other), candidates=())
        else:
            clean = erasure.lesson(other)
        if clean != other:
            logs.rewrite(transaction, persona.id, [(other, clean)])
            changed_from = min(changed_from, other.number)
    logs.delete(transaction, persona.id, lessons)
    logs.mark_changed(transaction, persona, changed_from)
    _scrub_chats(transaction, persona.id, erasure)


def _left_without_lesson(transaction: Transaction, persona: Persona, forgotten: Sequence[Lesson]) -> set[str]:
    """The gists of the messages that had no lesson but these."""
    counts, lookups = Counter(normalized(lesson.message) for lesson in forgotten), transaction.client.pipeline(False)
    for prefix in map(logs._message_prefix, counts):
        lookups.zlexcount(keys.by_message(persona.id), f"[{prefix}", f"({prefix}~")
    return {message for message, stored in zip(counts, lookups.execute(), strict=True) if stored <= counts[message]}


def _untaught(forgotten: Sequence[Lesson], others: Sequence[Lesson], erasure: Erasure) -> set[str]:
    """The gists of the erased replies that no other lesson teaches."""
    gone, kept = ({normalized(each.reply) for each in lessons if not each.rejected} for lessons in (forgotten, others))
    return (gone - kept) & set(map(normalized, erasure.texts))


def forget_all(transaction: Transaction, persona: Persona) -> None:
    logs.delete_all(transaction, persona)
    _scrub_chats(transaction, persona.id, Erasure(None))


def delete_persona(transaction: Transaction, persona: Persona) -> None:
    forget_all(transaction, persona)
    transaction.put(keys.persona(persona.id), None)
    transaction.writes.srem(keys.owned(persona.owner), persona.id).srem(keys.PERSONAS, persona.id)
    transaction.writes.delete(keys.chats(persona.id))


def erase_person(transaction: Transaction, person: str) -> None:
    library = StoreLibrary(transaction)
    accounts = {person, library.owner_account()} - {""} if person == OWNER else {person}
    for persona in library.personas(person):
        delete_persona(transaction, persona)
    taught = [keys.taught(account) for account in accounts]
    for persona_id in transaction.client.sunion(taught):
        if other := library.persona(persona_id.decode()):
            theirs = [lesson for lesson in logs.between(transaction.client, other) if lesson.teacher in accounts]
            forget(transaction, other, theirs)
    _unlist(transaction, accounts)
    for account in accounts:
        for key in _tracked(transaction, account):
            if key.startswith(keys.doubts("")):
                _drop_doubts(transaction, key, lambda doubt: doubt.asker in accounts)
                continue
            if not key.startswith(keys.desks()) and (history := transaction.get(key, History)):
                turns = [each.turn for each in history.exchanges if each.asker in accounts]
                asked = [text for turn in turns for text in (turn.message, turn.reply)]
                _scrub_chats(transaction, history.persona, Erasure(asked))  # others' open offers have them as context
            transaction.put(key, None)
        transaction.writes.delete(keys.chats(account))
        if library.is_member(account):
            transaction.writes.hset(keys.MEMBERS, account, "")  # they may still come in, without a name
    transaction.writes.set(keys.COMPACT, time.time())


def _unlist(transaction: Transaction, accounts: set[str]) -> None:
    """Take a person off every persona's lists of teachers and imports."""

    def without(persona: Persona) -> Persona:
        teachers = {teacher: name for teacher, name in persona.teachers.items() if teacher not in accounts}
        imports = tuple(each for each in persona.imports if each.by not in accounts)
        return replace(persona, teachers=teachers, imports=imports)

    for stored in personas.read_all(transaction.client):
        if without(stored) != stored and (current := transaction.get(keys.persona(stored.id), Persona)):
            transaction.put(keys.persona(stored.id), without(current))


def _drop_doubts(transaction: Transaction, key: str, drop: Callable[[Doubt], bool]) -> None:
    if saved := transaction.get(key, SaveDoubts):
        kept = tuple(filterfalse(drop, saved.doubts))
        transaction.put(key, replace(saved, doubts=kept) if kept else None, KEPT_SECONDS)


def _tracked(transaction: Transaction, whose: str) -> list[str]:
    return [key.decode() for key in transaction.client.zrange(keys.chats(whose), 0, -1)]


def _scrub_chats(transaction: Transaction, persona_id: str, erasure: Erasure) -> None:
    _drop_doubts(transaction, keys.doubts(persona_id), lambda doubt: erasure.touches(doubt.message))
    tracked = _tracked(transaction, persona_id)
    kinds: dict[str, type] = {key: Desk if key.startswith(keys.desks()) else History for key in tracked}
    transaction.prefetch(kinds)
    rooms: set[tuple[str, str]] = set()
    for key in tracked:
        record = transaction.get(key, kinds[key])
        if isinstance(record, History) and record.persona == persona_id:
            transaction.put(key, erasure.history(record), KEPT_SECONDS)
        elif isinstance(record, Desk):
            request = record.open_request
            if not request or request.persona == persona_id:
                transaction.put(key, erasure.desk(record), KEPT_SECONDS)
            rooms.add((record.place.platform, record.place.room))
    for platform, room in rooms:
        outbox.scrub(transaction, platform, room, persona_id, erasure)
