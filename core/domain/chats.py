"""What is remembered of a chat between events."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from core.domain.inbox import ItemKind
from core.domain.lessons import Candidate, FeedbackKind, Turn
from core.domain.lookups import Suggestion
from core.domain.outgoing import Unread
from core.domain.places import File, Moment, Person, Place
from core.domain.sentences import Sentence
from core.domain.tagged import Tagged
from core.domain.text.formatting import Formatting

KEPT_SECONDS = 30 * 24 * 60 * 60  # how long anything of a conversation lasts that is not a lesson
KEPT_STATEMENTS = 500  # of one person's messages to a persona in one chat, for it to recall
OPEN_SECONDS = 600  # after that, a person has moved on from an offer, and what they type is a new message

Mode = Literal["teach", "talk", "auto"]
Style = Literal["offer", "reply", "auto", "drill", "query", "search", "lookup"]


@dataclass(frozen=True, slots=True)
class Room:
    """The choices that hold for everyone in a chat."""

    persona: str = ""
    is_chosen: bool = False  # someone switched to that persona, so the chat no longer follows its default
    mode: Mode = "teach"
    shares: dict[str, str] = field(default_factory=dict)  # persona -> digest of the code that brought it here
    # The rest matter only in a gated place.
    enabled: bool = False
    enabled_by: str = ""
    disabled_by_owner: bool = False  # then only the bot's owner can enable it again
    title: str = ""


@dataclass(frozen=True, slots=True)
class Exchange:
    """A turn, with whose message it was."""

    turn: Turn
    asker: str
    at: float
    model: str = ""  # the model that gave the reply
    answer: int = 0  # the answer whose text the reply is, if it was taught
    is_personal: bool = False  # the reply repeats what its asker said earlier, so no lesson may hold it

    @property
    def id(self) -> str:
        return self.turn.id


@dataclass(frozen=True, slots=True)
class History:
    """The latest exchanges of a chat or a thread."""

    persona: str = ""
    exchanges: tuple[Exchange, ...] = ()


@dataclass(frozen=True, slots=True)
class Posted:
    """Which exchange one of the bot's messages shows, and where. Platforms do not say which thread a reaction is in."""

    turn: str
    thread: str = ""


@dataclass(frozen=True, slots=True)
class InboxTask:
    """The item of an inbox that an offer is for."""

    item: str
    introduction: tuple[Sentence, ...]  # says who asked, when and where
    answer: int = 0  # the answer that was reported, or that the wording is proposed for
    is_report: bool = False  # then another reply replaces that answer
    is_drill: bool = False  # then the next item follows unasked
    askers: tuple[str, ...] = ()  # the ids of those whom the introduction lists, in its order
    authors: tuple[str, ...] = ()  # and of any others whose words it quotes


@dataclass(frozen=True, slots=True)
class Request:
    """A message for which a worker is to find candidates."""

    id: str
    place: Place
    persona: str
    message: str
    context: tuple[Exchange, ...]
    style: Style
    choices: tuple[str, ...] = ()  # in a drill, the worker chooses the message from these
    maybe_feedback_on: str = ""  # the id of the exchange on which the message may yet turn out to be feedback
    formatting: Formatting = ()  # of the message, in case it turns out to be a correction
    replaces_rejected: str = ""  # the id of the exchange whose rejection brought this offer
    inbox: InboxTask | None = None
    is_own_talk: bool = False  # the person said it to a character, which recalls their earlier words and keeps these
    feedback_kind: FeedbackKind | None = None  # what the grammar read it as, which holds unless it shows distress

    @property
    def is_seen_by_others(self) -> bool:
        """Whether it was asked in front of other people. What follows a platform's one command is not shown to them."""
        return self.place.shared and (self.style == "reply" or not self.place.capabilities.has_one_command)

    @property
    def is_unasked(self) -> bool:
        """Whether an offer for it comes in the middle of a conversation, where typed words are no answer to it."""
        return self.style == "auto" or bool(self.replaces_rejected)

    @property
    def is_drill(self) -> bool:
        return self.inbox.is_drill if self.inbox else self.style == "drill"


@dataclass(frozen=True, slots=True)
class Offer:
    request: Request
    candidates: tuple[Candidate, ...]  # one that was forgotten since has no text
    model: str
    shown: Moment | None = None
    ref: str = ""  # the platform's handle on the message that shows it
    sure_answer: int = 0  # the answer that an asker would have got, if memory was sure


@dataclass(frozen=True, slots=True)
class PossibleLesson:
    """Words that were taken as a message, though they may have been meant to teach."""

    id: str  # of the request that they became
    persona: str
    words: str
    formatting: Formatting = ()
    offer: Offer | None = None  # the unasked offer that they were typed under
    about: str = ""  # or else the id of the exchange on which they read like feedback


@dataclass(frozen=True, slots=True)
class Idle:
    """The person has nothing open."""


@dataclass(frozen=True, slots=True)
class Waiting:
    """The person's message waits for a worker."""

    request: Request
    told_of_delay: bool = False


@dataclass(frozen=True, slots=True)
class Choosing:
    """The person has an offer to answer."""

    offer: Offer


@dataclass(frozen=True, slots=True)
class Editing:
    """The person's next words are an answer's new text."""

    persona: str
    answer: int
    since: float


@dataclass(frozen=True, slots=True)
class Quoting:
    """The person's next words are the question that a colleague's message answers."""

    reply: str
    formatting: Formatting
    since: float


@dataclass(frozen=True, slots=True)
class OpenQuestion:
    """An asker's message for which they can still tap a suggestion, or the button that sends it to the teachers."""

    id: str
    persona: str
    message: str
    at: float
    kind: ItemKind = "question"
    answer: int = 0  # the answer that it reports, or is proposed as a wording for
    suggestions: tuple[Suggestion, ...] = ()
    is_in_inbox: bool = False
    is_answered: bool = False  # it got an answer at once, and the suggestions stand under that
    author: str = ""  # who wrote the message, if this person reports the answer to someone else's


@dataclass(frozen=True, slots=True)
class SentFile:
    """A file that someone sent for a persona to import."""

    persona: str
    file: File
    caption: str


@dataclass(frozen=True, slots=True)
class PersonState:
    """What one person has going in one chat. `core.chat.transitions` has every way in which it changes."""

    place: Place
    person: Person
    activity: Annotated[Idle | Waiting | Choosing | Editing | Quoting, Tagged()] = Idle()
    last_message_at: Moment | None = None
    typed_lesson: tuple[str, int] | None = None  # the persona and number of a lesson that may have been a message
    possible_lesson: PossibleLesson | None = None  # their latest message, if it may have been a lesson
    last_turn: str = ""  # the id of the exchange that their next words would be about
    drilled: tuple[str, ...] = ()  # digests of the messages that their drill has been through
    search: str = ""  # the words of the /lessons page on their screen
    found_answers: tuple[str, tuple[int, ...]] | None = None  # the persona and the result of their latest /answers
    file_to_sync: SentFile | None = None  # their latest file, if it lacks answers that were imported earlier
    questions: tuple[OpenQuestion, ...] = ()  # the oldest first
    last_suggested: str = ""  # the id of the question whose suggestions a typed digit chooses from
    last_disliked: str = ""  # the id of the exchange that they last gave a thumb down, as an asker
    unread: Unread | None = None  # the part of their latest message that they have yet to be told was not read
    taught_at: Moment | None = None  # when they sent their latest message that became a lesson
    offer_threads: tuple[str, ...] = ()  # the room's threads in which they last had offers, the newest last

    @property
    def request(self) -> Request | None:
        """The request that waits for a worker."""
        return self.activity.request if isinstance(self.activity, Waiting) else None

    @property
    def offer(self) -> Offer | None:
        return self.activity.offer if isinstance(self.activity, Choosing) else None

    @property
    def open_request(self) -> Request | None:
        """The request that waits for a worker, or that the open offer answers."""
        return self.offer.request if self.offer else self.request


@dataclass(frozen=True, slots=True)
class Chat:
    """One person's view of one place."""

    room: Room
    history: History
    state: PersonState


@dataclass(frozen=True, slots=True)
class Doubt:
    """A message that a persona was asked and was not sure of."""

    message: str
    asker: str
    room: str  # where it was asked for all to see; empty if it was asked in private
    at: float
    times: int = 1


@dataclass(frozen=True, slots=True)
class Doubts:
    doubts: tuple[Doubt, ...]
