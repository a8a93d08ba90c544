"""The rules and the real store, with no bot and no worker: the test supplies the candidates."""

import itertools

from core.chat.effects import Message
from core.chat.events import Event, Moment, Person, Place, Proposed, Said, Shown, Tapped
from core.domain.lessons import Candidate

CANDIDATES = tuple(Candidate(text) for text in ("One", "Two", "Three", "Four", "Five"))
_clock = itertools.count(1)


class ChatUser:
    """One person in one place."""

    def __init__(self, store, name="ada", place=None, **traits):
        self.store, self.person = store, Person(f"slack:{name}", name, **traits)
        self.place = place or Place("slack", name)
        self.told = []

    def at(self, place):
        other = ChatUser(self.store, place=place)
        other.person = self.person
        return other

    def does(self, what, event_id=""):
        outcome = self.store.handle(Event(self.place, self.person, what, event_id))
        self.told += [effect for effect in outcome.effects if isinstance(effect, Message)] if outcome else []
        return outcome

    def says(self, text, candidates=CANDIDATES, mentioned=()):
        """Gives the outcome. If that asks a worker, the candidates come back and are shown."""
        outcome = self.does(Said(text, Moment(0, next(_clock)), "offer" * self.place.shared, mentioned))
        if not outcome.refusal and (request := outcome.chat.desk.request):
            outcome = self.does(Proposed(request.id, candidates, "test-model"))
            self.does(Shown(request.id, "offer", Moment(0, next(_clock))))
        return outcome

    def taps(self, action):
        return self.does(Tapped(action))

    def teaches(self, message, reply):
        self.says(f"/ask {message}")
        return self.says(reply)

    @property
    def persona(self):
        return self.store.look(Event(self.place, self.person, Tapped("")), lambda scene: scene.persona)

    @property
    def lessons(self):
        return list(self.store.lessons(self.persona.id))


def channel(room="C1"):
    return Place("slack", room, team="slack:T1", shared=True)
