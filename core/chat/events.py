"""What can happen in a chat, in words that no platform owns."""

from dataclasses import dataclass

from core.domain.lessons import Candidate, FeedbackKind, Lesson


@dataclass(frozen=True, slots=True)
class Person:
    id: str  # with the platform in front: "telegram:42"
    name: str = ""
    allowed: bool = True  # by the bot's settings; others need an invitation
    admin: bool = False  # of the place's team
    guest: bool = False  # or from another organisation

    @property
    def account(self) -> str:
        """Their id on their platform."""
        return self.id.partition(":")[2]


@dataclass(frozen=True, slots=True)
class Place:
    platform: str  # whose outbox serves it: "telegram", "slack" or "terminal:<session>"
    room: str
    thread: str = ""
    team: str = ""  # the group or workspace around the room
    shared: bool = False  # more than one person talks here
    gated: bool = False  # strangers can bring the bot here, so an allowed person must enable it
    via: str = ""  # the platform's handle for answering one event: a message id, or a response URL
    pane: str = ""  # which of a room's conversations this is, where it spans several
    slash: str = "/"  # what stands before a command here

    @property
    def interface(self) -> str:
        """Its platform, without a terminal's session."""
        return self.platform.partition(":")[0]

    @property
    def has_one_command(self) -> bool:
        """As on Slack, where messages and commands alike follow /tutee, and what that brings only its sender sees."""
        return self.slash != "/"

    @property
    def address(self) -> str:
        """Its room, among those of all platforms."""
        return f"{self.platform}:{self.room}"


@dataclass(frozen=True, slots=True, order=True)
class Moment:
    """A point in a chat, by the platform's own clock."""

    seconds: float
    order: int = 0  # tells apart two messages of the same second


@dataclass(frozen=True, slots=True)
class Said:
    """Typed text: a command, the answer to an open offer, or a new message."""

    text: str
    moment: Moment
    replying_to: str = ""  # in a shared place, only a reply to an offer answers it, and only one to a reply judges it
    mentioned: tuple[Person, ...] = ()


@dataclass(frozen=True, slots=True)
class Slashed:
    """The text after Slack's one slash command: a command if it reads as one, a digit, or a new message."""

    text: str
    moment: Moment
    mentioned: tuple[Person, ...] = ()


@dataclass(frozen=True, slots=True)
class Mentioned:
    """Someone just uses the bot, and gets one reply."""

    text: str


@dataclass(frozen=True, slots=True)
class Queried:
    """A program wants candidates: no history, no learning."""

    text: str


@dataclass(frozen=True, slots=True)
class Tapped:
    action: str  # that of a button, or anything a forged tap makes up
    ref: str = ""  # the message that carried the button
    toasts: bool = False  # the adapter shows a refusal itself, so none is queued


@dataclass(frozen=True, slots=True)
class Wrote:
    """A better answer, typed into a form. The form shows a refusal itself, so none is queued."""

    offer: str
    text: str
    ref: str = ""  # the message that opened the form


@dataclass(frozen=True, slots=True)
class Reacted:
    """A thumb, put on one of the bot's replies with the platform's own reactions, or taken off it."""

    turn: str
    up: bool
    withdrawn: bool = False


@dataclass(frozen=True, slots=True)
class File:
    handle: str  # by which its platform hands it over
    name: str
    size: int


@dataclass(frozen=True, slots=True)
class Attached:
    file: File
    caption: str = ""


@dataclass(frozen=True, slots=True)
class Fetched:
    """An attached file has been read."""

    persona: str
    lessons: tuple[Lesson, ...]
    description: str = ""
    skips: str = ""  # what was left out, and why


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A photo, a sticker, a voice note."""


@dataclass(frozen=True, slots=True)
class Opened:
    """A terminal session begins, with the persona that the command line chose."""

    persona: str


@dataclass(frozen=True, slots=True)
class Removed:
    """The bot was taken out of a group."""


@dataclass(frozen=True, slots=True)
class Proposed:
    """A worker is done. No candidates means that it gave up."""

    request: str
    candidates: tuple[Candidate, ...] = ()
    model: str = ""
    sure: bool = False  # the first candidate is a taught reply that memory is sure of
    chosen: str = ""  # a drill's message
    exhausted: bool = False  # a drill has none left


@dataclass(frozen=True, slots=True)
class Recognised:
    """A worker found that a message was feedback on the reply before it."""

    request: str
    kind: FeedbackKind


@dataclass(frozen=True, slots=True)
class Shown:
    offer: str
    ref: str
    moment: Moment


@dataclass(frozen=True, slots=True)
class Waited:
    """Some seconds have passed, and the person still has no answer."""


Words = Said | Slashed | Mentioned
Act = Words | Queried | Tapped | Wrote | Reacted | Attached | Unreadable
Happening = Act | Fetched | Opened | Removed | Proposed | Recognised | Shown | Waited


@dataclass(frozen=True, slots=True)
class Event:
    place: Place
    person: Person
    what: Happening
    id: str = ""  # the platform's, if it may deliver the event again
