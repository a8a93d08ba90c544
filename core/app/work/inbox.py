"""Gives a worker the questions that wait in an inbox, and passes its review of them to the rules."""

from collections.abc import Mapping

from core.app.chats.rule_run import RuleRun
from core.chat.helpdesk import inbox as inbox_rules
from core.domain.personas import Persona
from core.store import inbox, personas
from core.store.queues import leases, work
from core.store.queues.leases import Claim
from core.store.store import Store
from core.store.transaction import Transaction


class InboxReviews:
    def __init__(self, store: Store) -> None:
        self._store = store

    def questions(self, persona_id: str) -> dict[str, str]:
        """Return the messages of the questions that wait, by their items' ids, the oldest first."""
        items = sorted(inbox.items(self._store.client, persona_id), key=lambda item: item.askings[0].at)
        return {item.id: item.message for item in items if item.kind == "question"}

    def record(
        self,
        claim: Claim,
        persona: Persona | None,
        questions: Mapping[str, str],
        answers: Mapping[str, tuple[int, ...]],
        same_as: Mapping[str, str],
    ) -> None:
        """Act on a review and end its claim. If a lesson or a question has come since it began, queue another."""

        def body(transaction: Transaction) -> None:
            if not leases.holds(transaction, claim):
                return
            work.drop(transaction, claim.item)
            if not (persona and (current := personas.get(transaction, persona.id))):
                return
            inbox.check_unchanged(transaction, persona.id)
            has_changed = current.epoch != persona.epoch
            if has_changed or current.last != persona.last or self.questions(persona.id).items() - questions.items():
                work.add_review(transaction, persona.id)
            if not has_changed:
                run = RuleRun.as_operator(transaction)
                inbox_rules.reviewed(run.context, current, questions, answers, same_as)
                run.save()

        self._store.transact(body)
