"""Writing a lesson into the log, however its teacher gave it."""

from dataclasses import replace

from core.chat import drills
from core.chat.effects import AddLessons, Button
from core.chat.scene import Scene
from core.chat.state import Exchange
from core.domain.lessons import Lesson, Turn
from core.domain.personas import MAX_LESSONS, Persona
from core.domain.text import normalized
from core.errors import TuteeError


def record(scene: Scene, persona: Persona, draft: Lesson, context: tuple[Exchange, ...]) -> Lesson:
    """The lesson as it is stored: signed, numbered, and with its context."""
    scene.need_to_teach(persona)
    if scene.library.count(persona.id) >= MAX_LESSONS:
        raise TuteeError(f'"{persona.name}" is full, at {MAX_LESSONS:,} lessons: forget some, or start another.')
    lesson = replace(
        draft,
        # Other people's messages stay out of the log, where they could not erase them.
        context=tuple(each.turn if each.asker == scene.me else Turn("", each.turn.reply) for each in context),
        teacher=scene.me,
        teacher_name=scene.person.name,
        at=scene.now,
        number=persona.last + 1,
    )
    scene.do(AddLessons(persona.id, (lesson,)))
    if not lesson.rejected:
        drills.settle(scene, persona, lesson.message)
    return lesson


def ways_back(scene: Scene, persona: Persona, lesson: Lesson, *, typed: bool) -> tuple[Button, ...]:
    """What was typed may have been meant as the next message."""
    undo = Button("Undo", f"undo:{persona.id}:{lesson.number}", scene.command("undo"))
    resend = Button("That was my next message", f"next:{persona.id}:{lesson.number}", scene.command("next"))
    return (undo, resend) if typed else (undo,)


def tell_of_rival(scene: Scene, persona: Persona, lesson: Lesson) -> None:
    standing: dict[str, Lesson] = {}
    rejected = set[str]()
    for earlier in scene.library.lessons_for(persona.id, lesson.message):
        if earlier.rejected:
            rejected.add(normalized(earlier.reply))
        elif normalized(earlier.reply) not in rejected:
            standing.setdefault(earlier.teacher, earlier)
    first = next(iter(standing.values()), None)
    if first and normalized(first.reply) == normalized(lesson.reply):
        return  # nothing changes places
    for teacher, rival in standing.items():
        if not scene.is_me(teacher) and normalized(rival.reply) != normalized(lesson.reply):
            who = rival.teacher_name or "Another teacher"
            scene.say(f"{who} taught another reply to this (lesson {rival.number}). Yours goes first; theirs stays.")
            return
