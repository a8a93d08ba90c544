"""What is remembered of a chat between events, and the read-only view through which the rules see it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, Protocol

from core.chat.events import Moment, Person, Place
from core.domain.lessons import Candidate, Lesson, Tally, Turn
from core.domain.personas import Persona

KEPT_SECONDS = 30 * 24 * 60 * 60  # anything of a conversation that is not a lesson
Mode = Literal["teach", "talk", "auto"]
Style = Literal["offer", "reply", "auto", "drill", "query"]


@dataclass(frozen=True, slots=True)
class Room:
    """The choices that hold for everyone in a chat."""

    persona: str = ""
    mode: Mode = "teach"
    enabled: bool = False  # matters in a gated place only
    shares: dict[str, str] = field(default_factory=dict)  # persona -> digest of the code that brought it here


@dataclass(frozen=True, slots=True)
class Exchange:
    """A turn, with whose message it was."""

    turn: Turn
    asker: str
    at: float
    model: str = ""  # what gave the reply
    taught: bool = False  # it came from memory

    @property
    def id(self) -> str:
        return self.turn.id


@dataclass(frozen=True, slots=True)
class Posted:
    """Where one of the bot's replies stands. Platforms do not say which thread a reaction is in."""

    turn: str
    thread: str = ""


@dataclass(frozen=True, slots=True)
class History:
    """The latest exchanges of a chat or a thread."""

    persona: str = ""
    exchanges: tuple[Exchange, ...] = ()


@dataclass(frozen=True, slots=True)
class Request:
    """A message that waits for a worker."""

    id: str
    place: Place
    persona: str
    message: str
    context: tuple[Exchange, ...]
    style: Style
    choices: tuple[str, ...] = ()  # in a drill, the worker chooses the message from these
    about: str = ""  # the id of the exchange on which the message may yet turn out to be feedback
    helps: str = ""  # or of the one whose rejection brought this offer
    told_to_wait: bool = False


@dataclass(frozen=True, slots=True)
class Offer:
    request: Request
    candidates: tuple[Candidate, ...]  # one that was forgotten since has no text
    model: str
    shown: Moment | None = None
    ref: str = ""  # the platform's handle on the message that shows it


@dataclass(frozen=True, slots=True)
class Desk:
    """What one person has going in one chat: a request or an offer, never both."""

    place: Place
    person: Person
    request: Request | None = None
    offer: Offer | None = None
    heard: Moment | None = None  # when their latest message was sent
    typed: tuple[str, int] = ("", 0)  # the persona and lesson that they have just typed, perhaps meant as a message
    turn: str = ""  # the id of the exchange that their next words would be about
    drilled: tuple[str, ...] = ()  # digests of the messages that their drill has been through
    search: str = ""  # that of the /lessons page on their screen

    @property
    def open_request(self) -> Request | None:
        """The one that waits for a worker, or that the offer answers."""
        return self.offer.request if self.offer else self.request


@dataclass(frozen=True, slots=True)
class Chat:
    room: Room
    history: History
    desk: Desk


@dataclass(frozen=True, slots=True)
class Doubt:
    """A message that a persona was asked and not sure of."""

    message: str
    asker: str
    room: str  # where it was asked for all to see; empty if it was asked in private
    at: float
    times: int = 1


class Library(Protocol):
    """Everything outside the chat that the rules may look up."""

    def persona(self, persona_id: str) -> Persona | None: ...

    def personas(self, owner: str) -> list[Persona]:
        """The oldest first."""

    def count(self, persona_id: str, first: int = 0, last: float = math.inf) -> int: ...

    def lesson(self, persona_id: str, number: int) -> Lesson | None: ...

    def newest(self, persona_id: str, skip: int = 0) -> Iterator[Lesson]:
        """The log, backwards."""

    def likely_to_hold(self, persona_id: str, terms: list[str]) -> Iterator[Lesson]:
        """The log backwards, less lessons that are sure to lack one of the terms."""

    def lessons_for(self, persona_id: str, message: str) -> list[Lesson]:
        """The latest lessons for the same message, the newest first."""

    def posted(self, platform: str, ref: str) -> Posted | None: ...

    def tallies(self, persona_id: str) -> dict[str, Tally]: ...

    def doubts(self, persona_id: str) -> tuple[Doubt, ...]: ...

    def members(self) -> dict[str, str]:
        """Those who came by invitation: id -> name."""

    def is_member(self, person_id: str) -> bool: ...

    def owner_account(self) -> str:
        """The id under which the owner chats on Telegram, once there is one."""

    def invitation(self, digest: str) -> Literal["owner", "member"] | None: ...

    def invite_link(self) -> str:
        """What stands before the code in an invitation, once a Telegram bot has run."""

    def has_workers(self) -> bool: ...

    def waiting(self) -> int:
        """How much work is pending, for everyone."""

    def recent_acts(self, person_id: str) -> int:
        """How much this person has sent in the current minute."""
