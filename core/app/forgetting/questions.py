"""Takes one person's questions out of every inbox, and out of the offers that teachers have open for them."""

from dataclasses import replace

from core.chat import transitions
from core.chat.helpdesk.inbox import with_askings
from core.domain.chats import PersonState
from core.store import chats, inbox
from core.store.chats import Record
from core.store.transaction import Transaction


def erase(transaction: Transaction, accounts: set[str]) -> None:
    """Remove all that these accounts asked, and release the items that they have open as teachers."""
    client = transaction.client
    for persona_id in inbox.personas_with_items(client):
        opened = set()
        for item_id in {item.id for account in accounts for item in inbox.items(client, persona_id, account)}:
            if item := inbox.item(transaction, persona_id, item_id):
                kept = tuple(each for each in item.askings if each.person.id not in accounts)
                if item.taken_by and kept != item.askings:
                    opened.add(item.id)
                if item.id in opened or item.taken_by in accounts:
                    item = replace(item, taken_by="", taken_until=0)
                inbox.put(transaction, persona_id, item.id, with_askings(item, kept))
        if opened:
            _close_offers(transaction, persona_id, opened)


def _close_offers(transaction: Transaction, persona_id: str, item_ids: set[str]) -> None:
    """Close every offer that a teacher has open for one of these items."""

    def closed(record: Record) -> Record:
        request = record.open_request if isinstance(record, PersonState) else None
        if isinstance(record, PersonState) and request and request.inbox and request.inbox.item in item_ids:
            return transitions.close(record)
        return record

    for records in chats.read_records(transaction.client, chats.tracked(transaction.client, persona_id)):
        for key in (key for key, record in records.items() if closed(record) != record):
            chats.edit_record(transaction, key, closed)
