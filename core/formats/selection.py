"""Chooses the lessons for an export that cannot record a change of mind, which is every format but `jsonl`.

Each chosen lesson has its answer's present number, text and formatting. Lessons keep the order of the log.
A text that was taught and is no longer given is in no part of a chosen lesson.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from core.domain.answers import Answers, LogInMemory, required_turn
from core.domain.lessons import Lesson, Turn
from core.domain.personas import Persona
from core.domain.standing import by_message, given, standing
from core.domain.text.phrases import is_listed_follow_up
from core.domain.text.plain import normalized

Entry = tuple[Persona, Lesson]
Log = Iterable[Entry]  # with the oldest first
# Chooses among one persona's lessons for one message, which come as their answers are now.
Chooser = Callable[[Answers, list[Lesson]], Iterable[Lesson]]


def wordings(log: Log) -> list[Entry]:
    """Return a lesson for each reply that the bot gives. Of those that take turns, all but the first are variants."""
    return _choose(log, lambda answers, lessons: [x for case in _cases(answers, lessons) for x in case])


def latest_wordings(log: Log) -> list[Entry]:
    """Return the same as `wordings`, but for a follow-up such as "why?" only the replies after its latest turn."""

    def latest_case(answers: Answers, lessons: list[Lesson]) -> list[Lesson]:
        return max(_cases(answers, lessons), key=lambda case: case[-1].number, default=[])

    return _choose(log, latest_case)


def training_examples(log: Log) -> list[Entry]:
    """Return a lesson for each reply that the bot gives in some context."""
    return _choose(log, _examples)


def preferences(log: Log) -> Iterator[tuple[Persona, Lesson, str]]:
    """Pair each training example with each candidate that it passed over, and each reply rejected for its message."""
    for persona, lesson in _choose(log, _examples_with_worse_replies):
        for reply in lesson.candidates:
            yield persona, lesson, reply


def _choose(log: Log, choose: Chooser) -> list[Entry]:
    """Apply a chooser to each message of each persona. A lesson's number becomes its place in `log`, from 0."""
    personas: dict[str, Persona] = {}
    logs = defaultdict[str, list[Lesson]](list)
    for at, (persona, lesson) in enumerate(log):
        personas[persona.id] = persona
        logs[persona.id].append(replace(lesson, number=at))
    chosen: list[Entry] = []
    for persona_id, lessons in logs.items():
        answers = Answers(LogInMemory(lessons))
        groups = by_message(answers.current(lesson) for lesson in lessons if lesson.message).values()
        found = [lesson for group in groups for lesson in choose(answers, group)]
        if any(lesson.context or lesson.candidates for lesson in found):
            taught = {lesson.reply for lesson in lessons if lesson.holds_answer_text}
            still_given = {lesson.reply for group in groups for lesson in _examples(answers, group)}
            if withdrawn := taught - still_given:
                found = list(_without_texts(found, {*map(normalized, withdrawn)} - {*map(normalized, still_given)}))
        chosen += [(personas[persona_id], lesson) for lesson in found]
    return sorted(chosen, key=lambda entry: entry[1].number)


def _without_texts(lessons: list[Lesson], withdrawn: set[str]) -> Iterator[Lesson]:
    """Take the normalized texts of replaced and retired answers out of the lessons' candidates and contexts.

    A context then starts after the last turn with such a text. A plain follow-up to that very turn is left out.
    """
    for lesson in lessons:
        candidates = tuple(text for text in lesson.candidates if normalized(text) not in withdrawn)
        start = max((at for at, turn in enumerate(lesson.context, 1) if normalized(turn.reply) in withdrawn), default=0)
        kept = replace(lesson, candidates=candidates, context=lesson.context[start:])
        if required_turn(kept) == required_turn(lesson):
            yield kept


def _cases(
    answers: Answers, lessons: Sequence[Lesson], case_of: Callable[[Lesson], Hashable] = required_turn
) -> Iterator[list[Lesson]]:
    """Split the lessons for one message into cases, and yield those that the bot gives in each case that has any.

    This is `Answers.given_for` for all cases in one pass, since "why?" may be taught after thousands of turns.
    """
    cases = defaultdict[Hashable, list[Lesson]](list)
    for lesson in lessons:
        cases[case_of(lesson)].append(lesson)
    for case in cases.values():
        if found := [lesson for lesson in given(case) if not answers.is_retired(lesson)]:
            yield [x if x.is_variant == bool(at) else replace(x, is_variant=bool(at)) for at, x in enumerate(found)]


def _examples(answers: Answers, lessons: list[Lesson]) -> list[Lesson]:
    """Return the lessons that the bot gives for one message, and those that may still hold in their own context.

    A follow-up needs another reply after each turn, and only the commonest are known by their words.
    """
    found = {lesson.number: lesson for case in _cases(answers, lessons) for lesson in case}
    if len(lessons) > 1 and not is_listed_follow_up(lessons[0].message):
        found |= {lesson.number: lesson for lesson in _not_overruled(answers, lessons)}
    return list(found.values())


def _not_overruled(answers: Answers, lessons: Sequence[Lesson]) -> list[Lesson]:
    """Return the lessons that are given for one message in their own context, unless another context overrules them.

    A new password replaces the old one whatever was said before it. The log tells that apart from a follow-up, because
    the bot gives or offers a taught reply only where it applies. So a lesson is overruled by a later one that:

    - rejects its reply, or detaches its answer;
    - replaces or passes over a reply that was taught in another context;
    - has no context, such as a row of a sheet, unless both came in one import.
    """
    # An answer is named by its number, and a reply by its normalized text.
    taught_in: dict[int | str, tuple[Turn, ...]] = {}
    removed_at: dict[int | str, int] = {}
    first = 0
    without_context: Lesson | None = None
    for at, lesson in enumerate(lessons):
        reply = normalized(lesson.reply)
        if lesson.rejected or lesson.kind == "detachment":
            removed_at[reply if lesson.rejected else lesson.answer] = lesson.number
        if not lesson.is_wording:
            continue
        if not lesson.is_variant:
            beaten: set[int | str] = set(map(normalized, lesson.candidates))
            if replaced := answers.get(lesson.replaces):
                beaten.add(replaced.number)
            if any(taught_in.get(name, lesson.context) != lesson.context for name in beaten - {reply, lesson.answer}):
                first = at
            without_context = without_context if lesson.context else lesson
        taught_in[reply] = taught_in[lesson.answer] = lesson.context

    def is_overruled(lesson: Lesson) -> bool:
        later = [removed_at.get(normalized(lesson.reply), 0), removed_at.get(lesson.answer, 0)]
        if without_context and without_context.at != lesson.at:  # the lessons of one import share their time
            later.append(without_context.number)
        return max(later) > lesson.number

    in_contexts = _cases(answers, lessons[first:], lambda lesson: lesson.context)
    return [lesson for case in in_contexts for lesson in case if not is_overruled(lesson)]


def _examples_with_worse_replies(answers: Answers, lessons: list[Lesson]) -> Iterator[Lesson]:
    """Yield the examples for one message, each with the replies that are worse than it as its only candidates."""
    rejected = [lesson.reply for lesson in standing(lessons) if lesson.rejected]
    examples = _examples(answers, lessons)
    given_texts = {normalized(lesson.reply) for lesson in examples}

    def is_worse(text: str, example: Lesson) -> bool:
        """Say whether a text is neither given for this message, nor one that the example's answer once had."""
        once_had = example.answer and any(
            answers.current(each).answer == example.answer for each in answers.log.with_text(text)
        )
        return bool(text.strip()) and normalized(text) not in given_texts and not once_had

    for example in examples:
        worse = {normalized(text): text for text in (*example.candidates, *rejected) if is_worse(text, example)}
        yield replace(example, candidates=tuple(worse.values()))
