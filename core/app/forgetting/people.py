"""Erases everything that one person has stored."""

from collections import defaultdict
from dataclasses import replace

from core.app.forgetting import chat_cleaning, cleanups, questions
from core.app.forgetting.erasure import Erasure
from core.domain.chats import Doubts, History, PersonState
from core.domain.outgoing import OutboxEntry
from core.domain.personas import ERASED, OWNER, Persona, Removal
from core.domain.places import Person, Place
from core.domain.text.plain import digest
from core.store import access, chats, keys, personas, statements
from core.store.chats import Record
from core.store.lessons import logs
from core.store.maintenance import compaction
from core.store.queues import outbox, tasks
from core.store.queues.leases import Claim
from core.store.transaction import Transaction


def erase(transaction: Transaction, person_id: str, asked_in: Place) -> list[Claim | None]:
    """Delete a person's personas and chats, and start removing their lessons. Return the claims on the clean-ups.

    Their queued tasks are cancelled, but for those in the room where they ask for this, which were sent after it.
    """
    accounts = {person_id, access.owner_account(transaction)} - {""} if person_id == OWNER else {person_id}
    claims = [cleanups.delete_persona(transaction, each) for each in personas.owned_by(transaction, person_id)]
    for named_in in {each.id for account in accounts for each in personas.read_all(transaction.client, account)}:
        if persona := personas.get(transaction, named_in):
            personas.save(transaction, _without(persona, accounts))
    for taught in {each for account in accounts for each in logs.taught_by(transaction, account)}:
        if persona := personas.get(transaction, taught):
            removal = Removal(1, persona.last, "teacher erased", tuple(sorted(accounts)))
            claims.append(cleanups.start(transaction, persona, removal))
    questions.erase(transaction, accounts)
    _erase_chats(transaction, accounts)
    for account in accounts:
        statements.delete(transaction, statements.tracked(transaction.client, account))
        chats.stop_tracking(transaction, keys.stating(account))
        tasks.delete_elsewhere(transaction, asked_in, account)
        if access.is_member(transaction, account):
            access.add_member(transaction, Person(account))  # they may still come in, but their name is gone
    compaction.request(transaction)
    return claims


def has_many_chats(transaction: Transaction, person_id: str) -> bool:
    """Say whether erasing a person would read many chats: their own, or those of a persona that they taught."""
    account = access.owner_account(transaction) if person_id == OWNER else person_id
    whose = account, *logs.taught_by(transaction, person_id)
    return sum(chats.count_tracked(transaction.client, each) for each in whose) > cleanups.QUICK_RECORDS


def _without(persona: Persona, accounts: set[str]) -> Persona:
    """Take a person and their own chat out of a persona's record, and drop a description that they gave it."""
    imported = {each.description for each in persona.imports if each.by in accounts}
    # Format 1 did not record who wrote a description, so one without an author counts as its creator's.
    if (persona.described_by or persona.creator) in accounts or digest(persona.description) in imported:
        persona = replace(persona, description="", described_by="")
    is_their_chat = persona.inbox_place and persona.inbox_place.address in accounts
    return replace(
        persona,
        creator=ERASED if persona.creator in accounts else persona.creator,
        inbox_place=None if is_their_chat else persona.inbox_place,
        teachers={teacher: name for teacher, name in persona.teachers.items() if teacher not in accounts},
        imports=tuple(each for each in persona.imports if each.by not in accounts),
    )


def _erase_chats(transaction: Transaction, accounts: set[str]) -> None:
    """Delete the states and histories that a person was part of, and their messages in the drill."""
    record_keys = list({key for account in accounts for key in chats.tracked(transaction.client, account)})
    records = [each for page in chats.read_records(transaction.client, record_keys) for each in page.values()]
    said: dict[str, list[str]] = defaultdict(list)  # by persona
    for history in (each for each in records if isinstance(each, History)):
        turns = (each.turn for each in history.exchanges if each.asker in accounts)
        said[history.persona] += (text for turn in turns for text in (turn.message, turn.reply))

    # In the rooms where they talked, other people's open offers and unsent messages can quote them.
    rooms = list({(each.place.platform, each.place.room) for each in records if isinstance(each, PersonState)})
    prefixes = tuple(keys.states(*room) for room in rooms)
    for persona_id, texts in said.items():
        nearby = [key for key in chats.tracked(transaction.client, persona_id) if key.startswith(prefixes)]
        chat_cleaning.clean(transaction, nearby, rooms, persona_id, Erasure(texts))

    def emptied(entry: OutboxEntry) -> OutboxEntry:
        return Erasure(None).entry(entry) if entry.message.person.id in accounts else entry

    for room in rooms:
        outbox.edit(transaction, *room, emptied)

    def without_them(record: Record) -> Record | None:
        if isinstance(record, Doubts):
            return Doubts(tuple(doubt for doubt in record.doubts if doubt.asker not in accounts))
        return None

    for key in record_keys:
        chats.edit_record(transaction, key, without_them)
    for account in accounts:
        chats.stop_tracking(transaction, account)
