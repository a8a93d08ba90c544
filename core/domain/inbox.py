"""What waits for a helpdesk's teachers, and what is counted about its askers."""

from dataclasses import dataclass
from typing import Literal

from core.domain.places import Person, Place
from core.domain.text.plain import digest, normalized

# A question had no answer, a report is an asker's thumb down, and a wording is a suggestion that an asker tapped.
ItemKind = Literal["question", "report", "wording"]
# How a question ended for its asker at first.
Outcome = Literal["answered", "suggested", "unknown", "handed_over"]


@dataclass(frozen=True, slots=True)
class Asking:
    """One person's message, with the way back to them."""

    person: Person
    place: Place
    message: str
    at: float
    is_public: bool = False  # everyone in the team could read it where it was asked
    author: str = ""  # who wrote the message, if this person reported the answer to someone else's


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    kind: ItemKind
    askings: tuple[Asking, ...]  # never empty; the oldest first
    answer: int = 0  # the answer that was reported, or that the wording is proposed for
    announce_at: float | None = None  # when to show it in the teachers' chat; None once that is done
    is_reviewed: bool = False  # a worker has compared it with the other questions
    taken_by: str = ""  # the teacher who has it open
    taken_until: float = 0.0

    @property
    def message(self) -> str:
        return self.askings[0].message


def item_id(kind: ItemKind, message: str, answer: int = 0) -> str:
    """Return the id of the item that a message belongs to. Equal messages are one item from the start."""
    return digest(f"{kind} {answer} {normalized(message)}")[:12]


@dataclass(frozen=True, slots=True)
class Week:
    outcomes: dict[Outcome, int]
    waits: dict[int, int]  # how many askers heard back from a teacher after about that many seconds


def week_of(at: float) -> int:
    """Return the Unix time at which the week of another began, on Monday in UTC."""
    day, first_monday = 24 * 60 * 60, 4
    return int(at - (at - first_monday * day) % (7 * day))
