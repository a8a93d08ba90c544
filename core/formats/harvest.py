"""What reading a file yields: the lessons that are fit to learn, and an account of the rest."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from core.domain.lessons import Lesson
from core.domain.text import counted
from core.errors import TuteeError
from core.formats.text import excerpt, flaw, is_sound, listed

SHOWN = 5  # lessons in a preview, and places for each reason to skip


@dataclass(frozen=True, slots=True)
class Reading:
    kind: str
    lessons: list[Lesson]
    skipped: dict[str, int] = field(default_factory=dict)  # by reason
    places: dict[str, str] = field(default_factory=dict)  # by reason: "rows 4, 9"
    description: str = ""  # the persona's

    def preview(self) -> str:
        pairs = [
            f"{excerpt(lesson.message)}\n  {'✗' if lesson.rejected else '→'} {excerpt(lesson.reply)}"
            for lesson in self.lessons[:SHOWN]
        ]
        more = [f"… and {len(self.lessons) - SHOWN:,} more."] * (len(self.lessons) > SHOWN)
        return "\n".join([f"{self.kind}: {counted(len(self.lessons))}.", *pairs, *more, self.skips()]).rstrip()

    def skips(self) -> str:
        reasons = [
            f"{reason.capitalize()}: {count:,}" + (f" ({self.places[reason]})." if reason in self.places else ".")
            for reason, count in self.skipped.items()
        ]
        return " ".join([f"Skipped {sum(self.skipped.values()):,}.", *reasons]) if reasons else ""


class Harvest:
    """Where each format's reader puts what it finds."""

    def __init__(self, name: str, limit: int) -> None:
        self.name, self.limit = name, limit
        self.lessons: list[Lesson] = []
        self.unit = "line"  # what places are counted in
        self._skipped = Counter[str]()
        self._places = defaultdict[str, list[int]](list)
        self._persona = self._description = ""

    def add(self, lesson: Lesson, place: int = 0, *, exported: bool = False) -> None:
        if reason := flaw(lesson.message, lesson.reply, exported=exported):
            return self.skip(reason, place)
        if len(self.lessons) >= self.limit:
            raise TuteeError(f"{self.name} holds more than {counted(self.limit)}: split it into smaller files.")
        if not exported and (lesson.context or lesson.candidates):
            context = tuple(turn for turn in lesson.context if is_sound(turn.message) and is_sound(turn.reply))
            candidates = tuple(filter(is_sound, lesson.candidates))
            if (context, candidates) != (lesson.context, lesson.candidates):
                lesson = replace(lesson, context=context, candidates=candidates)
        return self.lessons.append(lesson)

    def skip(self, reason: str, place: int = 0) -> None:
        self._skipped[reason] += 1
        if place and len(places := self._places[reason]) <= SHOWN and place not in places:
            places.append(place)

    def belongs_to(self, persona: str, description: str = "") -> None:
        if persona and self._persona not in ("", persona):
            raise TuteeError(
                f"{self.name} holds several personas ({listed([self._persona, persona])}): "
                "export one at a time, with --persona."
            )
        self._persona, self._description = persona or self._persona, description or self._description

    def finish(self, kind: str) -> Reading:
        places = {
            reason: f"{self.unit}{'s' * (len(numbers) > 1)} {listed(map(str, numbers), SHOWN)}"
            for reason, numbers in self._places.items()
        }
        reading = Reading(kind, self.lessons, dict(self._skipped), places, self._description)
        if not self.lessons:
            raise TuteeError(
                f"{self.name} holds no lessons: each needs a message and a reply to it. {reading.skips()}".rstrip()
            )
        return reading
