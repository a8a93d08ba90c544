"""Reads the request that a worker has claimed, and passes the worker's result to the chat rules."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.app.chats.rule_run import RuleRun
from core.chat.events import Event, Found, Proposed, Recognised
from core.chat.flows import offers
from core.domain.chats import PersonState, Request
from core.domain.lessons import Candidate, FeedbackKind, Turn
from core.domain.lookups import Lookup
from core.domain.personas import Persona
from core.domain.places import Person
from core.domain.sentences import Sentence, sentence
from core.errors import StoreFull
from core.store import chats, keys, personas, reading_ahead, statements
from core.store.lessons import failures
from core.store.queues import leases, work
from core.store.queues.leases import Claim
from core.store.store import Store
from core.store.transaction import Transaction

Result = Proposed | Found | Recognised


@dataclass(frozen=True, slots=True)
class ClaimedRequest:
    """A request and its persona, as they were when a worker began on them."""

    claim: Claim
    request: Request
    persona: Persona
    asker: Person

    @property
    def statements_key(self) -> str:
        """The name of what its person has said to the persona in that chat."""
        return keys.statements(self.persona.id, self.request.place, self.asker.id)

    @property
    def context(self) -> list[Turn]:
        return [exchange.turn for exchange in self.request.context]

    @property
    def needs_only_memory(self) -> bool:
        """Whether it is a lookup or a search, for which nothing is generated."""
        return self.request.style in work.LOOKUP_STYLES

    @property
    def may_be_feedback(self) -> bool:
        """Whether the message could be a remark on the bot's last reply, which the worker should check first."""
        return bool(self.request.maybe_feedback_on)


class Requests:
    """A result is recorded only while its claim holds, so each request gets one result."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def read(self, claim: Claim) -> ClaimedRequest | None:
        """Return the claimed request, or close it and return None if it or its persona is gone."""
        state = chats.read_state(self._store.client, claim.item)
        if state and state.request and (persona := personas.read(self._store.client, state.request.persona)):
            return ClaimedRequest(claim, state.request, persona, state.person)

        def close(transaction: Transaction) -> None:
            if (state := _claimed_state(transaction, claim)) and state.request:
                _decide(transaction, state, Proposed(state.request.id))

        self._store.transact(close)
        return None

    def record_candidates(
        self,
        claimed: ClaimedRequest,
        candidates: tuple[Candidate, ...],
        *,
        model: str,
        sure: bool,
        message: str,
        lookup: Lookup | None,
        server_failed: bool = False,
        recalled: Sequence[str] = (),
    ) -> None:
        """Record the candidates for `message`, which in a drill is the one that the worker chose."""
        if candidates or server_failed:
            result = Proposed(claimed.request.id, candidates, model, sure, lookup, message, server_failed=server_failed)
            self._record(claimed, result, failed=not candidates, recalled=recalled)
        else:
            self.give_up(claimed)

    def record_lookup(self, claimed: ClaimedRequest, lookup: Lookup, *, model: str) -> None:
        """Record what memory found for an asker."""
        self._record(claimed, Proposed(claimed.request.id, model=model, sure=bool(lookup.answers), lookup=lookup))

    def record_found(self, claimed: ClaimedRequest, answers: tuple[int, ...]) -> None:
        """Record the numbers of the answers that a search found."""
        self._record(claimed, Found(claimed.request.id, answers))

    def record_feedback(self, claimed: ClaimedRequest, kind: FeedbackKind) -> None:
        """Record that the message was a remark on the bot's last reply, and so needs no candidates."""
        try:
            self._record(claimed, Recognised(claimed.request.id, kind))
        except StoreFull as full:
            self._refuse(claimed, sentence(f"store_full.{full.lacks}"))

    def record_end_of_drill(self, claimed: ClaimedRequest) -> None:
        """Record that none of a drill's messages is worth asking."""
        self._record(claimed, Proposed(claimed.request.id, exhausted=True))

    def give_up(self, claimed: ClaimedRequest) -> None:
        """Have the bot apologise for a request that keeps failing."""
        self._record(claimed, Proposed(claimed.request.id), failed=True)

    def put_back(self, claimed: ClaimedRequest) -> None:
        """Move a request to the end of the queue of offers, with no try counted against it.

        A lookup goes there too, so that loading its persona keeps no other persona's askers waiting.
        """

        def body(transaction: Transaction) -> None:
            if leases.holds(transaction, claimed.claim):
                work.add_request(transaction, claimed.claim.item)

        self._store.transact(body)

    def _refuse(self, claimed: ClaimedRequest, reason: Sentence) -> None:
        """Close a request, and tell its person why."""

        def body(transaction: Transaction) -> None:
            if (state := _claimed_state(transaction, claimed.claim)) and state.request:
                run = RuleRun(transaction, state.request.place, state.person)
                offers.close(run.context)
                run.context.tell(reason)
                run.save()

        self._store.transact(body)

    def _record(
        self, claimed: ClaimedRequest, result: Result, *, failed: bool = False, recalled: Sequence[str] = ()
    ) -> None:
        """Pass a result to the rules, or queue the request again if it may hold text that was forgotten meanwhile."""

        def body(transaction: Transaction) -> None:
            reading_ahead.of_chat(transaction, claimed.request.place, claimed.asker)
            reading_ahead.of_persona(transaction, claimed.persona.id, claimed.asker.id)
            if not (state := _claimed_state(transaction, claimed.claim)) or not state.request:
                return
            persona = personas.get(transaction, claimed.persona.id)
            is_recalled_kept = statements.are_kept(transaction, claimed.statements_key, recalled)
            if persona and (not is_recalled_kept or _may_hold_forgotten_text(claimed, state.request, persona)):
                work.add_request(transaction, claimed.claim.item, state.request.style)
                return
            if failed and persona:
                work.set_aside(transaction, f"a message on {state.place.interface}")
                failures.note_apology(transaction, persona.id)
            elif isinstance(result, Proposed) and (result.candidates or result.lookup):
                failures.note_answer(transaction, claimed.persona.id)
            _decide(transaction, state, result)

        self._store.transact(body)


def _decide(transaction: Transaction, state: PersonState, result: Result) -> None:
    RuleRun(transaction, state.place, state.person).decide(Event(state.place, state.person, result))


def _claimed_state(transaction: Transaction, claim: Claim) -> PersonState | None:
    """Return the chat's state if the claim still holds. A chat that no longer has a request leaves the queue."""
    if not leases.holds(transaction, claim):
        return None
    state = transaction.get(claim.item, PersonState)
    if not state or not state.request:
        work.drop(transaction, claim.item)
    return state


def _may_hold_forgotten_text(claimed: ClaimedRequest, request: Request, persona: Persona) -> bool:
    """Say whether anything that the worker read has been forgotten since, given the current request and persona."""
    read = claimed.persona.epoch, claimed.request.context, claimed.request.choices
    return read != (persona.epoch, request.context, request.choices)
