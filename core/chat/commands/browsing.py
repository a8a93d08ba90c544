"""Shows what was taught: /lessons, and the overview for a platform's home screen."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from core.chat import personas, transitions
from core.chat.answers import listing
from core.chat.context import EventContext
from core.chat.flows.undo import may_forget
from core.chat.roles import Role, may_teach, need_teacher, role_of
from core.domain import actions
from core.domain.lessons import Lesson, Tally
from core.domain.outgoing import AnswerRow, Button, LessonList
from core.domain.personas import Persona
from core.domain.sentences import Refusal, sentence
from core.domain.text.plain import fold_case, unquoted

PAGE = 10
MAX_SEARCH = 100
OVERVIEW_PERSONAS, OVERVIEW_LESSONS, OVERVIEW_ANSWERS = 4, 5, 12


def lessons_command(context: EventContext, words: str) -> None:
    """Run `/lessons`, `/lessons 2`, `/lessons pizza` or `/lessons pizza page 2`."""
    page = 1
    if paged := re.fullmatch(r"(.*?)\s*\bpage (\d{1,6})", words, re.IGNORECASE | re.DOTALL):
        words, page = paged[1], int(paged[2])
    elif words.isdecimal() and len(words) < 7 and 0 <= (int(words) - 1) * PAGE < context.reader.count(context.persona):
        words, page = "", int(words)
    words = words.removeprefix("search ")
    context.state = transitions.searched(context.state, (unquoted(words) or words)[:MAX_SEARCH])
    show_page(context, context.persona, max(page, 1))


def show_page(context: EventContext, persona: Persona, page: int, tapped: str = "") -> None:
    """Show a page of the lessons that fit this person's latest search."""
    need_teacher(context, persona, "read")
    if page < 1 or persona.id != context.persona.id:
        raise Refusal("lessons.outdated")
    search, skip = context.state.search, (page - 1) * PAGE
    if search:
        found = context.reader.search(persona, lambda each: _holds(each, search), skip + PAGE + 1, words=search)[skip:]
    else:
        found = context.reader.newest(persona, PAGE + 1, skip)
    if not found:
        which = ("no_more" if skip else "none") + ("_found" if search else "")
        raise Refusal(f"lessons.empty.{which}", name=persona.name, search=search)

    command, buttons = f'lessons "{search}" page' if search else "lessons", []
    if page > 1:
        buttons.append(
            Button(sentence("button.newer"), actions.ShowPage(persona.id, page - 1), f"{command} {page - 1}")
        )
    if len(found) > PAGE:
        buttons.append(
            Button(sentence("button.older"), actions.ShowPage(persona.id, page + 1), f"{command} {page + 1}")
        )
    rows = tuple(_as_row(context, lesson) for lesson in found[:PAGE])
    shown = LessonList(persona.name, search, page, context.reader.count(persona), rows)
    context.send(shown, buttons=tuple(buttons), replaces=tapped)


def _as_row(context: EventContext, lesson: Lesson) -> Lesson:
    """Keep only what a list shows of a lesson. It names the teacher if that is someone else."""
    row = Lesson(lesson.message, lesson.reply, number=lesson.number, kind=lesson.kind, hint=lesson.hint)
    row = replace(row, answer=lesson.answer, merged=lesson.merged)
    return row if context.is_me(lesson.teacher) else replace(row, teacher_name=lesson.teacher_name)


def _holds(lesson: Lesson, search: str) -> bool:
    text = fold_case(f"{lesson.message}\n{lesson.reply}\n{lesson.hint}")
    return all(term in text for term in fold_case(search).split())


@dataclass(frozen=True, slots=True)
class Overview:
    """One persona, as far as one person may see it."""

    persona: Persona
    label: str
    count: int
    tallies: list[Tally]
    latest: list[tuple[Lesson, Button | None]]
    answers: list[tuple[AnswerRow, Button | None]]


def overview(context: EventContext) -> list[Overview]:
    """Describe every persona within reach, the current one first. Those that the person teaches come with details."""
    personas.ensure(context)
    overviews, detailed = [], 0
    for persona in sorted(personas.reachable(context), key=lambda each: each.id != context.persona.id):
        label, count = personas.label(context, persona), context.reader.count(persona)
        if role_of(context, persona) < Role.TEACHER or not count or detailed == OVERVIEW_PERSONAS:
            overviews.append(Overview(persona, label, count, [], [], []))
            continue
        detailed += 1
        latest = []
        for lesson in context.reader.newest(persona, OVERVIEW_LESSONS):
            forget = Button(sentence("button.forget"), actions.ForgetLesson(persona.id, lesson.number))
            latest.append((lesson, forget if may_forget(context, persona, lesson) else None))
        tallies = sorted(context.reader.tallies(persona).values(), key=lambda tally: -tally.count)
        numbers = islice(context.reader.answer_numbers(persona, 1), listing.MAX_SKIPPED)
        rows = islice(listing.rows_of(context.reader.answers(persona), numbers), OVERVIEW_ANSWERS)
        answers = [(x, listing.edit_button(persona, x.number) if may_teach(context, persona) else None) for x in rows]
        overviews.append(Overview(persona, label, count, tallies, latest, answers))
    return overviews
