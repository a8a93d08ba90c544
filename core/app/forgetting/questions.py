"""Takes one person's questions out of every inbox, and out of what its teachers are being shown of them."""

from dataclasses import replace

from core.app.forgetting import chat_cleaning
from core.app.forgetting.erasure import Erasure
from core.chat import transitions
from core.chat.helpdesk.inbox import with_askings
from core.domain.chats import PersonState
from core.domain.outgoing import Notice, OpenOffer, OutboxEntry
from core.domain.sentences import sentence
from core.store import chats, inbox, keys, personas
from core.store.queues import outbox
from core.store.transaction import Transaction


def erase(transaction: Transaction, accounts: set[str]) -> None:
    """Remove all that these accounts asked, and release the items that they have open as teachers."""
    for account in accounts:
        for state_key in chats.tracked(transaction.client, keys.quoting(account)):
            _close_offer(transaction, state_key, accounts)
        chats.stop_tracking(transaction, keys.quoting(account))
    for persona_id in inbox.personas_with_items(transaction.client):
        _clean_inbox(transaction, persona_id, accounts)


def _close_offer(transaction: Transaction, state_key: str, accounts: set[str]) -> None:
    """Close a teacher's offer if it quotes one of the accounts, and take back their closed ones that are unsent."""
    if not (state := transaction.get(state_key, PersonState)):
        return
    request = state.open_request
    if request and request.inbox and not accounts.isdisjoint(request.inbox.askers + request.inbox.authors):
        chats.edit_record(transaction, state_key, lambda _: transitions.close(state))
        request = None

    def emptied(entry: OutboxEntry) -> OutboxEntry:
        message = entry.message
        offer = message.content if keys.state(message.place, message.person.id) == state_key else None
        if isinstance(offer, OpenOffer) and offer.introduction and not (request and request.id == offer.id):
            return replace(entry, message=replace(message, content=Notice((sentence("inbox.gone"),)), buttons=()))
        return entry

    outbox.edit(transaction, state.place.platform, state.place.room, emptied)


def _clean_inbox(transaction: Transaction, persona_id: str, accounts: set[str]) -> None:
    """Take the accounts' questions out of an inbox, and out of the announcements that have not been sent yet."""
    texts: list[str] = []
    found = {item.id for account in accounts for item in inbox.items(transaction.client, persona_id, f'"{account}"')}
    for item in filter(None, (inbox.item(transaction, persona_id, item_id) for item_id in found)):
        kept = tuple(each for each in item.askings if accounts.isdisjoint((each.person.id, each.author)))
        texts += (each.message for each in item.askings if each not in kept)
        if kept != item.askings or item.taken_by in accounts:
            inbox.put(transaction, persona_id, item.id, with_askings(replace(item, taken_by="", taken_until=0), kept))
    if texts and (persona := personas.get(transaction, persona_id)) and (place := persona.inbox_place):
        chat_cleaning.clean(transaction, [], [(place.platform, place.room)], persona_id, Erasure(texts))
