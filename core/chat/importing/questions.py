"""What a log says of one of a sheet's questions: what was last imported for it, and what chats have done since."""

import math
from collections.abc import Iterator

from core.domain.answers import Answers, required_turn
from core.domain.lessons import Lesson


def has_text_of(row: Lesson, lesson: Lesson) -> bool:
    """Say whether a row has a lesson's reply. A row with no formatting needs only its words, as a CSV export has.

    Line ends and outer spaces do not count, since editors and spreadsheets change them when they save.
    """
    has_words = row.reply == lesson.reply or row.reply.strip().splitlines() == lesson.reply.strip().splitlines()
    return has_words and (not row.formatting or set(row.formatting) == set(lesson.formatting))


class Question:
    """One question in one log. Its lists hold several lessons only if it has variants."""

    def __init__(self, answers: Answers, asked: Lesson) -> None:
        self._answers, turn = answers, required_turn(asked)
        self.lessons = [each for each in answers.log.for_message(asked.message) if required_turn(each) == turn]
        self.given = answers.given_for(asked)  # with the numbers and texts that their answers have now
        self.imported = self._last_imported()  # with the texts that the sheet had

    def answer_of(self, lesson: Lesson) -> int:
        """Return the number that a lesson's answer has now, after any merges."""
        answer = self._answers.get(lesson.answer)
        return answer.number if answer else 0

    def gives(self, answer: int) -> bool:
        return any(each.answer == answer for each in self.given)

    def came_from_sheet(self, answer: int) -> bool:
        """Say whether a sheet, and not a chat, first made this question a wording of an answer."""
        return next(x for x in self.lessons if x.is_wording and self.answer_of(x) == answer).source == "sheet"

    def match(self, row: Lesson) -> Lesson | None:
        """Return a lesson that shows a row to be unchanged, or None if the row is new or has changed."""
        for lessons in (self.given, self.imported, self._texts_since_import()):
            for lesson in lessons:
                if has_text_of(row, lesson):
                    return lesson
        return None

    def _last_imported(self) -> list[Lesson]:
        """Return the latest sheet's lessons, apart from those that a sheet has since taken away."""
        by_answer: dict[int, Lesson] = {}
        for lesson in self.lessons:
            if lesson.source != "sheet":
                continue
            if lesson.kind == "detachment":
                by_answer.pop(self.answer_of(lesson), None)
            elif lesson.is_variant:
                by_answer[self.answer_of(lesson)] = lesson
            elif lesson.is_wording:
                by_answer = {self.answer_of(lesson): lesson}
        return [lesson for lesson in by_answer.values() if not self._was_retired_by_sheet(lesson)]

    def _was_retired_by_sheet(self, lesson: Lesson) -> bool:
        answer = self._answers.get(lesson.answer)
        if not answer or not answer.is_retired:
            return False
        return next(x for x in reversed(answer.changes) if x.kind == "retirement").source == "sheet"

    def _texts_since_import(self) -> Iterator[Lesson]:
        """Yield the lessons that have given the question a text since its last import, which an old export may hold."""
        latest = max((each.number for each in self.lessons if each.source == "sheet"), default=0)
        since = min((each.number for each in self.imported), default=latest)
        for index, lesson in enumerate(self.lessons):
            if lesson.number < since or not lesson.is_wording or self._was_retired_by_sheet(lesson):
                continue
            if lesson.source != "sheet":
                yield lesson
            elif lesson not in self.imported:
                continue
            has_left = not self.gives(self.answer_of(lesson)) and index + 1 < len(self.lessons)
            until = self.lessons[index + 1].number if has_left else math.inf
            yield from self._edits_in_chat(lesson.answer, lesson.number, until)

    def _edits_in_chat(self, answer: int, since: int, until: float) -> Iterator[Lesson]:
        for change in self._answers.log.changes_of(answer):
            if since < change.number < until and change.holds_answer_text and change.source != "sheet":
                yield change
            if change.merged == answer:
                yield from self._edits_in_chat(change.answer, max(since, change.number), until)
