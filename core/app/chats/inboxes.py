"""Looks at each inbox whose time has come, so that its staff are told of what waits and old questions expire."""

from functools import partial

from core.app.chats.rule_run import RuleRun
from core.chat.helpdesk import notices
from core.store import inbox, personas
from core.store.store import Store
from core.store.transaction import Transaction, server_time


def look_at_due(store: Store) -> None:
    """Any process may call this at any time. The rules store what they have sent, so nothing is sent twice."""
    for persona_id in inbox.due(store.client, server_time(store.client)):
        store.transact(partial(_look, persona_id=persona_id))


def _look(transaction: Transaction, persona_id: str) -> None:
    inbox.stop_looking(transaction, persona_id)
    if persona := personas.get(transaction, persona_id):
        run = RuleRun.as_operator(transaction)
        notices.look(run.context, persona)
        run.save()
