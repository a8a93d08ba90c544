"""One event's surroundings, and the state and effects that the rules build up from it."""

import random
from dataclasses import replace
from itertools import takewhile
from typing import Any

from core.chat.effects import Button, Effect, Message, SavePersona
from core.chat.events import Event
from core.chat.roles import Role, owners_of, role_of, teachers_of
from core.chat.state import KEPT_SECONDS, Chat, Exchange, History, Library
from core.domain.lessons import CONTEXT_TURNS, Turn
from core.domain.personas import MAX_PERSONAS, OWNER, Persona
from core.domain.text import normalized
from core.errors import TuteeError

PRIVATE_TURNS, SHARED_TURNS = 10, 50  # how far back Improve and reactions reach


class Scene:
    def __init__(self, chat: Chat, event: Event, library: Library, now: float, rng: random.Random) -> None:
        self.room, self.history, self.desk = chat.room, chat.history, chat.desk
        self.place, self.person = event.place, event.person
        self.library, self.now, self._rng = library, now, rng
        self.me = self.identity(event.person.id)
        self.effects: list[Effect] = []
        self._persona: Persona | None = None

    def identity(self, person_id: str) -> str:
        """The id under which a person owns and teaches."""
        return OWNER if person_id.startswith("telegram:") and person_id == self.library.owner_account() else person_id

    def is_me(self, person_id: str) -> bool:
        """What the owner did before they became the owner is under their platform id."""
        return self.identity(person_id) == self.me

    def token(self, length: int = 10) -> str:
        return "".join(self._rng.choices("abcdefghijkmnpqrstuvwxyz23456789", k=length))

    def do(self, effect: Effect) -> None:
        self.effects.append(effect)

    def say(self, note: str = "", **parts: Any) -> None:
        self.do(Message(**{"place": self.place, "person": self.person, "note": note, **parts}))

    def confirm(self, question: str, yes: Button) -> None:
        """A typed "no" to this question is no feedback on the reply before it."""
        self.say(question, buttons=(yes, Button("Keep", "keep")))
        self.desk = replace(self.desk, turn="")

    def command(self, words: str) -> str:
        """A command as it is typed here."""
        return self.place.slash + words

    @property
    def how_to_ask(self) -> str:
        return self.command("MESSAGE" if self.place.has_one_command else "ask MESSAGE")

    @property
    def persona(self) -> Persona:
        """The chat's persona. A chat that has none, or has lost it, starts on its default."""
        if self._persona is None:
            self._persona = self.find(self.room.persona)
        if self._persona is None:
            self._persona = self._default_persona()
            if self.room.persona:
                self.say(f'The persona of this chat is no longer here, so it now uses "{self._persona.name}".')
            self.room = replace(self.room, persona=self._persona.id)
        return self._persona

    def use(self, persona: Persona) -> None:
        """Switch persona. The history goes, so that private context never enters a shared log."""
        self._persona, self.room, self.history = persona, replace(self.room, persona=persona.id), History(persona.id)

    def find(self, persona_id: str) -> Persona | None:
        """A persona, unless this person may not know of it here."""
        persona = self.library.persona(persona_id) if persona_id else None
        return persona if persona and self.role(persona) else None

    def reachable(self) -> list[Persona]:
        """The personas that this chat can switch to, its own before the team's before shared ones."""
        owners = dict.fromkeys(owner for owner in (self.home, self.place.team) if owner)
        found = [persona for owner in owners for persona in self.library.personas(owner)]
        found += filter(None, map(self.library.persona, self.room.shares))
        return list({persona.id: persona for persona in (*found, self.persona) if self.role(persona)}.values())

    @property
    def home(self) -> str:
        """Who owns a persona that is made here."""
        return self.place.team if self.place.shared else self.me

    def label(self, persona: Persona) -> str:
        """What this chat calls a persona. One from elsewhere has a prefix, as names are unique only per owner."""
        if persona.owner == self.home:
            return persona.name
        return f"team/{persona.name}" if persona.owner == self.place.team else f"shared/{persona.name}"

    def create(self, name: str, creator: str) -> Persona:
        if len(self.library.personas(self.home)) >= MAX_PERSONAS:
            raise TuteeError(f"There are {MAX_PERSONAS} personas here already: delete one first.")
        persona = Persona(self.token(), self.home, name, creator, self.now)
        self.do(SavePersona(persona))
        return persona

    def _default_persona(self) -> Persona:
        existing = self.library.personas(self.home)
        if self.place.shared:
            # Never one that someone made for a purpose: it may be meant for a private channel.
            default = [each for each in existing if not each.creator] or [p for p in existing if p.name == "team"]
            return default[0] if default else self.create("team", creator="")
        name = self.place.interface
        return next((persona for persona in existing if persona.name == name), None) or self.create(name, self.me)

    def role(self, persona: Persona) -> Role:
        return role_of(replace(self.person, id=self.me), self.is_me, persona, self.place, self.room)

    def may_teach(self, persona: Persona) -> bool:
        return self.role(persona) >= Role.TEACHER and not persona.locked

    def need(self, role: Role, persona: Persona, to: str) -> None:
        """Refuse, saying who may, unless this person has the role."""
        if self.role(persona) >= role:
            return
        if role is Role.OWNER:
            raise TuteeError(f'Only the owners of "{persona.name}" may {to}: {owners_of(persona)}.')
        who = teachers_of(persona) if persona.owner == self.place.team else "its owners and those they share it with"
        raise TuteeError(f'Only the teachers of "{persona.name}" may {to}: {who}.')

    def need_to_teach(self, persona: Persona) -> None:
        self.need(Role.TEACHER, persona, "teach it")
        self.need_unlocked(persona)

    def need_unlocked(self, persona: Persona) -> None:
        if persona.locked:
            raise TuteeError(f'"{persona.name}" is locked. Its owners may unlock it: {owners_of(persona)}.')

    @property
    def exchanges(self) -> tuple[Exchange, ...]:
        current = self.history.exchanges if self.history.persona == self.persona.id else ()
        return tuple(exchange for exchange in current if self.now - exchange.at < KEPT_SECONDS)

    def exchange(self, turn_id: str) -> Exchange | None:
        return next((each for each in reversed(self.exchanges) if turn_id and each.id == turn_id), None)

    def context_of(self, exchange: Exchange | None = None) -> tuple[Exchange, ...]:
        """By default, of a new message. A thread is one conversation. Elsewhere, each person has their own."""
        earlier = takewhile(lambda each: each != exchange, self.exchanges)
        asker = exchange.asker if exchange else self.me
        return tuple(each for each in earlier if self.place.thread or each.asker == asker)[-CONTEXT_TURNS:]

    def add_turn(self, persona: Persona, turn: Turn, model: str, *, taught: bool = False) -> None:
        exchange = Exchange(turn, self.me, self.now, model, taught)
        if persona.id == self.persona.id:
            earlier = self.exchanges
            if earlier and (earlier[-1].asker, normalized(earlier[-1].turn.message)) == (
                self.me,
                normalized(turn.message),
            ):
                earlier = earlier[:-1]  # "another one", again and again, must not push out what it follows
            kept = SHARED_TURNS if self.place.shared else PRIVATE_TURNS
            self.history = History(persona.id, (*earlier, exchange)[-kept:])
            self.desk = replace(self.desk, turn=exchange.id)

    def amend(self, exchange: Exchange, turn: Turn) -> None:
        """The conversation goes on as if the bot had said that."""
        amended = replace(exchange, turn=turn)
        self.history = History(self.persona.id, tuple(amended if each == exchange else each for each in self.exchanges))
        if self.desk.turn == exchange.id:
            self.desk = replace(self.desk, turn=amended.id)
