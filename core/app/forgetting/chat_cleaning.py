"""Takes forgotten text out of a persona's histories, statements, open offers, drill and unsent messages."""

from collections.abc import Sequence
from functools import partial

from core.app.forgetting.erasure import Erasure
from core.domain.chats import Doubts, History, PersonState
from core.domain.outgoing import OutboxEntry
from core.store import chats, keys, statements
from core.store.chats import Record
from core.store.queues import outbox
from core.store.store import Store
from core.store.transaction import Transaction


def clean_chats(store: Store, persona_id: str, erasure: Erasure) -> None:
    """Clean every chat that has used the persona, a page of them at a time.

    The records are first read outside any transaction. Only those that need a change enter one, so talk in all the
    other chats cannot make it start over.
    """
    for key in statements.tracked(store.client, persona_id):  # first, so that no new offer draws on them
        if erasure.is_of_everything:
            store.transact(partial(statements.delete, statement_keys=[key]))
        elif texts := list(filter(erasure.touches, statements.read(store.client, key, with_expired=True))):
            store.transact(partial(statements.remove, key=key, texts=texts))
    for records in chats.read_records(
        store.client, [keys.doubts(persona_id), *chats.tracked(store.client, persona_id)]
    ):
        changed = [key for key, record in records.items() if _cleaned(record, persona_id, erasure) != record]
        rooms = {(each.place.platform, each.place.room) for each in records.values() if isinstance(each, PersonState)}
        unsent = outbox.rooms_with_messages(store.client, list(rooms))
        store.transact(partial(clean, record_keys=changed, rooms=unsent, persona_id=persona_id, erasure=erasure))


def clean(
    transaction: Transaction,
    record_keys: Sequence[str],
    rooms: Sequence[tuple[str, str]],
    persona_id: str,
    erasure: Erasure,
) -> None:
    """Clean some records, and the outboxes of some rooms."""

    def cleaned_entry(entry: OutboxEntry) -> OutboxEntry:
        return erasure.entry(entry) if entry.persona == persona_id else entry

    for key in record_keys:
        chats.edit_record(transaction, key, lambda record: _cleaned(record, persona_id, erasure))
    for platform, room in rooms:
        outbox.edit(transaction, platform, room, cleaned_entry)


def _cleaned(record: Record, persona_id: str, erasure: Erasure) -> Record:
    """Return the record without the erased text. What a chat has since said to another persona is left alone."""
    match record:
        case History() if record.persona == persona_id:
            return erasure.history(record)
        case PersonState(open_request=request) if not request or request.persona == persona_id:
            return erasure.state(record)
        case Doubts(doubts):
            return Doubts(tuple(doubt for doubt in doubts if not erasure.touches(doubt.message)))
    return record
