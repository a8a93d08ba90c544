"""What the bot sends. The rules make these values, they wait in an outbox, and an adapter renders them."""

from dataclasses import dataclass
from typing import Annotated, Literal

from core.domain.actions import StoredAction
from core.domain.lessons import Candidate, Lesson, Turn
from core.domain.places import Person, Place
from core.domain.sentences import Sentence
from core.domain.tagged import Tagged
from core.domain.text.formatting import Formatting

# "person" is private where that is easy, and "secret" is always private.
Audience = Literal["room", "person", "secret"]
# A part of a person's message that was not read: a picture or a file, the message that it quotes, their own words
# beside a forwarded message, or formatting that cannot be kept.
Unread = Literal["attachment", "quote", "comment", "markup"]


@dataclass(frozen=True, slots=True)
class Button:
    label: Sentence
    action: StoredAction
    command: str = ""  # the command to type instead where there are no buttons, without its prefix


@dataclass(frozen=True, slots=True)
class Notice:
    """tutee's own words."""

    sentences: tuple[Sentence, ...]
    one_per_line: bool = False


@dataclass(frozen=True, slots=True)
class Reply:
    """The bot's own answer to a message. People may react to it."""

    turn: Turn
    formatting: Formatting = ()  # of the reply
    introduction: Sentence | None = None  # says which question it answers, if that is not the one just asked
    is_improvised: bool = False  # it is marked as not taught


@dataclass(frozen=True, slots=True)
class OpenOffer:
    id: str
    message: str
    candidates: tuple[Candidate, ...]
    instruction: Sentence  # how to answer it
    is_drill: bool = False
    introduction: tuple[Sentence, ...] = ()  # of an inbox's item, in place of the quoted message


@dataclass(frozen=True, slots=True)
class ClosedOffer:
    """What an offer's message shrinks to. A platform that cannot edit that message shows nothing."""

    answered: bool = False  # the message that follows confirms the reply
    skipped: bool = False


@dataclass(frozen=True, slots=True)
class CandidateList:
    """Candidates for a program, which will not answer them, together with what an asker would get."""

    candidates: tuple[Candidate, ...]
    outcome: Literal["answer", "suggest", "unknown", "improvise"] = "improvise"
    answers: tuple[str, ...] = ()
    suggestions: tuple[Turn, ...] = ()


@dataclass(frozen=True, slots=True)
class Learned:
    """Confirms a picked, typed or corrected reply."""

    turn: Turn
    is_correction: bool = False
    formatting: Formatting = ()  # of the reply


@dataclass(frozen=True, slots=True)
class ReactionKept:
    """Confirms a reaction, and quotes the reply that it was about or the hint that it gave."""

    kind: Literal["praise", "rejection", "hint"]
    quote: str
    number: int


@dataclass(frozen=True, slots=True)
class LessonList:
    """One page of /lessons. A lesson has a teacher's name only if that is to be shown."""

    persona_name: str
    search: str
    page: int
    total: int
    lessons: tuple[Lesson, ...]


@dataclass(frozen=True, slots=True)
class AnswerRow:
    """An answer as a list shows it."""

    number: int
    text: str
    wording: str  # its first one
    other_wordings: int  # counted up to a limit
    has_more: bool = False  # it has more wordings than were counted


@dataclass(frozen=True, slots=True)
class AnswerList:
    title: Sentence
    rows: tuple[AnswerRow, ...]


@dataclass(frozen=True, slots=True)
class AnswerView:
    """One answer with its whole text, between some sentences about it."""

    title: Sentence
    text: str
    formatting: Formatting = ()
    wordings: tuple[str, ...] = ()  # are shown with numbers
    details: tuple[Sentence, ...] = ()  # one on each line


@dataclass(frozen=True, slots=True)
class Typing:
    """The sign that an answer is coming."""


Content = (
    Notice
    | Reply
    | OpenOffer
    | ClosedOffer
    | CandidateList
    | Learned
    | ReactionKept
    | LessonList
    | AnswerList
    | AnswerView
    | Typing
)


@dataclass(frozen=True, slots=True)
class Outgoing:
    place: Place
    person: Person
    content: Annotated[Content, Tagged()]
    buttons: tuple[Button, ...] = ()
    replaces: str = ""  # the ref of an earlier message to edit
    audience: Audience = "person"
    unread: Unread | None = None  # of the message that this one answers; a last line says so

    @property
    def is_cosmetic(self) -> bool:
        """Whether nothing is lost if it cannot be sent."""
        return isinstance(self.content, Typing | ClosedOffer)


@dataclass(frozen=True, slots=True)
class OutboxEntry:
    id: str  # stays the first field, where the outbox's script looks for it
    persona: str  # whose text the message may hold
    message: Outgoing
