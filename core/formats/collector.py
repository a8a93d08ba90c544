"""Collects the lessons that a reader finds in a file, and counts what cannot be imported."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from core.domain.lessons import Lesson, LessonKind
from core.domain.text.formatting import Formatting
from core.domain.text.plain import counted
from core.errors import TuteeError
from core.formats import limits
from core.formats.text import excerpt, join_names, reason_to_skip

SHOWN = 5  # how many lessons a preview shows, and how many places a report gives for each reason


@dataclass(frozen=True, slots=True)
class Reading:
    """The result of reading a file: its lessons, and an account of what was left out.

    A file that lists questions and answers gives lessons whose source is "sheet", and any other gives "file". Only
    tutee's own JSON Lines keep each lesson's source. Lessons that the file declares to be one answer share a positive
    `answer`, which means nothing outside the file. In other lessons it is 0.
    """

    kind: str  # the name of the file's format
    lessons: list[Lesson]
    skipped: dict[str, int] = field(default_factory=dict)  # how many entries were skipped, by reason
    places: dict[str, str] = field(default_factory=dict)  # where each reason applied, such as "rows 4, 9"
    description: str = ""  # the persona's description, if the file has one
    trimmed: dict[str, int] = field(default_factory=dict)  # how many lessons lost a part, by the part's description

    def preview(self) -> str:
        """Describe the file for a dry run: its format, its first lessons and what was left out."""
        lines = [f"{self.kind}: {counted(len(self.lessons))}."]
        for lesson in self.lessons[:SHOWN]:
            if lesson.is_wording or lesson.rejected:
                lines += [excerpt(lesson.message), f"  {'✗' if lesson.rejected else '→'} {excerpt(lesson.reply)}"]
            else:
                lines.append(f"({lesson.kind} of answer {lesson.answer})")
        if len(self.lessons) > SHOWN:
            lines.append(f"… and {len(self.lessons) - SHOWN:,} more.")
        return "\n".join([*lines, self.skips()]).rstrip()

    def skips(self) -> str:
        """Say what was left out, why and where. Return an empty string if nothing was."""
        sentences = [f"Skipped {sum(self.skipped.values()):,}."] if self.skipped else []
        sentences += [f"{why.capitalize()}: {count:,}{self._where(why)}." for why, count in self.skipped.items()]
        sentences += [
            f"Kept {counted(count)} without {part}{self._where(part)}." for part, count in self.trimmed.items()
        ]
        return " ".join(sentences)

    def _where(self, reason: str) -> str:
        return f" ({self.places[reason]})" if reason in self.places else ""


class ImportCollector:
    """Takes the lessons that a format's reader finds, and holds each of them to the limits.

    A `place` is the number of a line or row, counted from 1. It is 0 where a format has no such numbers.
    """

    def __init__(self, name: str, limit: int) -> None:
        self.name = name  # the file's name, for error messages
        self.limit = limit  # the most lessons that the file may hold
        self.lessons: list[Lesson] = []
        self.unit = "line"  # what the report calls a place
        self._skipped = Counter[str]()
        self._trimmed = Counter[str]()
        self._places = defaultdict[str, list[int]](list)
        self._persona = self._description = ""
        self._last_answer = 0
        self._merged: set[int] = set()  # the answers that have become part of another

    def add(self, lesson: Lesson, place: int = 0, *, exported: bool = False) -> None:
        """Keep a lesson, or count it as skipped. `exported` says that tutee wrote the file."""
        if reason := reason_to_skip(lesson.message, lesson.reply, lesson.kind, exported=exported):
            self.skip(reason, place)
            return
        if len(self.lessons) >= self.limit:
            raise TuteeError(f"{self.name} holds more than {counted(self.limit)}: split it into smaller files.")
        if lesson.merged:
            if not self._merged.isdisjoint((lesson.answer, lesson.merged)):  # such merges could go round in a circle
                raise TuteeError(f"{self.name}, line {place} merges an answer that is merged already: remove it.")
            self._merged.add(lesson.merged)
        lesson, left_out = limits.trim(lesson, exported=exported)
        for part in left_out:
            self.note_left_out(part, place)
        self.lessons.append(lesson)

    def add_answer(
        self,
        wordings: Sequence[str],
        replies: Sequence[tuple[str, Formatting]],
        place: int = 0,
        kind: LessonKind = "teaching",
    ) -> None:
        """Keep a lesson for each wording of one entry in a sheet. Several replies become variants."""
        wordings = [text for text in wordings if text] or [""]
        replies = [reply for reply in dict.fromkeys(replies) if reply[0]] or [("", ())]
        before = len(self.lessons)
        for text, formatting in replies:
            answer = self.new_answer() if len(wordings) > 1 or len(replies) > 1 else 0
            is_variant = len(self.lessons) > before
            for wording in wordings:
                lesson = Lesson(
                    wording,
                    text,
                    kind=kind,
                    answer=answer,
                    formatting=formatting,
                    is_variant=is_variant,
                    source="sheet",
                )
                self.add(lesson, place)

    def new_answer(self) -> int:
        """Return a number that no answer of this file has yet."""
        self._last_answer += 1
        return self._last_answer

    def note_left_out(self, part: str, place: int) -> None:
        """Count a lesson that is kept without the part that is described."""
        self._trimmed[part] += 1
        self._note_place(part, place)

    def skip(self, reason: str, place: int = 0) -> None:
        """Count an entry of the file that gives no lesson."""
        self._skipped[reason] += 1
        self._note_place(reason, place)

    def set_persona(self, persona: str, description: str = "") -> None:
        """Note which persona an exported lesson came from, and refuse a file that holds more than one."""
        if persona and self._persona not in ("", persona):
            raise TuteeError(
                f"{self.name} holds several personas ({join_names([self._persona, persona])}): "
                "export one at a time, with --persona."
            )
        self._persona, self._description = persona or self._persona, description or self._description

    def finish(self, kind: str) -> Reading:
        """Return all that was collected from a file in the format `kind`, or refuse the file if it gave no lesson."""
        places = {}
        for reason, numbers in self._places.items():
            unit = self.unit if len(numbers) == 1 else f"{self.unit}s"
            places[reason] = f"{unit} {join_names(map(str, numbers), SHOWN)}"
        reading = Reading(kind, self.lessons, dict(self._skipped), places, self._description, dict(self._trimmed))
        if not self.lessons:
            raise TuteeError(
                f"{self.name} holds no lessons: each needs a message and a reply to it. {reading.skips()}".rstrip()
            )
        return reading

    def _note_place(self, reason: str, place: int) -> None:
        """Remember the first places of a reason. One more is kept than is shown, so the report can end in "…"."""
        if place and len(places := self._places[reason]) <= SHOWN and place not in places:
            places.append(place)
