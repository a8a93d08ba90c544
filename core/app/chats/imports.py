"""Adds a file's lessons to a persona, all of them or none, while the persona stays in use.

The new lessons' numbers are reserved as a hidden range, the lessons are written into it a batch at a time, and one last
transaction shows them. If the importer dies before that, the persona's clean-up deletes the range. If a
teacher has meanwhile changed something that the plan depends on, the range is deleted too, and the import starts again.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from core.app.chats.rule_run import RuleRun
from core.app.forgetting.cleanups import Cleanups
from core.chat.context import EventContext
from core.chat.importing import imports, planning
from core.chat.importing.imports import Result
from core.chat.importing.planning import ImportOptions, Plan, Target
from core.domain.lessons import Lesson
from core.domain.personas import Persona, Removal
from core.domain.places import Person, Place
from core.domain.sentences import Refusal
from core.store import keys
from core.store.lessons import logs
from core.store.queues import leases
from core.store.queues.leases import Claim, LeaseLost
from core.store.store import Store
from core.store.transaction import Transaction

Finish = Callable[[Transaction, EventContext, Result], None]  # runs in the transaction that completes the import
MAX_PLANS = 10


def make_plan(store: Store, target: Target, lessons: Sequence[Lesson], options: ImportOptions) -> Plan:
    """Read the target's log and plan an import into it. Nothing is changed, so this alone is a dry run."""
    return planning.plan(target, list(logs.between(store.client, target.persona)), lessons, options)


class Importer:
    """One person's import into one persona."""

    def __init__(self, store: Store, cleanups: Cleanups, place: Place, person: Person, persona_id: str) -> None:
        self._store, self._cleanups = store, cleanups
        self._place, self._person, self._persona_id = place, person, persona_id

    def add(
        self,
        lessons: Sequence[Lesson],
        description: str = "",
        options: ImportOptions = ImportOptions(),
        finish: Finish | None = None,
    ) -> Result:
        """Bring the persona in step with a file's lessons. Raises `Refusal` or `StoreFull`."""

        def show(transaction: Transaction, claim: Claim, plan: Plan, first: int) -> Result:
            persona = self._check(transaction, claim, plan)
            if plan.lessons:
                removals = tuple(each for each in persona.removals if each.reason != "unfinished import")
                logs.mark_changed(transaction, replace(persona, removals=removals), first)
            run = RuleRun(transaction, self._place, self._person)
            result = imports.record(run.context, plan, first, description, options)
            if finish:
                finish(transaction, run.context, result)
            run.save()
            return result

        for _ in range(MAX_PLANS):
            # The lease is lost if the persona forgets everything meanwhile, and the import then starts again.
            with suppress(LeaseLost, _PlanOutdated), self._cleanups.exclusive(self._persona_id) as claim:
                plan = make_plan(self._store, self._store.transact(self._target), lessons, options)
                first = self._write_hidden(claim, plan) if plan.lessons else 0
                return self._store.transact(partial(show, claim=claim, plan=plan, first=first))
        raise Refusal("files.keeps_changing")

    def _target(self, transaction: Transaction) -> Target:
        return imports.target(RuleRun(transaction, self._place, self._person).context, self._persona_id)

    def _check(self, transaction: Transaction, claim: Claim, plan: Plan) -> Persona:
        """Return the persona as it is now, if the import may still go on with this plan."""
        leases.need(transaction, claim)
        persona = self._target(transaction).persona
        if plan.is_outdated(persona, logs.between(transaction.client, persona, plan.target.persona.last + 1)):
            raise _PlanOutdated
        return persona

    def _write_hidden(self, claim: Claim, plan: Plan) -> int:
        """Write the plan's lessons into a hidden range, and return the number of the first."""

        def reserve(transaction: Transaction) -> tuple[Persona, float]:
            transaction.needs_room = True
            persona = self._check(transaction, claim, plan)
            hidden = Removal(persona.last + 1, persona.last + len(plan.lessons), "unfinished import")
            last_answer = persona.last_answer + plan.new_answers
            reserved = replace(persona, last=hidden.last, last_answer=last_answer, removals=(*persona.removals, hidden))
            transaction.put(keys.persona(persona.id), reserved)
            return persona, transaction.now

        def write(transaction: Transaction, batch: list[Lesson]) -> None:
            leases.need(transaction, claim)
            transaction.needs_room = True
            logs.insert(transaction, self._persona_id, batch)

        before, now = self._store.transact(reserve)
        for batch in logs.batches(plan.numbered(before, now)):
            self._store.transact(partial(write, batch=batch))
        return before.last + 1


class _PlanOutdated(Exception):
    """A teacher has changed a message or an answer that the plan depends on."""
