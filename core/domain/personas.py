"""A persona: one taught character, who owns it and who may teach it."""

import re
from dataclasses import dataclass, field

from core.errors import TuteeError

OWNER = "owner"  # the person at the terminal, who is also the owner on Telegram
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
    description: str = ""  # the digest of the one that the file gave the persona


@dataclass(frozen=True, slots=True)
class Persona:
    id: str
    owner: str  # a person, a group or a workspace
    name: str  # unique within the owner
    creator: str = ""
    created: float = 0.0
    description: str = ""
    last: int = 0  # the number of the latest lesson ever given
    epoch: int = 0  # raised whenever the log is changed other than at its end
    changed_from: int = 0  # the first lesson that the latest such change touched
    locked: bool = False
    members_teach: bool = True
    teachers: dict[str, str] = field(default_factory=dict)  # listed people: id -> name
    shares: dict[str, Share] = field(default_factory=dict)  # by the digest of their code
    imports: tuple[Import, ...] = ()  # the latest few, the oldest first

    @property
    def qualified_name(self) -> str:
        return self.name if self.owner == OWNER else f"{self.owner}/{self.name}"


def persona_name(text: str) -> str:
    name = text.strip().lower()
    if not re.fullmatch(r"[^\s/\\:<>&@\"\x00-\x1f\x7f]{1,32}", name):
        raise TuteeError('A persona\'s name is one word of up to 32 characters, such as "faq" or "office-cat".')
    return name
