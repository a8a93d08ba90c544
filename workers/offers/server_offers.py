"""The offers that wait for a model server. The worker goes on with all its other work meanwhile."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.app.work.claims import Claim
from core.app.work.requests import ClaimedRequest
from core.model.plan import Plan
from workers.watchdog import Watchdog

if TYPE_CHECKING:
    from core.model.server.generator import ServerGenerator, ServerReplies

TAUGHT_SECONDS = 5.0  # for which a taught or fixed reply that goes first in an offer waits for the generated ones


@dataclass(frozen=True, slots=True)
class WaitingOffer:
    claimed: ClaimedRequest
    plan: Plan
    written: "Future[ServerReplies]"


class ServerOffers:
    """The leases of waiting offers are extended for as long as they are here."""

    def __init__(self, watchdog: Watchdog) -> None:
        self._watchdog = watchdog
        self._offers: dict[str, WaitingOffer] = {}  # by the item of their claim, of which each chat has one

    def __bool__(self) -> bool:
        return bool(self._offers)

    def start(self, server: "ServerGenerator", claimed: ClaimedRequest, plan: Plan, max_tokens: int) -> None:
        """Have the server start on a plan, and stop on any earlier one of that chat."""
        self._remove(claimed.claim.item)
        has_first = plan.sure or plan.lookup.care or (plan.taught_first and plan.unsure)
        written = server.start(plan.order, max_tokens, TAUGHT_SECONDS if has_first else None)
        self._offers[claimed.claim.item] = WaitingOffer(claimed, plan, written)
        self._note_claims()

    def wait(self, seconds: float) -> None:
        """Return when the server is done with an offer, or after some time."""
        wait([offer.written for offer in self._offers.values()], seconds, FIRST_COMPLETED)

    def take_finished(self) -> Iterator[WaitingOffer]:
        """Take out the offers that the server is done with, one at a time."""
        for item in [item for item, offer in self._offers.items() if offer.written.done()]:
            offer = self._offers[item]
            self._remove(item)
            yield offer

    def cancel_all(self) -> Sequence[Claim]:
        """Stop waiting for every offer, and return their claims."""
        claims = self._watchdog.waiting_claims
        for claim in claims:
            self._remove(claim.item)
        return claims

    def _remove(self, item: str) -> None:
        if offer := self._offers.pop(item, None):
            offer.written.cancel()
            self._note_claims()

    def _note_claims(self) -> None:
        self._watchdog.waiting_claims = [offer.claimed.claim for offer in self._offers.values()]
