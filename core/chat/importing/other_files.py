"""Plans the import of a file that is not a sheet: a data set, a chat's history, or tutee's own export."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from core.chat.importing.numbering import AnswerNumbers
from core.domain.answers import required_turn
from core.domain.lessons import Lesson
from core.domain.places import Person
from core.domain.standing import by_message, standing
from core.domain.text.plain import normalized

MAX_KEPT_NUMBER = 10**7  # an export with a higher number of an answer is numbered afresh, so that numbers never run out


def plan_file(lessons: Sequence[Lesson], log: Sequence[Lesson], numbers: AnswerNumbers, by: Person) -> list[Lesson]:
    """Return the lessons that the log lacks, then those that it has overruled, as the file has the last word."""
    lessons = [each for each in lessons if each.is_wording or each.rejected]
    new = [lesson for lesson, copy in _with_copies(lessons, log) if not copy]
    if len(new) < len(lessons):
        merged = by_message((*log, *new))
        for message, group in by_message(lessons).items():
            if len(merged[message]) > 1:
                new += _overruled(*(standing([_signed(x, by) for x in part]) for part in (group, merged[message])))
    drafts = (replace(each, answer=0, merged=0, replaces=0, source="file") for each in new)
    return list(_with_answers(zip(drafts, (each.answer for each in new), strict=True), numbers))


def plan_export(lessons: Sequence[Lesson], log: Sequence[Lesson], numbers: AnswerNumbers) -> list[Lesson]:
    """Return the lessons of an export that the log lacks, with the numbers that their answers have in this persona."""
    renumbered, new = {0: 0}, []
    for lesson, copy in _with_copies(lessons, log):
        if not copy:
            new.append(lesson)
            continue
        for theirs, ours in ((lesson.answer, copy.answer), (lesson.merged, copy.merged)):
            if ours:
                renumbered.setdefault(theirs, ours)
    unknown = sorted({number for x in new for number in (x.answer, x.merged, x.replaces)} - renumbered.keys())
    if unknown and not numbers.last and unknown[0] > 0 and unknown[-1] <= MAX_KEPT_NUMBER:
        renumbered |= {number: number for number in unknown}
        numbers.last = unknown[-1]
    else:
        renumbered |= {number: numbers.new() for number in unknown}
    drafts = (
        replace(x, answer=renumbered[x.answer], merged=renumbered[x.merged], replaces=renumbered[x.replaces])
        for x in new
        if x.answer or x.is_wording or x.rejected
    )
    return list(_with_answers(((each, 0) for each in _without_circular_merges(drafts, log)), numbers))


def _with_copies(lessons: Sequence[Lesson], log: Sequence[Lesson]) -> Iterator[tuple[Lesson, Lesson | None]]:
    """Yield each of a file's lessons with its copy in the log, or with None. No copy serves twice."""
    has_times = all(each.at for each in lessons)

    def identity(lesson: Lesson) -> tuple[object, ...]:
        if lesson.is_wording or lesson.rejected:
            return lesson.message, lesson.reply, lesson.rejected
        return lesson.message, lesson.reply, lesson.kind, lesson.at if has_times else 0

    copies: dict[tuple[object, ...], list[Lesson]] = defaultdict(list)
    for lesson in reversed(log):
        copies[identity(lesson)].append(lesson)
    for lesson in lessons:
        left = copies.get(identity(lesson))
        yield lesson, left.pop() if left else None


def _with_answers(drafts: Iterable[tuple[Lesson, int]], numbers: AnswerNumbers) -> Iterator[Lesson]:
    """Give an answer to each wording that has none. Each draft comes with the answer that its file declares, or 0."""
    latest: dict[tuple[str, str], Lesson] = {}  # by question: a reply as general as "Yes." joins only that one's answer
    for lesson, declared in drafts:
        if lesson.is_wording and not lesson.answer:
            key = normalized(lesson.message), required_turn(lesson)
            before = latest.get(key)
            if before and (before.reply, before.formatting) == (lesson.reply, lesson.formatting):
                lesson = replace(lesson, answer=before.answer)
            else:
                lesson = latest[key] = replace(lesson, answer=numbers.for_wording(lesson, declared))
        yield lesson


def _without_circular_merges(lessons: Iterable[Lesson], log: Sequence[Lesson]) -> Iterator[Lesson]:
    """Leave out each merge of two answers that are one already, which would leave neither with a text."""
    merged_into = {each.merged: each.answer for each in log if each.merged}

    def present(number: int) -> int:
        while number in merged_into:
            number = merged_into[number]
        return number

    for lesson in lessons:
        if not lesson.merged:
            yield lesson
        elif lesson.kind in ("edit", "merge") and (kept := present(lesson.answer)) != (gone := present(lesson.merged)):
            merged_into[gone] = kept
            yield replace(lesson, answer=kept, merged=gone)
        elif lesson.kind != "merge":
            yield replace(lesson, merged=0)


def _signed(lesson: Lesson, by: Person) -> Lesson:
    return lesson if lesson.teacher else replace(lesson, teacher=by.id, teacher_name=by.name)


def _overruled(in_file: list[Lesson], in_log: list[Lesson]) -> list[Lesson]:
    """Given what stands for one message in the file and in the log, return what makes the log agree."""
    rejected = {normalized(each.reply) for each in in_log if each.rejected}
    missing = [each for each in in_file if each.rejected and normalized(each.reply) not in rejected]
    wanted, given = ([each for each in lessons if not each.rejected][-1:] for lessons in (in_file, in_log))
    if wanted and [each.reply for each in wanted] != [each.reply for each in given]:
        missing += wanted
    return missing
