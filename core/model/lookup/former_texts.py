"""Keeps the texts that answers no longer have, so that a model which was trained on one never offers it again."""

from collections.abc import Iterable

from core.domain.answers import Answers
from core.domain.lessons import Lesson
from core.domain.text.plain import normalized


class FormerTexts:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._unread: set[int] = set()  # the answers that were edited, merged or retired since the last reading
        self._spellings: dict[str, set[str]] = {}  # by normalized text, every text that such answers have had
        self._former: frozenset[str] | None = frozenset()  # None if it must be worked out again

    def add(self, lessons: Iterable[Lesson]) -> None:
        """Take note of the next lessons of the log."""
        for lesson in lessons:
            if lesson.changed_answers:
                self._unread.update(lesson.changed_answers)
                self._former = None
            elif self._spellings and (spellings := self._spellings.get(normalized(lesson.reply))):
                spellings.add(lesson.reply)  # The text may have been taught again.
                self._former = None

    def normalized_texts(self) -> frozenset[str]:
        """Return the earlier texts of answers and those of retired ones, unless a standing answer has the text too."""
        if self._former is None:
            log = self._answers.log
            while self._unread:
                number = self._unread.pop()
                for text in {each.reply for each in (*log.wordings_of(number), *log.changes_of(number)) if each.reply}:
                    self._spellings.setdefault(normalized(text), set()).add(text)
            self._former = frozenset(key for key, texts in self._spellings.items() if not any(map(self._stands, texts)))
        return self._former

    def _stands(self, text: str) -> bool:
        answers = (self._answers.get(lesson.answer) for lesson in self._answers.log.with_text(text))
        return any(answer and answer.text == text and not answer.is_retired for answer in answers)
