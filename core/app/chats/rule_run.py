"""Runs some of the rules inside one transaction, and stores all that they decide."""

import math
import random
from dataclasses import dataclass
from typing import Annotated

from core.app.chats.reader import RedisReader
from core.app.chats.searches import Searches, TooLong
from core.app.forgetting import cleanups, people, questions
from core.chat import effects, rules
from core.chat.context import EventContext
from core.chat.effects import Effect, ExportFile, ImportFile
from core.chat.events import Event
from core.domain.chats import Chat
from core.domain.personas import OWNER, Persona, Removal
from core.domain.places import Capabilities, Person, Place
from core.domain.sentences import Sentence
from core.domain.tagged import Tagged
from core.store import access, chats, inbox, keys, personas, reading_ahead, statements
from core.store.codec import encode
from core.store.lessons import logs, usage
from core.store.queues import outbox, tasks, work
from core.store.queues.leases import Claim
from core.store.transaction import Transaction

_RANDOM = random.SystemRandom()
AS_OPERATOR = Place("command-line", "", capabilities=Capabilities(is_local=True)), Person(OWNER)


@dataclass(frozen=True, slots=True)
class Task:
    """Work that takes too long to do while other chats wait. An event is one if it searches a large log."""

    what: Annotated[Event | ImportFile | ExportFile, Tagged()]


@dataclass(frozen=True, slots=True)
class Outcome:
    chat: Chat
    effects: list[Effect]
    refusal: Sentence | None
    cleanups: list[Claim]  # those that the event started, which its caller now holds
    has_queued_task: bool


class RuleRun:
    def __init__(
        self, transaction: Transaction, place: Place, person: Person, searches: Searches | None = None
    ) -> None:
        """Without `searches`, a search reads as much as it needs inside the transaction."""
        self._transaction, self._cleanups, self._has_queued_task = transaction, list[Claim | None](), False
        self.must_be_quick = False  # then an effect that would take long raises `TooLong`
        reading_ahead.of_chat(transaction, place, person)
        chat = chats.load(transaction, place, person)
        reader = RedisReader(transaction, searches or Searches(transaction.client, math.inf))
        self.context = EventContext(place, person, reader, transaction.now, _RANDOM)
        reading_ahead.of_persona(transaction, chat.room.persona, self.context.me)

    @classmethod
    def as_operator(cls, transaction: Transaction) -> "RuleRun":
        """Return a run for rules that no person's act has caused."""
        return cls(transaction, *AS_OPERATOR)

    def decide(self, event: Event) -> Outcome:
        return self.save(rules.decide(self.context, event))

    def queue(self, task: Task, *, first: bool = False) -> None:
        tasks.add(self._transaction, task.what.place, task.what.person, encode(task), first=first)
        self._has_queued_task = True

    def save(self, refusal: Sentence | None = None) -> Outcome:
        """Store the changes and effects that the rules have left in the context."""
        chat = self.context.chat
        for place, changed in self.context.changed_chats():
            chats.save(self._transaction, place, changed)
        for effect in self.context.effects:
            self._apply(effect)
        claims = [claim for claim in self._cleanups if claim]
        return Outcome(chat, self.context.effects, refusal, claims, self._has_queued_task)

    def _apply(self, effect: Effect) -> None:
        """Add the writes for one effect to the transaction."""
        transaction = self._transaction
        match effect:
            case effects.Send(message, persona_id):
                outbox.post(transaction, message, persona_id)
            case ImportFile() | ExportFile():
                self.queue(Task(effect), first=True)  # whatever waits in the list was sent after this event
            case effects.SavePersona(persona):
                personas.save(transaction, persona)
            case effects.AddLesson(persona_id, lesson):
                logs.append(transaction, self._persona(persona_id), lesson)
            case effects.NoteGiven(persona_id, answer):
                usage.note_given(transaction, persona_id, answer)
            case effects.NoteDisliked(persona_id, answer):
                usage.note_disliked(transaction, persona_id, answer)
            case effects.CountOutcome(persona_id, outcome, asked_at, change):
                inbox.count_outcome(transaction, persona_id, outcome, asked_at, change)
            case effects.CountWait(persona_id, asked_at):
                inbox.count_wait(transaction, persona_id, asked_at)
            case effects.SaveItem(persona_id, item_id, item):
                inbox.put(transaction, persona_id, item_id, item)
            case effects.ReviewInbox(persona_id):
                work.add_review(transaction, persona_id)
            case effects.LookAgain(persona_id, at):
                inbox.look_again_by(transaction, persona_id, at)
            case effects.SetDefault(team, persona_id):
                personas.set_default(transaction, team, persona_id)
            case effects.SetBlocked(person_id, is_blocked):
                access.set_blocked(transaction, person_id, is_blocked=is_blocked)
                if is_blocked:
                    questions.erase(transaction, {person_id})
            case effects.SaveDoubts(persona_id, doubts):
                chats.save_doubts(transaction, persona_id, doubts)
            case effects.KeepStatement(persona_id, place, person_id, text):
                statements.add(transaction, keys.statements(persona_id, place, person_id), text, persona_id, person_id)
            case effects.DropStatement(persona_id, place, person_id, text):
                statements.remove(transaction, keys.statements(persona_id, place, person_id), [text])
            case effects.Forget(persona_id, first, last, spare_exchange):
                removal = Removal(first, last, "reaction undone" if spare_exchange else "forgotten")
                self._cleanups.append(cleanups.start(transaction, self._persona(persona_id), removal))
            case effects.ForgetAll(persona_id):
                self._cleanups.append(cleanups.forget_all(transaction, self._persona(persona_id)))
            case effects.DeletePersona(persona_id):
                self._cleanups.append(cleanups.delete_persona(transaction, self._persona(persona_id)))
            case effects.ErasePerson(person_id):
                if self.must_be_quick and people.has_many_chats(transaction, person_id):
                    raise TooLong
                self._cleanups += people.erase(transaction, person_id, self.context.place)
            case effects.Invite(digest, role):
                access.add_invitation(transaction, digest, role)
            case effects.Admit(digest, newcomer, role):
                access.use_invitation(transaction, digest)
                if role == "owner":
                    access.set_owner_account(transaction, newcomer.id)
                else:
                    access.add_member(transaction, newcomer)
            case effects.Dismiss(person_id):
                access.remove_member(transaction, person_id)

    def _persona(self, persona_id: str) -> Persona:
        persona = personas.get(self._transaction, persona_id)
        assert persona, "the rules act only on personas that they have read"
        return persona
