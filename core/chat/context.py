"""Who is acting where, and the changes that the rules have made so far for one event."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field

from core.chat.effects import AddLesson, Effect, SaveItem, SavePersona, Send
from core.chat.reader import StoreReader
from core.domain.chats import Chat, History, PersonState, Room
from core.domain.inbox import Item
from core.domain.lessons import Lesson
from core.domain.outgoing import Audience, Button, Content, Notice, Outgoing
from core.domain.personas import OWNER, Persona
from core.domain.places import Person, Place
from core.domain.sentences import Sentence


@dataclass(slots=True)
class Changes:
    """Everything that one event changes, in however many chats. Nothing is stored until the rules are done."""

    chats: dict[tuple[str, str, str], tuple[Place, Person]] = field(default_factory=dict)  # those that were touched
    rooms: dict[str, Room] = field(default_factory=dict)
    histories: dict[tuple[str, str], History] = field(default_factory=dict)
    states: dict[tuple[str, str, str], PersonState] = field(default_factory=dict)
    personas: dict[str, Persona] = field(default_factory=dict)
    items: dict[tuple[str, str], Item | None] = field(default_factory=dict)  # by their persona's id and their own
    effects: list[Effect] = field(default_factory=list)


class EventContext:
    """One person in one place. Its `room`, `history` and `state` are read from the store until they are assigned."""

    def __init__(
        self,
        place: Place,
        person: Person,
        reader: StoreReader,
        now: float,
        rng: random.Random,
        changes: Changes | None = None,
    ) -> None:
        self.place, self.person, self.reader, self.now = place, person, reader, now
        self.me = self.identity(person.id)
        self._rng, self._changes = rng, changes or Changes()
        self._key = place.address, place.thread, person.id

    def at(self, place: Place, person: Person | None = None) -> "EventContext":
        """Return the context of another place or person. What it changes is stored with the same event."""
        return EventContext(place, person or self.person, self.reader, self.now, self._rng, self._changes)

    def identity(self, person_id: str) -> str:
        """Return the id under which a person owns and teaches. That of the bot's owner is the same everywhere."""
        return OWNER if person_id and person_id == self.reader.owner_account() else person_id

    def is_me(self, person_id: str) -> bool:
        """Say whether an id is this person's. What the owner did before claiming the bot is under their account."""
        return self.identity(person_id) == self.me

    def new_token(self, length: int = 10) -> str:
        return "".join(self._rng.choices("abcdefghijkmnpqrstuvwxyz23456789", k=length))

    @property
    def room(self) -> Room:
        return self._changes.rooms.get(self.place.address) or self.reader.room(self.place)

    @room.setter
    def room(self, room: Room) -> None:
        self._changes.rooms[self.place.address] = room
        self._touch()

    @property
    def history(self) -> History:
        return self._changes.histories.get(self._key[:2]) or self.reader.history(self.place)

    @history.setter
    def history(self, history: History) -> None:
        self._changes.histories[self._key[:2]] = history
        self._touch()

    @property
    def state(self) -> PersonState:
        return self._changes.states.get(self._key) or self.reader.state(self.place, self.person)

    @state.setter
    def state(self, state: PersonState) -> None:
        self._changes.states[self._key] = state
        self._touch()

    @property
    def chat(self) -> Chat:
        return Chat(self.room, self.history, self.state)

    @property
    def persona(self) -> Persona:
        """The chat's persona. `personas.ensure` must have given the chat one."""
        persona = self.stored_persona(self.room.persona)
        assert persona, "this rule needs the chat's persona, so `personas.ensure` must run before it"
        return persona

    def stored_persona(self, persona_id: str) -> Persona | None:
        """Return a persona as this event has left it, whether or not this person may know of it."""
        return self._changes.personas.get(persona_id) or (self.reader.persona(persona_id) if persona_id else None)

    def save(self, persona: Persona) -> None:
        self._changes.personas[persona.id] = persona
        self.do(SavePersona(persona))

    def item(self, persona: Persona, item_id: str) -> Item | None:
        """Return an item of an inbox as this event has left it. The event is run again if another changes it first."""
        key = persona.id, item_id
        return self._changes.items[key] if key in self._changes.items else self.reader.item(persona, item_id)

    def items(self, persona: Persona, asker: str = "") -> list[Item]:
        """Return all the items of an inbox, or with a person's id at least those that this person asked.

        They may be a moment old, so read one with `item` before changing it.
        """
        stored = {(persona.id, item.id): item for item in self.reader.inbox(persona, asker)}
        return [item for (whose, _), item in (stored | self._changes.items).items() if item and whose == persona.id]

    def save_item(self, persona: Persona, item_id: str, item: Item | None) -> None:
        """Store an item, or with None take it out of the inbox."""
        self._changes.items[persona.id, item_id] = item
        self.do(SaveItem(persona.id, item_id, item))

    @property
    def added_lesson(self) -> Lesson | None:
        """The lesson that this event has added so far, if any."""
        return next((each.lesson for each in self.effects if isinstance(each, AddLesson)), None)

    def do(self, effect: Effect) -> None:
        self._changes.effects.append(effect)

    def send(
        self,
        content: Content,
        *,
        buttons: tuple[Button, ...] = (),
        replaces: str = "",
        audience: Audience = "person",
        persona_id: str = "",
    ) -> None:
        """Send a message. `persona_id` says whose text it holds, if that is not the chat's persona."""
        message = Outgoing(self.place, self.person, content, buttons, replaces, audience)
        self.do(Send(message, persona_id or self.room.persona))

    def tell(
        self, *sentences: Sentence, buttons: tuple[Button, ...] = (), replaces: str = "", audience: Audience = "person"
    ) -> None:
        """Send some of tutee's own sentences as one paragraph."""
        self.send(Notice(sentences), buttons=buttons, replaces=replaces, audience=audience)

    def tell_lines(self, *lines: Sentence, buttons: tuple[Button, ...] = (), audience: Audience = "person") -> None:
        """Send some of tutee's own sentences, one on each line."""
        self.send(Notice(lines, one_per_line=True), buttons=buttons, audience=audience)

    @property
    def effects(self) -> list[Effect]:
        return self._changes.effects

    def changed_chats(self) -> list[tuple[Place, Chat]]:
        return [(place, self.at(place, person).chat) for place, person in self._changes.chats.values()]

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Take back every change that was made inside the block, if it raises an exception."""
        before = {name: copy(getattr(self._changes, name)) for name in Changes.__slots__}
        try:
            yield
        except Exception:
            for name, value in before.items():
                setattr(self._changes, name, value)
            raise

    def _touch(self) -> None:
        self._changes.chats.setdefault(self._key, (self.place, self.person))
