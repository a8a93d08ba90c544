"""Handles one event in one transaction: the rules decide, and the new state is stored with every effect."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from core import metrics
from core.app.chats.rule_run import Outcome, RuleRun, Task
from core.app.chats.searches import Searches, SearchTooLong, TooLong
from core.app.forgetting.cleanups import Cleanups
from core.chat import rules
from core.chat.context import EventContext
from core.chat.events import Act, Event, Waited
from core.domain.places import Person, Place
from core.domain.sentences import sentence
from core.errors import StoreFull
from core.store import chats, keys, reading_ahead
from core.store.queues import outbox, tasks
from core.store.queues.leases import Claim
from core.store.queues.work import Work
from core.store.store import Store
from core.store.transaction import Transaction, server_time

T = TypeVar("T")
MAX_TASKS = 100  # that wait for one person in one room
MAX_REMINDED = 200


class Events:
    def __init__(self, store: Store, cleanups: Cleanups) -> None:
        self._store, self._cleanups = store, cleanups
        self.has_left_work = threading.Event()  # is set whenever this process leaves something to the task runners

    def handle(self, event: Event) -> Outcome | None:
        """Store an event and all that follows from it, or return None if it has been handled before.

        Its platform may be acknowledged only after this. An event that would take long is stored as a task instead, and
        so is any that the same person sends while one of their tasks waits, which keeps them in order.
        """

        def body(transaction: Transaction, decide: Callable[[RuleRun], Outcome]) -> Outcome | None:
            reading_ahead.of_chat(transaction, event.place, event.person)
            if event.id and not chats.is_new_event(transaction, event.place.platform, event.id):
                return None
            run = RuleRun(transaction, event.place, event.person, Searches(transaction.client))
            run.must_be_quick = True
            if not isinstance(event.what, Act):
                return decide(run)
            if not event.place.capabilities.is_local:
                chats.count_act(transaction, event.person.id)
            if (waiting := tasks.count(transaction, event.place, event.person)) >= MAX_TASKS:
                return run.save(rules.refuse(run.context, event, sentence("tasks.too_many", limit=MAX_TASKS)))
            return _postpone(run, event) if waiting else decide(run)

        try:
            outcome = self._decide(event, body)
        except TooLong:
            outcome = self._store.transact(partial(body, decide=lambda run: _postpone(run, event)))
        metrics.EVENTS.labels(event.place.interface, type(event.what).__name__.lower()).inc()
        self.follow_up(outcome)
        return outcome

    def handle_task(self, event: Event, claim: Claim) -> None:
        """Handle an event that was stored as a task, however long its searches take."""
        searches = Searches(self._store.client)

        def body(transaction: Transaction, decide: Callable[[RuleRun], Outcome]) -> Outcome:
            tasks.finish(transaction, claim)
            return decide(RuleRun(transaction, event.place, event.person, searches))

        while True:
            try:
                return self.follow_up(self._decide(event, body))
            except SearchTooLong as too_long:
                searches.finish(too_long.search)

    def _decide(self, event: Event, body: Callable[[Transaction, Callable[[RuleRun], Outcome]], T]) -> T:
        """Run `body` with the rules' decision, or with a refusal if the store has no room for what they decided."""
        try:
            return self._store.transact(lambda transaction: body(transaction, lambda run: run.decide(event)))
        except StoreFull as full:
            reason = sentence(f"store_full.{full.lacks}")

        def refuse(run: RuleRun) -> Outcome:
            return run.save(rules.refuse(run.context, event, reason))

        return self._store.transact(lambda transaction: body(transaction, refuse))

    def follow_up(self, outcome: Outcome | None) -> None:
        """Do the short clean-ups that an event started, and wake the task runners for whatever is left."""
        if outcome and (not all([*map(self._cleanups.try_quickly, outcome.cleanups)]) or outcome.has_queued_task):
            self.has_left_work.set()

    def look(self, place: Place, person: Person, query: Callable[[EventContext], T]) -> T:
        """Ask the rules something from a person's point of view. Nothing that they change is stored."""
        return self._store.transact(lambda transaction: query(RuleRun(transaction, place, person).context))

    def apply(self, place: Place, person: Person, rule: Callable[[EventContext], T]) -> T:
        """Run one rule for a person and store what it changes. A `Refusal` goes to the caller."""

        def body(transaction: Transaction) -> tuple[T, Outcome]:
            run = RuleRun(transaction, place, person)
            return rule(run.context), run.save()

        result, outcome = self._store.transact(body)
        self.follow_up(outcome)
        return result

    def open_offer_id(self, place: Place, person: Person) -> str | None:
        state = chats.read_state(self._store.client, keys.state(place, person.id))
        return state.offer.request.id if state and state.offer else None

    def is_waiting(self, place: Place, person: Person) -> bool:
        """Say whether a person's message waits for a worker."""
        state = chats.read_state(self._store.client, keys.state(place, person.id))
        return bool(state and state.request)

    def remind_waiting(self, platform: str) -> None:
        """Let the rules know of those on a platform who have waited over a second for a worker."""
        client, now = self._store.client, server_time(self._store.client)
        for key, since in list(Work(client).waiting_chats(platform).items())[:MAX_REMINDED]:
            if now - since > 1 and (state := chats.read_state(client, key)):
                self.handle(Event(state.place, state.person, Waited()))

    def close(self, place: Place, person: Person) -> None:
        """Remove a local session's records. Its statements stay, for the persona to recall in a later session."""

        def body(transaction: Transaction) -> None:
            chats.delete(transaction, place, person)
            tasks.delete(transaction, place, person)
            outbox.delete(transaction, place.platform, place.room)

        self._store.transact(body)


def _postpone(run: RuleRun, event: Event) -> Outcome:
    """Store the event as a task. By the time that it runs, the adapter can no longer show a refusal itself."""
    run.queue(Task(replace(event, adapter_shows_refusal=False)))
    return run.save()
