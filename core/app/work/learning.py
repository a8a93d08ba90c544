"""Records how a persona's learning went, and has failed learning tried again.

A step that keeps failing is skipped, so that the later lessons are learned. That is never for good: the step is tried
again after a pause that doubles each time, or sooner when a worker starts.
"""

from dataclasses import replace
from functools import partial

from core.domain.personas import Persona
from core.store import personas
from core.store.lessons import caches, failures
from core.store.lessons.caches import Caches
from core.store.lessons.failures import LearningFailure
from core.store.queues import leases, work
from core.store.queues.leases import Claim
from core.store.queues.work import Work
from core.store.store import Store
from core.store.transaction import Transaction, server_time

FIRST_RETRY_SECONDS = 60
LONGEST_RETRY_SECONDS = 24 * 60 * 60
SKIPS_PER_ROUND = 3  # When more steps than this fail, the fault is hardly theirs, and learning waits for the retry.
# A step that crashes workers also makes workers start. So after a few rounds, a start prompts no retry for a while.
QUICK_ROUNDS, CRASH_LOOP_SECONDS = 2, 600


class Learning:
    def __init__(self, store: Store) -> None:
        self._store = store

    def persona(self, persona_id: str) -> Persona | None:
        return personas.read(self._store.client, persona_id)

    def waiting_personas(self) -> list[Persona]:
        """Return the personas whose learning is queued."""
        return list(filter(None, map(self.persona, Work(self._store.client).learning())))

    def request(self, persona_id: str) -> None:
        """Queue a persona's learning, unless that is queued already."""
        if not Work(self._store.client).is_learning(persona_id):
            self._store.transact(lambda transaction: work.add_learning(transaction, persona_id))

    def record_progress(self, claim: Claim, persona: Persona | None, *, done: bool) -> None:
        """End a claim, and queue the persona again if it is not `done` or its log has changed since it was read."""

        def body(transaction: Transaction) -> None:
            if not _end_claim(transaction, claim, persona) or not persona:
                return
            if not done or _has_new_lessons(transaction, persona):
                work.add_learning(transaction, persona.id)
            elif not caches.skipped_steps(transaction, persona.id):
                failures.put_learning_failure(transaction, persona.id, None)

        self._store.transact(body)

    def skip_step(self, claim: Claim, persona: Persona, number: int, model_caches: Caches) -> None:
        """End a claim whose step keeps failing. Learning goes on without it, unless too many others failed too."""

        def body(transaction: Transaction) -> None:
            if not _end_claim(transaction, claim, persona):
                return
            failure = _next_failure(transaction, persona, number)
            if len(caches.skipped_steps(transaction, persona.id)) < SKIPS_PER_ROUND * failure.rounds:
                model_caches.skip_step(transaction, persona.id, number)
                work.add_learning(transaction, persona.id)
            else:
                failure = replace(failure, lesson=None)
            _save_failure(transaction, persona, failure)

        self._store.transact(body)

    def give_up(self, claim: Claim, persona: Persona) -> None:
        """End a claim that keeps failing before any step. The persona waits for the retry or for its next lesson."""

        def body(transaction: Transaction) -> None:
            if _end_claim(transaction, claim, persona):
                _save_failure(transaction, persona, _next_failure(transaction, persona, None))

        self._store.transact(body)

    def retry_failures(self, *, worker_started: bool = False) -> None:
        """Queue the failed learning whose pause is over, or whose cause a worker's start may have removed."""
        if not (failed := failures.learning_failures(self._store.client)):
            return
        now = server_time(self._store.client)
        for persona_id, failure in failed.items():
            if _is_due(failure, now, worker_started):
                self._store.transact(partial(_retry, persona_id=persona_id, failure=failure))


def _end_claim(transaction: Transaction, claim: Claim, persona: Persona | None) -> bool:
    """Take the claimed item out of the queue, and say whether the worker's findings about `persona` still apply."""
    if not leases.holds(transaction, claim):
        return False
    work.drop(transaction, claim.item)
    current = personas.get(transaction, work.persona_of(claim) or "")
    if current and persona and current.epoch == persona.epoch:
        return True
    if current:
        work.add_learning(transaction, current.id)
    return False


def _has_new_lessons(transaction: Transaction, persona: Persona) -> bool:
    current = personas.get(transaction, persona.id)
    return current is not None and current.last != persona.last


def _next_failure(transaction: Transaction, persona: Persona, lesson: int | None) -> LearningFailure:
    """Return the record of a failure that has just happened. All failures up to the next retry count as one round."""
    earlier = failures.learning_failure(transaction, persona.id)
    if earlier and earlier.retry_at is not None:
        return replace(earlier, at=transaction.now, lesson=lesson)
    earlier_rounds = earlier.rounds if earlier else 0
    pause = min(FIRST_RETRY_SECONDS * 2**earlier_rounds, LONGEST_RETRY_SECONDS)
    return LearningFailure(transaction.now, lesson, earlier_rounds + 1, transaction.now + pause)


def _save_failure(transaction: Transaction, persona: Persona, failure: LearningFailure) -> None:
    failures.put_learning_failure(transaction, persona.id, failure)
    what = f"the step for lesson {failure.lesson} of" if failure.lesson else "learning for"
    work.set_aside(transaction, f"{what} {persona.qualified_name}")


def _is_due(failure: LearningFailure, now: float, worker_started: bool) -> bool:
    if failure.retry_at is None:
        return False
    may_be_crash_loop = failure.rounds > QUICK_ROUNDS and now - failure.at < CRASH_LOOP_SECONDS
    return now >= failure.retry_at or (worker_started and not may_be_crash_loop)


def _retry(transaction: Transaction, persona_id: str, failure: LearningFailure) -> None:
    if failures.learning_failure(transaction, persona_id) != failure:
        return  # Another worker has started the retry.
    if not personas.get(transaction, persona_id):
        failures.put_learning_failure(transaction, persona_id, None)
        return
    failures.put_learning_failure(transaction, persona_id, replace(failure, retry_at=None))
    caches.retry_skipped_steps(transaction, persona_id)
    # A worker that is learning now would still skip the steps, so it loses its claim.
    work.restart_learning(transaction, persona_id)
