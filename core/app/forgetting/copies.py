"""Decides what the lessons that stay in a log must lose, because of the lessons that go."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from core.app.forgetting.erasure import Erasure
from core.domain.answers import Answers
from core.domain.lessons import CHANGE_KINDS, Lesson, Turn, redact_context
from core.domain.text.plain import normalized

FORGOTTEN = "(forgotten)"  # stands in the log for a rejected reply that was erased


class Copies:
    """Is shown each lesson that stays with `add`, and then says which must change and which must go as well."""

    def __init__(self, going: Sequence[Lesson], erasure: Erasure, answers: Answers, *, spare_exchange: bool) -> None:
        """`answers` must no longer show the lessons that go."""
        self._erasure, self._answers, self._first = erasure, answers, going[0].number
        self._messages = set() if spare_exchange else {normalized(each.message) for each in going}
        self._hinted_messages = {normalized(each.message) for each in going if each.hint}
        self._untaught_replies = {normalized(each.reply) for each in going if not each.rejected} & erasure.texts
        self._edits = {each.reply: each.number for each in reversed(going) if each.kind == "edit"}
        self._has_lost_wordings = any(each.is_wording for each in going)
        self._has_lesson_left = cache(lambda message: bool(answers.log.for_message(message)))
        self._changes: list[tuple[Lesson, Lesson]] = []
        self._rejections: list[Lesson] = []
        self.orphans: list[Lesson] = []  # changes to an answer or a wording of which no lesson is left

    @property
    def texts(self) -> set[str]:
        """The texts of which a lesson's record must hold one, if it is to be affected."""
        return self._erasure.texts | self._hinted_messages | set(CHANGE_KINDS if self._has_lost_wordings else ())

    def add(self, lesson: Lesson) -> None:
        """Note how a lesson that stays must change, or that it must go as well."""
        if lesson.rejected:
            self._rejections.append(lesson)
        elif lesson.kind in CHANGE_KINDS and self._has_lost_wordings and self._is_orphan(lesson):
            self.orphans.append(lesson)
        else:
            cleaned = self._with_earlier_text(self._clean(lesson))
            self._untaught_replies.discard(normalized(cleaned.reply))
            if cleaned != lesson:
                self._changes.append((lesson, cleaned))

    def changes(self) -> list[tuple[Lesson, Lesson]]:
        """Return each lesson that must change, with what it must become."""
        untaught, changes = Erasure(self._untaught_replies if self._rejections else ()), list(self._changes)
        for lesson in self._rejections:
            cleaned = self._clean(lesson)
            if lesson.number > self._first and untaught.touches(lesson.reply):
                # The rejected reply was itself a copy. The teacher's hint stays.
                cleaned = replace(cleaned, reply=FORGOTTEN, candidates=(), trains=False)
            if cleaned != lesson:
                changes.append((lesson, cleaned))
        return changes

    def _clean(self, lesson: Lesson) -> Lesson:
        if lesson.number < self._first:
            # An earlier lesson has a message as context if that was asked before it was taught. The rest is chance.
            return replace(lesson, context=redact_context(lesson.context, self._was_not_forgotten))
        cleaned = self._erasure.lesson(lesson)
        if lesson.kind == "teaching" and self._hinted_messages and normalized(lesson.message) in self._hinted_messages:
            return replace(cleaned, candidates=())  # its offer had the hint in other words
        return cleaned

    def _with_earlier_text(self, lesson: Lesson) -> Lesson:
        """Take the text of a forgotten edit out of a wording that was added to the answer after that edit."""
        if not lesson.holds_answer_text or lesson.number < self._edits.get(lesson.reply, lesson.number + 1):
            return lesson
        current = self._answers.current(lesson)
        if current.reply == lesson.reply:
            return lesson
        candidates = tuple(text for text in lesson.candidates if text != lesson.reply)
        return replace(lesson, reply=current.reply, formatting=current.formatting, candidates=candidates)

    def _was_not_forgotten(self, turn: Turn) -> bool:
        message = normalized(turn.message)
        return message not in self._messages or self._has_lesson_left(message)

    def _is_orphan(self, change: Lesson) -> bool:
        if change.message:
            return not any(each.is_wording for each in self._answers.log.for_message(change.message))
        answer = self._answers.get(change.answer)
        return not (answer and self._answers.has_been_taught(answer))
