"""The entries that a backup consists of, in any version of the format."""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.domain.text.plain import counted


@dataclass(frozen=True, slots=True)
class LessonEntry:
    persona_id: str
    lesson: Lesson


@dataclass(frozen=True, slots=True)
class RoomEntry:
    name: str  # "platform|room"
    record: dict[str, Any]


@dataclass(frozen=True, slots=True)
class OwnerEntry:
    account: str  # the person id with which the owner has claimed the bot


@dataclass(frozen=True, slots=True)
class FieldEntry:
    """One field of a named table, such as "members". The table is a persona's own if `persona_id` is set."""

    table: str
    name: str
    value: str
    persona_id: str = ""


@dataclass(frozen=True, slots=True)
class Totals:
    personas: int
    lessons: int

    def __str__(self) -> str:
        return f"{counted(self.personas, 'persona')} and {counted(self.lessons)}"


@dataclass(frozen=True, slots=True)
class LogStart:
    """Says whose lessons follow in the file."""

    persona_id: str


Entry = Persona | LessonEntry | RoomEntry | OwnerEntry | FieldEntry
# The tag that names each kind of line in a file, other than a lesson.
TAGS: dict[type, str] = {
    RoomEntry: "room",
    OwnerEntry: "owner",
    FieldEntry: "field",
    LogStart: "log",
    Persona: "persona",
    Totals: "end",
}
ADAPTERS: dict[type, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in (*TAGS, Lesson)}
