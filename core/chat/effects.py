"""What the rules want done. The store carries out all of one event's effects, or none."""

from dataclasses import dataclass
from typing import Literal

from core.chat.events import File, Person, Place
from core.chat.state import Doubt
from core.domain.lessons import Candidate, Lesson
from core.domain.personas import Persona


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    action: str  # ids and numbers only, within Telegram's 64 bytes
    command: str = ""  # what to type instead, where there are no buttons


@dataclass(frozen=True, slots=True)
class Fetch:
    """An errand: download a file, and read it for a persona."""

    persona: str
    file: File
    caption: str


@dataclass(frozen=True, slots=True)
class Export:
    """An errand: write a persona's lessons to a file, and send it."""

    persona: str
    format: str


@dataclass(frozen=True, slots=True)
class Message:
    """Something to show. Its parts stand in this order, and all are plain text."""

    place: Place
    person: Person
    quote: str = ""  # the message being answered, for those who did not see it
    asker: str = ""  # what stands before the quote, if not the person's name
    reply: str = ""  # the bot's turn in the conversation
    candidates: tuple[Candidate, ...] = ()
    note: str = ""  # tutee's own words
    buttons: tuple[Button, ...] = ()
    offer: str = ""  # the id of the offer that this shows
    turn: str = ""  # or that of the exchange, if people may react to its reply
    replaces: str = ""  # the ref of an earlier message to edit
    echo: bool = False  # an edit that only tidies up, so a platform that cannot edit shows nothing
    audience: Literal["room", "person", "secret"] = "person"  # "person" is private if that is easy, "secret" always
    typing: bool = False  # no message, only the sign that one is coming
    fetch: Fetch | None = None
    export: Export | None = None


@dataclass(frozen=True, slots=True)
class SavePersona:
    persona: Persona


@dataclass(frozen=True, slots=True)
class DeletePersona:
    persona: str


@dataclass(frozen=True, slots=True)
class AddLessons:
    persona: str
    lessons: tuple[Lesson, ...]


@dataclass(frozen=True, slots=True)
class Forget:
    """The lessons from one number to another."""

    persona: str
    first: int
    last: int
    spare_exchange: bool = False  # a reaction is undone: what it reacted to was there before it, and stays


@dataclass(frozen=True, slots=True)
class ForgetAll:
    persona: str


@dataclass(frozen=True, slots=True)
class SaveDoubts:
    persona: str
    doubts: tuple[Doubt, ...]


@dataclass(frozen=True, slots=True)
class Invite:
    digest: str
    role: Literal["owner", "member"]


@dataclass(frozen=True, slots=True)
class Admit:
    """Use up an invitation."""

    digest: str
    person: Person
    as_owner: bool


@dataclass(frozen=True, slots=True)
class Dismiss:
    person: str


@dataclass(frozen=True, slots=True)
class ErasePerson:
    """Remove all that a person has stored: their personas, their lessons in others, their chats."""

    person: str


Effect = (
    Message
    | SavePersona
    | DeletePersona
    | AddLessons
    | Forget
    | ForgetAll
    | SaveDoubts
    | Invite
    | Admit
    | Dismiss
    | ErasePerson
)
