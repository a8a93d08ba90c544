"""What typed words can mean. `core.chat.routing` says which of these they are."""

from dataclasses import dataclass

from core.chat.feedback import Feedback
from core.domain.chats import Editing, Exchange, Offer, Quoting, Style
from core.domain.lessons import FeedbackKind
from core.domain.places import Moment


@dataclass(frozen=True, slots=True)
class Picked:
    offer: Offer
    number: int  # 0 skips the offer


@dataclass(frozen=True, slots=True)
class TypedReply:
    offer: Offer
    text: str


@dataclass(frozen=True, slots=True)
class NewText:
    """The words are the new text of the answer that is being edited."""

    editing: Editing


@dataclass(frozen=True, slots=True)
class QuotedQuestion:
    """The words are the question that a quoted message answers."""

    quoting: Quoting


@dataclass(frozen=True, slots=True)
class Suggested:
    """The words are the number of a suggestion, or 0 for none of them."""

    question: str
    number: int


@dataclass(frozen=True, slots=True)
class Verdict:
    """An asker says that a helpdesk's answer helped, or that it did not."""

    exchange: Exchange
    up: bool


@dataclass(frozen=True, slots=True)
class Reaction:
    exchange: Exchange
    feedback: Feedback


@dataclass(frozen=True, slots=True)
class NewMessage:
    style: Style | None = None  # by default, that of the chat's mode
    sent_at: Moment | None = None
    maybe_feedback_on: str = ""  # the id of an exchange, if a worker should take a second look at the words
    feedback_kind: FeedbackKind | None = None  # what the grammar has read them as, if anything
    typed_under: Offer | None = None  # an unasked offer, whose better reply the words may yet be
    reads_as_feedback_on: str = ""  # the id of an exchange, if one tap should make feedback of the words


Meaning = Picked | TypedReply | NewText | QuotedQuestion | Suggested | Verdict | Reaction | NewMessage | None
