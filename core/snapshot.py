"""Everything that tutee keeps for good, at one instant. Vectors and weights are left out: the logs make them again."""

from dataclasses import dataclass

from core.chat.state import Room
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.domain.text import counted

FORMAT_VERSION = 1  # of the data in Redis, and of backups


@dataclass(frozen=True, slots=True)
class Snapshot:
    personas: list[Persona]
    logs: dict[str, list[Lesson]]  # by persona id
    rooms: dict[str, Room]  # by "platform|room"
    owner_account: str
    members: dict[str, str]
    notes: dict[str, str]

    def summary(self) -> str:
        return f"{counted(len(self.personas), 'persona')} and {counted(sum(map(len, self.logs.values())))}"
