"""Claiming the work that waits for a worker, keeping a claim, and giving it back."""

from core.store import keys
from core.store.connection import Client, connect, run_id
from core.store.maintenance import capacity, compaction
from core.store.queues import leases, work
from core.store.queues.leases import Claim
from core.store.queues.work import MAX_TRIES, Work
from core.store.store import Store
from core.store.transaction import Transaction

__all__ = ["MAX_TRIES", "Claim", "Claims"]


class Claims:
    queue_name = keys.QUEUE  # RQ's queue, whose jobs tell a worker that there is something to claim

    def __init__(self, store: Store) -> None:
        self._store = store
        self._client, self._url, self._work = store.client, store.url, Work(store.client)

    def connect_for_rq(self) -> Client:
        """Open a connection for RQ alone, because RQ changes the timeout of the one that it is given."""
        return connect(self._url)

    def claim(self, most: int) -> list[Claim]:
        """Claim a batch of up to `most` requests, or one other item. The list is empty if nothing is due."""
        return self._work.claim(most)

    def claim_lookups(self, most: int) -> list[Claim]:
        """Claim up to `most` of the requests that memory alone answers."""
        return self._work.claim_lookups(most)

    def persona_to_review(self, claim: Claim) -> str | None:
        """Return the id of the persona whose inbox was claimed, or None if the claim is on other work."""
        return work.persona_to_review(claim)

    def persona_to_learn(self, claim: Claim) -> str | None:
        """Return the id of the persona whose learning was claimed, or None if the claim is on other work."""
        return work.persona_of(claim)

    def extend(self, claim: Claim) -> None:
        """Keep a claim for a few more seconds."""
        leases.extend(self._client, claim)

    def release(self, claim: Claim, *, pause: float = 0, counts: bool = True) -> None:
        """Give a claim back, to be taken again after `pause` seconds. Unless it `counts`, the try is taken back."""
        leases.release(self._client, claim, pause=pause, counts=counts)

    def end(self, claim: Claim, *, failure: str = "") -> None:
        """Take a claimed item out of the queue with no result. `failure` names it for `tutee status`."""

        def body(transaction: Transaction) -> None:
            if leases.holds(transaction, claim):
                work.drop(transaction, claim.item)
                if failure:
                    work.set_aside(transaction, failure)

        self._store.transact(body)

    def continue_review_later(self, claim: Claim, persona_id: str) -> None:
        """Move a claimed review to the end of the queue, with no try counted against it."""

        def body(transaction: Transaction) -> None:
            if leases.holds(transaction, claim):
                work.drop(transaction, claim.item)
                work.add_review(transaction, persona_id)

        self._store.transact(body)

    def store_run(self) -> str:
        """Return an id that changes whenever Redis restarts, or another server takes its place."""
        return run_id(self._client)

    def is_store_full(self) -> bool:
        return capacity.shortage(self._client) is not None

    def maintain(self) -> None:
        """Wake a worker for any work that nobody holds, and go on removing forgotten text from Redis's file."""
        self._work.sweep()
        compaction.advance(self._client)
