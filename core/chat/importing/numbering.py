"""Gives the lessons of one import the numbers of their answers."""

from dataclasses import replace

from core.domain.answers import Answers
from core.domain.lessons import Lesson
from core.domain.text.formatting import Formatting
from core.domain.text.phrases import is_general_reply


class AnswerNumbers:
    """Finds the answer that a lesson from a file joins, among the persona's and those that the import makes.

    A file can declare that some of its lessons are one answer, by giving them the same `answer` number of its own.
    """

    def __init__(self, answers: Answers, last_answer: int) -> None:
        self.last = last_answer  # the highest number that has been given out
        self._answers = answers
        self._edited: set[int] = set()
        self._by_text: dict[tuple[str, Formatting], int] = {}
        self._by_declared: dict[int, int] = {}

    def new(self) -> int:
        self.last += 1
        return self.last

    def for_wording(self, lesson: Lesson, declared: int = 0) -> int:
        """Return the number of the answer that a wording joins, or else a new one. Its own `answer` is ignored."""
        number = self._by_declared.get(declared) or self._in_import(lesson) or self._in_log(lesson) or self.new()
        self.note(number, lesson, declared)
        return number

    def note(self, number: int, lesson: Lesson, declared: int = 0) -> None:
        """Let later wordings with the lesson's text, or of the same declared answer, join this answer."""
        if declared:
            self._by_declared.setdefault(declared, number)
        self._by_text.setdefault((lesson.reply, lesson.formatting), number)

    def note_edit(self, number: int) -> None:
        """Stop wordings from joining an answer by the text that the import takes from it."""
        self._edited.add(number)

    def _in_import(self, lesson: Lesson) -> int:
        number = self._by_text.get((lesson.reply, lesson.formatting), 0)
        return 0 if number and is_general_reply(lesson.reply) else number

    def _in_log(self, lesson: Lesson) -> int:
        if not any(self._answers.log.with_text(lesson.reply)):
            return 0
        answer = self._answers.answer_to_join(replace(lesson, answer=0))
        return answer.number if answer and answer.number not in self._edited else 0
