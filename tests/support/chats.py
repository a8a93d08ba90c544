"""A person who talks to the rules, with no bot and no worker. The test supplies the candidates."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from core.chat import personas
from core.chat.effects import Send
from core.chat.events import Event, Proposed, Recognised, Said, Shown, Tapped
from core.domain import actions
from core.domain.chats import Chat
from core.domain.lessons import Candidate
from core.domain.outgoing import OutboxEntry, Outgoing
from core.domain.places import Capabilities, Moment, Person, Place
from core.domain.sentences import Refusal
from core.messages.catalogue import render
from core.messages.paragraphs import paragraphs
from core.store import keys
from core.store.codec import decode

CANDIDATES = tuple(Candidate(text) for text in ("One", "Two", "Three", "Four", "Five"))
WORKSPACE = Capabilities(team_kind="workspace")
_clock = itertools.count(1)


@dataclass
class Told:
    """A message from the bot, with the text that it is shown as."""

    message: Outgoing

    def __post_init__(self):
        self.content, self.buttons = self.message.content, self.message.buttons
        self.text = "\n".join(paragraphs(self.message))

    def label(self, button):
        return render(button.label)


@dataclass
class Result:
    chat: Chat
    effects: list
    told: list[Told]
    refusal: str


class ChatUser:
    """One person in one place."""

    def __init__(self, store, name="ada", place=None, **traits):
        self.place = place or Place("slack", name)
        self.store, self.person = store, Person(f"{self.place.interface}:{name}", name, **traits)
        self.told = []

    def at(self, place):
        other = ChatUser(self.store, place=place)
        other.person = self.person
        return other

    def does(self, what, event_id=""):
        if not (outcome := self.store.handle(Event(self.place, self.person, what, event_id))):
            return None
        told = [Told(effect.message) for effect in outcome.effects if isinstance(effect, Send)]
        self.told += told
        return Result(outcome.chat, outcome.effects, told, render(outcome.refusal) if outcome.refusal else "")

    def says(self, text, candidates=CANDIDATES, mentioned=()):
        """Say something, and return the result. If that asks a worker, the candidates come back and are shown."""
        result = self.does(Said(text, Moment(0, next(_clock)), "offer" if self.place.shared else "", mentioned))
        if not result.refusal and (request := result.chat.state.request) and request.feedback_kind:
            result = self.does(Recognised(request.id, request.feedback_kind))
        if not result.refusal and (request := result.chat.state.request):
            result = self.does(Proposed(request.id, candidates, "test-model"))
            self.does(Shown(request.id, "offer", Moment(0, next(_clock))))
        return result

    def taps(self, action):
        return self.does(Tapped(actions.from_text(action) if isinstance(action, str) else action))

    def teaches(self, message, reply):
        self.says(f"/ask {message}")
        return self.says(reply)

    def imports(self, lessons, description="", **options):
        self.says("/persona")
        return self.store.import_as(self.place, self.person, self.persona.id, lessons, description, **options)

    def outbox(self):
        """Return the messages in this chat's outbox, where queued tasks leave their results."""
        entries = self.store.client.lrange(keys.outbox(self.place.platform, self.place.room), 0, -1)
        return [Told(decode(OutboxEntry, each).message) for each in entries]

    def unsent(self):
        return [each.text for each in self.outbox()]

    def looks(self, query):
        """Return what a function of the rules makes of this person's chat."""

        def with_persona(context):
            personas.ensure(context)
            return query(context)

        return self.store.look(self.place, self.person, with_persona)

    @property
    def persona(self):
        return self.looks(lambda context: context.persona)

    @property
    def lessons(self):
        return list(self.store.lessons(self.persona.id))


@contextmanager
def refused(words):
    """Expect a refusal whose sentence has these words."""
    with pytest.raises(Refusal) as caught:
        yield
    assert words in render(caught.value.sentence)


def channel(room="C1", **traits):
    return Place("slack", room, team="slack:T1", shared=True, capabilities=WORKSPACE, **traits)


def direct(name):
    """Return a person's own chat with the bot, in the workspace that `channel` is in."""
    return Place("slack", name, team="slack:T1", capabilities=WORKSPACE)
