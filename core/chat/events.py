"""What can happen in a chat. An event that has to wait is stored, under its class's name."""

from dataclasses import dataclass
from typing import Annotated

from core.domain.actions import StoredAction
from core.domain.lessons import Candidate, FeedbackKind
from core.domain.lookups import Lookup
from core.domain.outgoing import Unread
from core.domain.places import File, Moment, Person, Place
from core.domain.tagged import Tagged
from core.domain.text.formatted_text import FormattedText
from core.domain.text.formatting import Formatting


@dataclass(frozen=True, slots=True)
class Said:
    """Typed text: a command, the answer to an open offer, feedback, or a new message."""

    text: str
    moment: Moment
    replying_to: str = ""  # the ref of the bot's message that it was sent in answer to
    mentioned: tuple[Person, ...] = ()
    formatting: Formatting = ()
    quoted: FormattedText | None = None  # a person's message, or the part of any message, that it was sent in answer to
    forwarded: FormattedText | None = None  # a message that it passes on; `text` is then the comment on that, if any
    unread: Unread | None = None
    thread_began: Moment | None = None  # when the first message was sent of the private thread that it is in


@dataclass(frozen=True, slots=True)
class Slashed:
    """The text after a platform's one slash command: a command if it reads as one, a digit, or a new message."""

    text: str
    moment: Moment
    mentioned: tuple[Person, ...] = ()
    formatting: Formatting = ()


@dataclass(frozen=True, slots=True)
class Mentioned:
    """Someone mentions the bot in a shared place, and gets one reply."""

    text: str
    formatting: Formatting = ()
    moment: Moment | None = None
    forwarded: FormattedText | None = None
    unread: Unread | None = None


@dataclass(frozen=True, slots=True)
class Overlong:
    """A text that is too long to keep, and that the person's client sent as several messages."""

    length: int


@dataclass(frozen=True, slots=True)
class Revised:
    """Someone edited the message that they sent at this moment, which the bot has already read."""

    moment: Moment


@dataclass(frozen=True, slots=True)
class Queried:
    """A program wants candidates, with no history and no learning."""

    text: str


@dataclass(frozen=True, slots=True)
class Tapped:
    action: StoredAction | None  # None if the tap names no action that we know
    ref: str = ""  # the message that carried the button


@dataclass(frozen=True, slots=True)
class Wrote:
    """A better reply, typed into a form."""

    offer: str
    text: str
    ref: str = ""  # the message that opened the form
    formatting: Formatting = ()


@dataclass(frozen=True, slots=True)
class Edited:
    """An answer's new text, typed into a form."""

    persona: str
    answer: int
    text: str
    formatting: Formatting = ()


@dataclass(frozen=True, slots=True)
class Taught:
    """A question and its reply from a form, which was opened on a colleague's message."""

    question: str
    reply: FormattedText


@dataclass(frozen=True, slots=True)
class Reacted:
    """A thumb, put on one of the bot's replies with the platform's own reactions, or taken off it."""

    turn: str
    up: bool
    withdrawn: bool = False


@dataclass(frozen=True, slots=True)
class Attached:
    file: File
    caption: str = ""
    words: Annotated[Said | Mentioned, Tagged()] | None = None  # the caption as a message, if this is no import
    is_further: bool = False  # it is not the first file of its message


@dataclass(frozen=True, slots=True)
class Unreadable:
    """Something that is not text, such as a photo, a sticker or a voice note."""


@dataclass(frozen=True, slots=True)
class Opened:
    """A local session begins, with the persona that the command line chose."""

    persona: str


@dataclass(frozen=True, slots=True)
class Removed:
    """The bot was taken out of a group."""


@dataclass(frozen=True, slots=True)
class Proposed:
    """A worker is done with a request. If there is neither a candidate nor a lookup, it gave up."""

    request: str
    candidates: tuple[Candidate, ...] = ()
    model: str = ""
    sure: bool = False  # the first candidate is a taught reply that memory is sure of
    lookup: Lookup | None = None  # what an asker would get from memory
    chosen: str = ""  # the message that the worker chose for a drill
    exhausted: bool = False  # the drill has no message left
    server_failed: bool = False  # the model server wrote nothing, so any candidates come from memory


@dataclass(frozen=True, slots=True)
class Found:
    """A worker has searched the answers. These are the numbers of those that fit, the best first."""

    request: str
    answers: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Recognised:
    """A worker found that a message was feedback on the reply before it."""

    request: str
    kind: FeedbackKind


@dataclass(frozen=True, slots=True)
class Shown:
    """An offer has reached the person's screen."""

    offer: str
    ref: str
    moment: Moment


@dataclass(frozen=True, slots=True)
class Waited:
    """Some seconds have passed, and the person still has no answer."""


Words = Said | Slashed | Mentioned
# What a person does.
Act = Words | Overlong | Queried | Tapped | Wrote | Edited | Taught | Reacted | Attached | Unreadable
Happening = Act | Revised | Opened | Removed | Proposed | Found | Recognised | Shown | Waited


@dataclass(frozen=True, slots=True)
class Event:
    place: Place
    person: Person
    what: Annotated[Happening, Tagged()]
    id: str = ""  # the platform's id, if it may deliver the event again
    adapter_shows_refusal: bool = False  # as a toast or in a form, so that no message is needed
