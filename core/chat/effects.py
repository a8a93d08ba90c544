"""What the rules want done, besides storing the chats' new state. All of one event's effects happen, or none."""

from dataclasses import dataclass
from typing import Literal

from core.domain.chats import Doubt
from core.domain.inbox import Item, Outcome
from core.domain.lessons import Lesson
from core.domain.outgoing import Outgoing
from core.domain.personas import Persona
from core.domain.places import File, Person, Place

InvitedAs = Literal["owner", "member"]


@dataclass(frozen=True, slots=True)
class Send:
    message: Outgoing
    persona: str  # whose text the message may hold


@dataclass(frozen=True, slots=True)
class ImportFile:
    """Queue a task that downloads a file and imports it."""

    place: Place
    person: Person
    persona: str
    file: File
    caption: str


@dataclass(frozen=True, slots=True)
class ExportFile:
    """Queue a task that sends a persona's lessons as a file."""

    place: Place
    person: Person
    persona: str
    format: str


@dataclass(frozen=True, slots=True)
class SavePersona:
    persona: Persona


@dataclass(frozen=True, slots=True)
class DeletePersona:
    persona: str


@dataclass(frozen=True, slots=True)
class AddLesson:
    persona: str
    lesson: Lesson


@dataclass(frozen=True, slots=True)
class NoteGiven:
    """Count that an answer was given to someone."""

    persona: str
    answer: int


@dataclass(frozen=True, slots=True)
class NoteDisliked:
    """Count an asker's thumb down on an answer."""

    persona: str
    answer: int


@dataclass(frozen=True, slots=True)
class CountOutcome:
    """Change the count of an outcome, in the week in which the question was asked."""

    persona: str
    outcome: Outcome
    asked_at: float
    change: int = 1


@dataclass(frozen=True, slots=True)
class CountWait:
    """Count how long an asker has waited for a teacher."""

    persona: str
    asked_at: float


@dataclass(frozen=True, slots=True)
class SaveItem:
    persona: str
    id: str
    item: Item | None  # None takes it out of the inbox


@dataclass(frozen=True, slots=True)
class ReviewInbox:
    """Have a worker compare an inbox's questions with memory and with each other."""

    persona: str


@dataclass(frozen=True, slots=True)
class LookAgain:
    """Have an inbox looked at by then, for the notices that are due and the questions that expire."""

    persona: str
    at: float


@dataclass(frozen=True, slots=True)
class SetDefault:
    """Choose the persona that a team's chats use unless they switch. An empty id clears that."""

    team: str
    persona: str


@dataclass(frozen=True, slots=True)
class Forget:
    """Forget the lessons from one number to another."""

    persona: str
    first: int
    last: int
    spare_exchange: bool = False  # a reaction is undone, and the exchange that it was about stays


@dataclass(frozen=True, slots=True)
class ForgetAll:
    persona: str


@dataclass(frozen=True, slots=True)
class SaveDoubts:
    persona: str
    doubts: tuple[Doubt, ...]


@dataclass(frozen=True, slots=True)
class KeepStatement:
    """Remember what a person said to a persona in a chat."""

    persona: str
    place: Place
    person: str
    text: str


@dataclass(frozen=True, slots=True)
class DropStatement:
    """Forget a message that turned out to be a lesson."""

    persona: str
    place: Place
    person: str
    text: str


@dataclass(frozen=True, slots=True)
class Invite:
    digest: str
    role: InvitedAs


@dataclass(frozen=True, slots=True)
class Admit:
    """Use up an invitation, and let its holder in."""

    digest: str
    person: Person
    role: InvitedAs


@dataclass(frozen=True, slots=True)
class Dismiss:
    """Take someone off the list of those invited."""

    person: str


@dataclass(frozen=True, slots=True)
class SetBlocked:
    """Shut a person out and drop their waiting questions, or let them in again."""

    person: str
    is_blocked: bool


@dataclass(frozen=True, slots=True)
class ErasePerson:
    """Remove all that a person has stored: their personas, their lessons in others, and their chats."""

    person: str


Effect = (
    Send
    | ImportFile
    | ExportFile
    | SavePersona
    | DeletePersona
    | AddLesson
    | NoteGiven
    | NoteDisliked
    | CountOutcome
    | CountWait
    | SaveItem
    | ReviewInbox
    | LookAgain
    | SetDefault
    | SetBlocked
    | Forget
    | ForgetAll
    | SaveDoubts
    | KeepStatement
    | DropStatement
    | Invite
    | Admit
    | Dismiss
    | ErasePerson
)
