"""Adds a file's lessons to a persona, all of them or none, while the persona stays in use.

The new lessons' numbers are reserved as a hidden range, the lessons are written into it a batch at a time, and one last
transaction shows them. If the importer dies before that, the persona's clean-up deletes the range.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from core.app.chats.rule_run import RuleRun
from core.app.forgetting.cleanups import Cleanups
from core.chat.context import EventContext
from core.chat.flows import imports
from core.chat.flows.imports import Result
from core.domain.lessons import Lesson
from core.domain.personas import Import, Persona, Removal
from core.domain.places import Person, Place
from core.store import keys
from core.store.lessons import logs
from core.store.queues import leases
from core.store.queues.leases import Claim, LeaseLost
from core.store.store import Store
from core.store.transaction import Transaction

Finish = Callable[[Transaction, EventContext, Result], None]  # runs in the transaction that completes the import


class Importer:
    """One person's import into one persona."""

    def __init__(self, store: Store, cleanups: Cleanups, place: Place, person: Person, persona_id: str) -> None:
        self._store, self._cleanups = store, cleanups
        self._place, self._person, self._persona_id = place, person, persona_id

    def add(self, lessons: Sequence[Lesson], description: str = "", finish: Finish | None = None) -> Result:
        """Add those of the lessons that the persona does not have yet. Raises `Refusal` or `StoreFull`."""
        while True:
            # The lease is lost if the persona forgets everything meanwhile, and the import then starts again.
            with suppress(LeaseLost), self._cleanups.exclusive(self._persona_id) as claim:
                persona, by = self._store.transact(self._check)
                new = imports.select_new(lessons, logs.between(self._store.client, persona), by)
                done = self._write_hidden(claim, new, by) if new else None
                return self._store.transact(
                    partial(self._show, claim=claim, done=done, read=len(lessons), description=description, then=finish)
                )

    def _check(self, transaction: Transaction) -> tuple[Persona, Person]:
        context = RuleRun(transaction, self._place, self._person).context
        persona = imports.need_to_import(context, self._persona_id)
        return persona, imports.importer(context, persona)

    def _write_hidden(self, claim: Claim, new: list[Lesson], by: Person) -> Import:
        def reserve(transaction: Transaction) -> tuple[int, float]:
            leases.need(transaction, claim)
            transaction.needs_room = True
            persona, _ = self._check(transaction)
            hidden = Removal(persona.last + 1, persona.last + len(new), "unfinished import")
            reserved = replace(persona, last=hidden.last, removals=(*persona.removals, hidden))
            transaction.put(keys.persona(persona.id), reserved)
            return hidden.first, transaction.now

        def write(transaction: Transaction, batch: list[Lesson]) -> None:
            leases.need(transaction, claim)
            transaction.needs_room = True
            logs.insert(transaction, self._persona_id, batch)

        first, now = self._store.transact(reserve)
        for batch in logs.batches(imports.numbered(new, by, first, now)):
            self._store.transact(partial(write, batch=batch))
        has_other_teachers = any(lesson.teacher not in ("", by.id) for lesson in new)
        return Import(first, first + len(new) - 1, by.id, has_other_teachers=has_other_teachers)

    def _show(
        self,
        transaction: Transaction,
        claim: Claim,
        done: Import | None,
        read: int,
        description: str,
        then: Finish | None,
    ) -> Result:
        leases.need(transaction, claim)
        run = RuleRun(transaction, self._place, self._person)
        persona = imports.need_to_import(run.context, self._persona_id)
        result = Result(persona, 0, 0, read)
        if done:
            added = done.last - done.first + 1
            result = Result(persona, done.first, added, max(read - added, 0))
            removals = tuple(each for each in persona.removals if each.reason != "unfinished import")
            logs.mark_changed(transaction, replace(persona, removals=removals), done.first)
            imports.record(run.context, persona, done, description)
        if then:
            then(transaction, run.context, result)
        run.save()
        return result
