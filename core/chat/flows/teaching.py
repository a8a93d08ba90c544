"""Writes a lesson into the log, however its teacher gave it."""

import unicodedata
from dataclasses import replace

from core.chat import personas
from core.chat.context import EventContext
from core.chat.effects import AddLesson
from core.chat.flows import drills
from core.chat.roles import need_to_teach
from core.domain import actions
from core.domain.chats import Exchange
from core.domain.lessons import MAX_TEXT, Lesson, Turn, redact_context
from core.domain.outgoing import Button
from core.domain.personas import MAX_LESSONS, Persona
from core.domain.sentences import Refusal, sentence
from core.domain.standing import standing
from core.domain.text import normalized

_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Mn", "Zl", "Zp", "Zs")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"


def validate_text(text: str) -> str:
    """Return a message or a reply without the space around it. Refuse one that shows nothing or is too long."""
    text = text.strip()
    if all(unicodedata.category(char) in _INVISIBLE_CATEGORIES or char in _BLANK_LETTERS for char in text):
        raise Refusal("text.empty")
    if len(text) > MAX_TEXT:
        raise Refusal("text.too_long", length=len(text), limit=MAX_TEXT)
    return text


def record(context: EventContext, persona: Persona, draft: Lesson, earlier: tuple[Exchange, ...]) -> Lesson:
    """Add a lesson to the log, and return it as it is stored: signed, numbered, and with the turns before it."""
    need_to_teach(context, persona)
    if context.reader.count(persona) >= MAX_LESSONS:
        raise Refusal("lesson.persona_full", name=persona.name, limit=MAX_LESSONS)
    lesson = replace(
        draft,
        # Other people's messages stay out of the log, where they could not erase them.
        context=tuple(each.turn if each.asker == context.me else Turn("", each.turn.reply) for each in earlier),
        teacher=context.me,
        teacher_name=context.person.name,
        at=context.now,
        number=persona.last + 1,
    )
    if lesson.is_wording:
        joined = context.reader.answers(persona).answer_to_join(lesson)
        lesson = replace(lesson, answer=joined.number if joined else persona.last_answer + 1)
    if not _may_keep_talk(context, persona):
        lesson = _without_talk(lesson)
    context.do(AddLesson(persona.id, lesson))
    if not lesson.rejected:
        drills.settle(context, persona, lesson.message)
    return lesson


def _may_keep_talk(context: EventContext, persona: Persona) -> bool:
    """Say whether those who can export the persona can read this chat anyway."""
    place = context.place
    return persona.owner == personas.home(context) or (place.shared and persona.owner == place.address)


def _without_talk(lesson: Lesson) -> Lesson:
    """Keep only what was knowingly taught: no earlier turn, and no other candidate that those turns shaped."""
    if not lesson.context:
        return lesson
    candidates = lesson.candidates if lesson.candidates == (lesson.reply,) else ()
    return replace(lesson, context=redact_context(lesson.context, lambda _: False), candidates=candidates)


def undo_buttons(persona: Persona, lesson: Lesson, *, typed: bool) -> tuple[Button, ...]:
    """Return the buttons that take a lesson back. Typed words may have been meant as the next message."""
    undo = Button(sentence("button.undo"), actions.Undo(persona.id, lesson.number), "undo")
    resend = Button(sentence("button.next"), actions.SendAsMessage(persona.id, lesson.number), "next")
    return (undo, resend) if typed else (undo,)


def tell_of_other_teacher(context: EventContext, persona: Persona, lesson: Lesson) -> None:
    """Tell the teacher if their new lesson takes first place from a colleague's reply to the same message."""
    earlier = standing(context.reader.lessons_for(persona, lesson.message))
    replies = [each for each in reversed(earlier) if not each.rejected]
    if replies and normalized(replies[0].reply) == normalized(lesson.reply):
        return
    for other in replies:
        if not context.is_me(other.teacher) and normalized(other.reply) != normalized(lesson.reply):
            who = other.teacher_name or sentence("who.another_teacher")
            context.tell(sentence("lesson.goes_before_another", who=who, number=other.number))
            return
