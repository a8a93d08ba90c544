"""Plans the import of a sheet, by comparing each row with what was last imported for its question."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from core.chat.importing.copying import copy_with
from core.chat.importing.numbering import AnswerNumbers
from core.chat.importing.questions import Question, has_text_of
from core.chat.importing.report import Report
from core.domain.answers import Answers, required_turn
from core.domain.lessons import Lesson, Source, Turn
from core.domain.text.phrases import is_general_reply
from core.domain.text.plain import normalized

Key = tuple[str, str]  # a normalized question, and the turn that it must follow if it is a follow-up


@dataclass(frozen=True, slots=True)
class _Row:
    """A row whose question the log has."""

    lesson: Lesson
    key: Key
    question: Question
    before: Lesson | None  # the log's lesson that has the row's text, or that a changed row takes the place of
    answer: int  # the present number of that lesson's answer, or 0 if it is retired


class SheetPlanner:
    """Works out `lessons` and `report` for one sheet. The log and its answers stay as they were before the import."""

    def __init__(self, answers: Answers, numbers: AnswerNumbers) -> None:
        self.lessons: list[Lesson] = []
        self.report = Report()
        self._answers, self._numbers = answers, numbers
        self._edits: dict[int, Lesson] = {}  # by answer: the row whose text it takes
        self._corrected: dict[int | str, int] = {}  # by declared answer or by text: unchanged rows' corrected answers
        self._held_answers: set[int] = set()  # those that the sheet has a row for
        self._held_wordings: dict[Key, set[int]] = defaultdict(set)  # by question: the answers of its rows
        self._replaced: set[Key] = set()  # the questions for which the import replaces every reply

    def plan(self, rows: Sequence[Lesson], log: Sequence[Lesson], *, sync: bool) -> None:
        """Plan the edits first, so that the other rows join answers by the texts that those will have."""
        if not log:  # a first import, which has nothing to compare its rows with
            self._add(rows, [self._numbers.for_wording(row, row.answer) for row in rows])
            self.report.learned, self.report.is_synced = len(rows), sync
            return
        with_lessons = [(row, self._answers.log.for_message(row.message)) for row in rows]
        settled, by_question = self._settled_answers(with_lessons), defaultdict[Key, list[Lesson]](list)
        for row, lessons in with_lessons:
            if lessons and lessons[0].answer not in settled:
                by_question[_key(row)].append(row)
            elif lessons and row.answer:
                self._numbers.note(lessons[0].answer, row, row.answer)
        new = [row for row, lessons in with_lessons if not lessons]
        unchanged, changed = self._compare(by_question)
        for each in changed:
            self._edit(each)
        self._keep(unchanged, may_be_joined=bool(changed or new))
        self._change(changed)
        self._add(new, [self._answer_for(row, is_new=True) for row in new])
        self.report.learned = len(self.report.added) + len(self.report.changed)
        self.report.known = len(rows) - self.report.learned
        self._find_missing((each for each in log if each.answer not in settled), sync=sync)

    def _add(self, rows: Sequence[Lesson], answers: Sequence[int]) -> None:
        """Teach the rows whose questions are new, each for its answer."""
        self.lessons += (copy_with(row, answer=answer) for row, answer in zip(rows, answers, strict=True))
        self.report.added += (row.turn for row in rows)

    def _settled_answers(self, rows: list[tuple[Lesson, Sequence[Lesson]]]) -> set[int]:
        """Return the answers that nothing has changed since their import, in the log or in the sheet.

        Each row comes with the log's lessons for its question. Finding these first keeps a large sheet quick.
        """
        log, same_rows, unsettled = self._answers.log, set[int](), set[int]()  # `same_rows` has their lessons' numbers
        for row, lessons in rows:
            if len(lessons) == 1 and not row.context and not lessons[0].context and has_text_of(row, lessons[0]):
                same_rows.add(lessons[0].number)
            else:
                unsettled.update(each.answer for each in lessons)
        answers = {lessons[0].answer for _, lessons in rows if lessons and lessons[0].is_wording} - unsettled - {0}
        return {x for x in answers if not log.changes_of(x) and all(y.number in same_rows for y in log.wordings_of(x))}

    def _compare(self, by_question: dict[Key, list[Lesson]]) -> tuple[list[_Row], list[_Row]]:
        """Return the unchanged rows and the others. Those are paired, in order, with the replies that no row has."""
        unchanged, changed = [], []
        for key, rows in by_question.items():
            question, others = Question(self._answers, rows[0]), []
            for row in _rows_that_count(rows):
                if match := question.match(row):
                    unchanged.append(self._row(row, key, question, match))
                else:
                    others.append(row)
            if others:
                held = self._held_wordings[key]
                left = (x for x in question.imported or question.given if question.answer_of(x) not in held)
                changed += [self._row(row, key, question, next(left, None)) for row in others]
        return unchanged, changed

    def _row(self, row: Lesson, key: Key, question: Question, before: Lesson | None) -> _Row:
        """Return a row together with its answer, and note that the sheet holds that answer."""
        answer = self._answers.get(before.answer) if before else None
        if answer:
            self._held_answers.add(answer.number)
            self._held_wordings[key].add(answer.number)
        return _Row(row, key, question, before, answer.number if answer and not answer.is_retired else 0)

    def _edit(self, row: _Row) -> None:
        """Give a changed row's answer the row's text, unless an earlier row has given it one."""
        answer, lesson = self._answers.get(row.answer), row.lesson
        if not answer or answer.number in self._edits:
            return
        self._edits[answer.number] = lesson
        self._numbers.note_edit(answer.number)
        self._numbers.note(answer.number, lesson, lesson.answer)
        if (answer.text, answer.formatting) != (lesson.reply, lesson.formatting):
            self.lessons.append(_edit(answer.number, lesson, "sheet"))

    def _takes_text_of(self, answer: int, row: Lesson) -> bool:
        return answer in self._edits and has_text_of(row, self._edits[answer])

    def _keep(self, rows: list[_Row], *, may_be_joined: bool) -> None:
        """Leave the unchanged rows' questions as they are answered now, also where another row edits their answer."""
        copies: dict[int, int] = {}  # by edited answer: the new answer that keeps its text
        for row in rows:
            question, number = row.question, row.answer
            if number in self._edits and not self._takes_text_of(number, row.lesson):
                if question.gives(number):
                    number = self._move_to_copy(row, copies)
                else:
                    if any(each.rejected for each in question.lessons):  # a rejection holds only for the old text
                        self.lessons.append(_detachment(row.lesson, number, "chat"))
                    number = 0
            if row.before not in question.given and not self._takes_text_of(row.answer, row.lesson):
                self.report.kept_corrections += 1
            if number and may_be_joined:
                self._let_join(row, number)

    def _let_join(self, row: _Row, number: int) -> None:
        """Let the rows that are the same answer as an unchanged row join the answer with this number."""
        answer, lesson = self._answers.get(row.answer), row.lesson
        if (answer and answer.text == lesson.reply) or self._takes_text_of(number, lesson):
            self._numbers.note(number, lesson, lesson.answer)
        elif lesson.answer or not is_general_reply(lesson.reply):
            self._corrected.setdefault(lesson.answer or lesson.reply, number)

    def _move_to_copy(self, row: _Row, copies: dict[int, int]) -> int:
        """Move an unchanged row's question to a copy of its answer, and return the number of the copy."""
        present = next(each for each in row.question.given if each.answer == row.answer)
        # An imported question keeps the row's text as its last import, even if a chat has since edited the answer.
        wording = row.lesson if row.question.imported and row.before != present else present
        source: Source = "sheet" if row.question.imported else present.source
        is_first = row.answer not in copies
        number = copies[row.answer] = copies.get(row.answer) or self._numbers.new()
        moved = replace(row.lesson, reply=wording.reply, formatting=wording.formatting, source=source, trains=False)
        self._write(row, moved, number, is_variant=len(row.question.given) > 1)
        if is_first and wording is not present:
            self.lessons.append(_edit(number, present, "chat"))
        return number

    def _change(self, rows: list[_Row]) -> None:
        """Write a lesson for each changed row, which is from now on what was last imported for its question."""
        written: set[Key] = set()
        for row in rows:
            question, lesson = row.question, row.lesson
            own = (*(each.answer for each in question.given), row.answer)
            number = next((x for x in own if self._takes_text_of(x, lesson)), 0)
            number = number or self._answer_for(lesson, is_new=not row.before)
            others = {each.answer for each in question.given} - {row.answer, number}
            if not question.gives(row.answer):
                others &= self._held_wordings[row.key]  # the rest came from a chat in place of this row's reply
            self._report_change(row, replaced=[each for each in question.given if each.answer not in others])
            is_variant = bool(others) or row.key in written or self._has_other_import(row)
            self._write(row, lesson, number, is_variant=is_variant)
            written.add(row.key)

    def _has_other_import(self, row: _Row) -> bool:
        """Say whether the question has another row whose last import must stay on record."""
        held = self._held_wordings[row.key]
        return any(x is not row.before and row.question.answer_of(x) in held for x in row.question.imported)

    def _report_change(self, row: _Row, replaced: list[Lesson]) -> None:
        (self.report.changed if row.before else self.report.added).append(row.lesson.turn)
        if row.before and not (row.question.imported and any(has_text_of(row.before, x) for x in replaced)):
            self.report.overruled.append(Turn(row.lesson.message, replaced[-1].reply if replaced else ""))

    def _write(self, row: _Row, lesson: Lesson, answer: int, *, is_variant: bool) -> None:
        """Teach a lesson in place of the row's earlier reply. A variant leaves the question's other replies alone."""
        earlier = row.question.answer_of(row.before) if row.before else 0
        if not is_variant:
            self._replaced.add(row.key)
        elif earlier not in (0, answer):
            self.lessons.append(_detachment(lesson, earlier, lesson.source))
        self.lessons.append(replace(lesson, answer=answer, is_variant=is_variant))
        self._held_wordings[row.key].add(answer)

    def _answer_for(self, row: Lesson, *, is_new: bool) -> int:
        """Return the answer for a row that has none. A new question gets the correction that its text has had."""
        if is_new and (number := self._corrected.get(row.answer or row.reply) or self._corrected_in_log(row)):
            self.report.kept_corrections += 1
        else:
            number = self._numbers.for_wording(row, row.answer)
        self._held_answers.add(number)
        return number

    def _corrected_in_log(self, row: Lesson) -> int:
        """Return the answer that was last imported with a row's text, if only chats have changed that since, or 0."""
        latest = next((x for x in self._answers.log.with_text(row.reply) if x.source == "sheet"), None)
        if not latest or not has_text_of(row, latest) or is_general_reply(row.reply):
            return 0
        answer = self._answers.get(latest.answer)
        if not answer or answer.is_retired or answer.number in self._edits or answer.text == row.reply:
            return 0
        later = {each.source for each in answer.changes if each.number > latest.number}
        return answer.number if later and "sheet" not in later else 0

    def _find_missing(self, log: Iterable[Lesson], *, sync: bool) -> None:
        """List the imported answers and wordings that the sheet lacks, and with `sync` take them away."""
        answers, removals = self._answers, list[Lesson]()
        is_missing: dict[int, bool] = dict.fromkeys(self._held_answers, False)
        for lesson in log:
            if lesson.source != "sheet" or not lesson.is_wording or not (answer := answers.get(lesson.answer)):
                continue
            if answer.is_retired:
                continue
            if answer.number not in is_missing:
                wording = next(answers.wordings(answer), None) if answer.origin.source == "sheet" else None
                is_missing[answer.number] = bool(wording)
                if wording:
                    self.report.missing_answers.append(wording.turn)
                    removals.append(Lesson("", "", kind="retirement", answer=answer.number, source="sheet"))
            if is_missing[answer.number] or (key := _key(lesson)) in self._replaced:
                continue
            if answer.number not in self._held_wordings[key]:
                self._held_wordings[key].add(answer.number)  # so that it is listed once
                question = Question(answers, lesson)
                if question.gives(answer.number) and question.came_from_sheet(answer.number):
                    self.report.missing_wordings.append(Turn(lesson.message, answer.text))
                    removals.append(_detachment(lesson, answer.number, "sheet"))
        self.report.is_synced = sync
        if sync:
            self.lessons += removals


def _key(lesson: Lesson) -> Key:
    return normalized(lesson.message), required_turn(lesson)


def _rows_that_count(rows: list[Lesson]) -> list[Lesson]:
    """Return the last of one question's rows, with those that it is a variant of, and each text once."""
    if len(rows) == 1:
        return rows
    first = max((index for index, row in enumerate(rows) if not row.is_variant), default=0)
    return list({(row.reply, row.formatting): row for row in rows[first:]}.values())


def _edit(answer: int, text: Lesson, source: Source) -> Lesson:
    return Lesson("", text.reply, kind="edit", answer=answer, formatting=text.formatting, source=source)


def _detachment(wording: Lesson, answer: int, source: Source) -> Lesson:
    return Lesson(wording.message, "", wording.context, kind="detachment", answer=answer, source=source)
