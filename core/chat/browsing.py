"""Looking at what was taught: /lessons, and the overview that Slack's App Home shows."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from core.chat.effects import Button
from core.chat.feedback import THUMBS
from core.chat.roles import Role
from core.chat.scene import Scene
from core.domain.lessons import Lesson, Tally
from core.domain.personas import Persona
from core.domain.text import shorten, unquoted
from core.errors import TuteeError

PAGE = 10
MAX_SEARCH = 100
OVERVIEW_PERSONAS, OVERVIEW_LESSONS = 8, 5


def lessons_command(scene: Scene, words: str) -> None:
    """`/lessons`, `/lessons 2`, `/lessons pizza` or `/lessons pizza page 2`."""
    page = 1
    if paged := re.fullmatch(r"(.*?)\s*\bpage (\d{1,6})", words, re.IGNORECASE | re.DOTALL):
        words, page = paged[1], int(paged[2])
    elif words.isdecimal() and len(words) < 7 and 0 <= (int(words) - 1) * PAGE < scene.library.count(scene.persona.id):
        words, page = "", int(words)
    words = words.removeprefix("search ")
    scene.desk = replace(scene.desk, search=(unquoted(words) or words)[:MAX_SEARCH])
    show_page(scene, scene.persona, max(page, 1))


def show_page(scene: Scene, persona: Persona, page: int, tapped: str = "") -> None:
    scene.need(Role.TEACHER, persona, "read its lessons")
    search, skip = scene.desk.search, (page - 1) * PAGE
    if page < 1 or persona.id != scene.persona.id:
        raise TuteeError(f"That list is out of date: send {scene.command('lessons')} again.")
    if search:
        terms = search.casefold().split()
        matches = (lesson for lesson in scene.library.likely_to_hold(persona.id, terms) if _holds(lesson, terms))
        found = list(islice(matches, skip, skip + PAGE + 1))
    else:
        found = list(islice(scene.library.newest(persona.id, skip), PAGE + 1))
    matching = f' with "{search}"' if search else ""
    if not found:
        raise TuteeError(f'"{persona.name}" has no {"more " if skip else ""}lessons{matching}.')

    lines = [f'Lessons of "{persona.name}"{matching}, page {page} ({scene.library.count(persona.id):,} in all):']
    for lesson in found[:PAGE]:
        by = f" (by {lesson.teacher_name})" if not scene.is_me(lesson.teacher) and lesson.teacher_name else ""
        lines.append(f"{lesson.number}. {summary(lesson)}{by}")
    lines.append(f"{scene.command('forget N')} removes one.")
    command = scene.command(f'lessons "{search}" page' if search else "lessons")
    turns = [("Newer", page - 1)] * (page > 1) + [("Older", page + 1)] * (len(found) > PAGE)
    buttons = tuple(Button(label, f"page:{persona.id}:{to}", f"{command} {to}") for label, to in turns)
    scene.say("\n".join(lines), buttons=buttons, replaces=tapped)


def summary(lesson: Lesson) -> str:
    reply = f"{THUMBS[False]} {shorten(lesson.reply)}" if lesson.rejected else shorten(lesson.reply)
    return f"{shorten(lesson.message)} → {reply}" + f" (hint: {shorten(lesson.hint)})" * bool(lesson.hint)


def _holds(lesson: Lesson, terms: list[str]) -> bool:
    text = f"{lesson.message}\n{lesson.reply}\n{lesson.hint}".casefold()
    return all(term in text for term in terms)


@dataclass(frozen=True, slots=True)
class Overview:
    """One persona, as far as one person may see it."""

    persona: Persona
    label: str
    count: int
    tallies: list[Tally]
    latest: list[tuple[Lesson, Button | None]]


def overview(scene: Scene) -> list[Overview]:
    """Every persona within reach, the current one first. Those that the person teaches come with details."""
    overviews, detailed = [], 0
    for persona in sorted(scene.reachable(), key=lambda each: each.id != scene.persona.id):
        count, role = scene.library.count(persona.id), scene.role(persona)
        if role < Role.TEACHER or not count or detailed == OVERVIEW_PERSONAS:
            overviews.append(Overview(persona, scene.label(persona), count, [], []))
            continue
        detailed += 1
        latest = []
        for lesson in islice(scene.library.newest(persona.id), OVERVIEW_LESSONS):
            may = role is Role.OWNER or (scene.is_me(lesson.teacher) and not persona.locked)
            latest.append((lesson, Button("Forget", f"forget:{persona.id}:{lesson.number}") if may else None))
        tallies = sorted(scene.library.tallies(persona.id).values(), key=lambda tally: -tally.count)
        overviews.append(Overview(persona, scene.label(persona), count, tallies, latest))
    return overviews
