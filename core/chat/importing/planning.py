"""Plans an import: works out which lessons a file adds to a log, and changes nothing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from core.chat.importing.copying import copy_with
from core.chat.importing.numbering import AnswerNumbers
from core.chat.importing.other_files import plan_export, plan_file
from core.chat.importing.report import Report
from core.chat.importing.sheets import SheetPlanner
from core.domain.answers import Answers, LogInMemory
from core.domain.lessons import Lesson
from core.domain.personas import MAX_LESSONS, Kind, Persona
from core.domain.places import Person
from core.domain.sentences import Refusal
from core.domain.text.plain import normalized

VOICE_STEPS = 100  # a voice has settled by then, and each step takes a good part of a second


@dataclass(frozen=True, slots=True)
class ImportOptions:
    sync: bool = False  # also retire and detach what a sheet no longer holds
    kind: Kind | None = None  # the persona's kind from now on


@dataclass(frozen=True, slots=True)
class Target:
    """The persona that a file is for, as it is when the plan is made."""

    persona: Persona
    by: Person  # whose lessons the file's become
    has_memory: bool  # without memory no persona can be a helpdesk


@dataclass(frozen=True)
class Plan:
    target: Target
    lessons: list[Lesson]  # not yet numbered or signed; their new answers follow the target's `last_answer`
    new_answers: int  # how many numbers those take
    report: Report
    _file: Sequence[Lesson]
    _log: Sequence[Lesson]
    _answers: Answers

    def numbered(self, persona: Persona, now: float) -> Iterator[Lesson]:
        """Yield the lessons as they are stored at the end of a persona's log, which may have grown since the plan."""
        by, last_old = self.target.by, self.target.persona.last_answer

        def moved(answer: int) -> int:
            return answer + persona.last_answer - last_old if answer > last_old else answer

        trainable = [index for index, x in enumerate(self.lessons) if x.trains and (x.is_wording or x.rejected)]
        sample = {trainable[step * len(trainable) // VOICE_STEPS] for step in range(VOICE_STEPS) if trainable}
        # One with a number was exported. It takes the step that it took then, so the voice comes out the same.
        sample.update(index for index in trainable if self.lessons[index].number)
        for index, lesson in enumerate(self.lessons):
            yield copy_with(
                lesson,
                teacher=lesson.teacher or by.id,
                teacher_name=lesson.teacher_name if lesson.teacher else by.name,
                at=lesson.at or now,
                number=persona.last + 1 + index,
                trains=index in sample,
                answer=moved(lesson.answer),
                merged=moved(lesson.merged),
                replaces=moved(lesson.replaces),
            )

    def is_outdated(self, persona: Persona, taught_since: Iterable[Lesson]) -> bool:
        """Say whether a message or an answer that the plan depends on has been taught, changed or forgotten since.

        No clean-up may have run since the plan was made, so that the persona still lists all that it has forgotten.
        """
        forgotten = [
            lesson
            for removal in persona.removals
            if removal.first <= self.target.persona.last
            for lesson in self._log
            if removal.first <= lesson.number <= removal.last
            and (not removal.teachers or lesson.teacher in removal.teachers)
        ]
        changes = [(each.message, each.changed_answers) for each in taught_since]
        changes += [(each.message, (each.answer, each.merged)) for each in forgotten]
        return any(
            (message and normalized(message) in self._messages) or not self._old_answers.isdisjoint(answers)
            for message, answers in changes
        )

    @cached_property
    def _messages(self) -> set[str]:
        return {normalized(each.message) for each in (*self._file, *self.lessons)}

    @cached_property
    def _old_answers(self) -> set[int]:
        """The numbers of the persona's answers that the plan has compared the file with, or that it changes."""
        compared = (each for each in self._log if each.message and normalized(each.message) in self._messages)
        named = {number for each in (*compared, *self.lessons) for number in (each.answer, each.merged)}
        old = {number for number in named if 0 < number <= self.target.persona.last_answer}
        return old | {answer.number for answer in map(self._answers.get, old) if answer}


def plan(target: Target, log: Sequence[Lesson], lessons: Sequence[Lesson], options: ImportOptions) -> Plan:
    """Return what a file's lessons add to the target's log. Refuse an import that cannot be done."""
    answers = Answers(LogInMemory(log))
    numbers = AnswerNumbers(answers, target.persona.last_answer)
    is_export = any(each.number for each in lessons)
    is_sheet = bool(lessons) and not is_export and all(x.source == "sheet" and x.is_wording for x in lessons)
    if is_sheet:
        planner = SheetPlanner(answers, numbers)
        planner.plan(lessons, log, sync=options.sync)
        new, report = planner.lessons, planner.report
    elif options.sync:
        raise Refusal("files.sync_needs_sheet")
    else:
        new = plan_export(lessons, log, numbers) if is_export else plan_file(lessons, log, numbers, target.by)
        report = Report(learned=len(new), known=max(len(lessons) - len(new), 0))
    if new and (total := len(log) + len(new)) > MAX_LESSONS:
        raise Refusal("files.too_many_lessons", limit=MAX_LESSONS, total=total)
    kind = _kind(target, options, starts_with_sheet=is_sheet and not log)
    report.new_kind, report.is_kind_chosen = kind if kind != target.persona.kind else None, bool(options.kind)
    return Plan(target, new, numbers.last - target.persona.last_answer, report, lessons, log, answers)


def _kind(target: Target, options: ImportOptions, *, starts_with_sheet: bool) -> Kind:
    """Return the kind that the persona has after the import."""
    if options.kind == "helpdesk" and not target.has_memory:
        raise Refusal("files.helpdesk_needs_memory")
    if starts_with_sheet and target.has_memory and not target.persona.kind_is_chosen:
        return options.kind or "helpdesk"
    return options.kind or target.persona.kind
