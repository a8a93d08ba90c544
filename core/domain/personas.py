"""A persona: one taught bot, who owns it and who may teach it."""

import math
import re
from dataclasses import dataclass, field
from typing import Literal

from core.domain.places import Place
from core.domain.sentences import Refusal

OWNER = "owner"  # the person at the terminal, who can also claim the bot on a platform with invitations
ERASED = "erased"  # stands for a creator who has erased themselves, since only a team's default persona has none
Kind = Literal["character", "helpdesk"]  # a helpdesk says only what it was taught, and a character also improvises
MAX_DESCRIPTION = 300
MAX_LESSONS = 250_000  # in one persona
MAX_PERSONAS = 200  # for one owner


@dataclass(frozen=True, slots=True)
class Share:
    """What a sharing code grants, and the one chat that has used it."""

    may_teach: bool
    room: str = ""


@dataclass(frozen=True, slots=True)
class Import:
    """The lessons that came in one file, by their numbers."""

    first: int
    last: int
    by: str
    description: str = ""  # the digest of the description that the file gave the persona
    has_other_teachers: bool = False  # the file was an export, and names teachers other than the importer
    made_helpdesk: bool = False  # the file was a sheet, and the persona had no lessons

    def holds(self, number: int) -> bool:
        return self.first <= number <= self.last


@dataclass(frozen=True, slots=True)
class Removal:
    """A range of lessons that the persona's next clean-up will delete from its log.

    Forgetting and importing can take seconds, so neither is one transaction. Instead the range is hidden from every
    reader: forgetting hides it and then deletes it, and importing fills it while it is hidden and then shows it.
    """

    first: int
    last: int
    reason: Literal["forgotten", "reaction undone", "unfinished import", "teacher erased", "all forgotten"]
    teachers: tuple[str, ...] = ()  # if a teacher was erased, only their lessons go, and the range stays visible

    @property
    def hides_lessons(self) -> bool:
        return self.first <= self.last and not self.teachers


@dataclass(frozen=True, slots=True)
class Persona:
    id: str
    owner: str  # a person, a group, a workspace or one private channel
    name: str  # unique within the owner
    creator: str = ""
    created: float = 0.0
    kind: Kind = "character"
    kind_is_chosen: bool = False  # by an owner, so that no default changes it
    offers_switch: bool = False  # it is from before there were kinds, and its owner has not been told of them yet
    description: str = ""
    described_by: str = ""
    locked: bool = False
    members_teach: bool = True
    teachers: dict[str, str] = field(default_factory=dict)  # listed people: id -> name
    shares: dict[str, Share] = field(default_factory=dict)  # by the digest of their code
    imports: tuple[Import, ...] = ()  # the oldest first
    teams: tuple[str, ...] = ()  # the workspaces and groups that the operator has assigned it to
    # The next five matter only in a helpdesk.
    unknown_line: str = ""  # what it says when it has no answer, in an owner's words
    contact: str = ""  # whom askers can turn to then
    is_open_to_guests: bool = False
    inbox_place: Place | None = None  # where new items appear; without it, the staff get a daily note
    noted_at: float = 0.0  # when they last got that note
    # The store keeps the rest, which describe the log.
    last: int = 0  # the highest lesson number ever given out
    last_answer: int = 0  # and the highest number of an answer
    epoch: int = 0  # raised whenever the log is changed other than at its end
    changes: tuple[int, ...] = ()  # for each of the latest such changes, the first lesson that it touched
    removals: tuple[Removal, ...] = ()

    @property
    def qualified_name(self) -> str:
        return self.name if self.owner == OWNER else f"{self.owner}/{self.name}"

    def first_change_since(self, epoch: int) -> float:
        """Return the lowest lesson number that may have changed since that epoch, or infinity if none has."""
        count = self.epoch - epoch
        if count == 0:
            return math.inf
        return min(self.changes[-count:]) if 0 < count <= len(self.changes) else 0

    def visible_ranges(self, first: int = 1, last: int | None = None) -> list[tuple[int, int]]:
        """Return the ranges of lesson numbers, from `first` to `last`, that no removal hides."""
        last = self.last if last is None else min(last, self.last)
        ranges = []
        for start, end in sorted((each.first, each.last) for each in self.removals if each.hides_lessons):
            ranges.append((first, min(start - 1, last)))
            first = max(first, end + 1)
        return [(start, end) for start, end in (*ranges, (first, last)) if start <= end]


def persona_name(text: str) -> str:
    """Return the text as a persona's name, or refuse it."""
    name = text.strip().lower()
    if not re.fullmatch(r"[^\s/\\:<>&@\"\x00-\x1f\x7f]{1,32}", name):
        raise Refusal("persona.bad_name")
    return name
