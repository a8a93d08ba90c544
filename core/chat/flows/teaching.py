"""Writes a lesson into the log, however its teacher gave it."""

import unicodedata
from dataclasses import replace
from itertools import islice

from core.chat import personas
from core.chat.context import EventContext
from core.chat.effects import AddLesson
from core.chat.flows import drills
from core.chat.helpdesk import inbox
from core.chat.roles import need_to_teach
from core.domain import actions
from core.domain.answers import Answer
from core.domain.chats import Exchange, Request
from core.domain.lessons import MAX_TEXT, Lesson, Turn, redact_context
from core.domain.outgoing import Button
from core.domain.personas import MAX_LESSONS, Persona
from core.domain.sentences import Refusal, sentence
from core.domain.text.plain import normalized

COUNTED = 20  # an answer with this many other wordings is said to have many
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


def append(context: EventContext, persona: Persona, draft: Lesson) -> Lesson:
    """Add a lesson of any kind to the log, and return it as it is stored: signed, dated and numbered."""
    need_to_teach(context, persona)
    if context.reader.count(persona) >= MAX_LESSONS:
        raise Refusal("lesson.persona_full", name=persona.name, limit=MAX_LESSONS)
    lesson = replace(
        draft,
        teacher=context.me,
        teacher_name=context.person.name,
        at=context.now,
        number=persona.last + 1,
        trains=draft.is_wording or draft.rejected,
    )
    context.do(AddLesson(persona.id, lesson))
    if lesson.is_wording:
        drills.settle(context, persona, lesson.message)
        inbox.lesson_added(context, persona, lesson)
    return lesson


def record(context: EventContext, persona: Persona, draft: Lesson, earlier: tuple[Exchange, ...]) -> Lesson:
    """Add a reply or a rejection that came up in conversation, with the turns before it and with its answer."""
    # Other people's messages stay out of the log, where they could not erase them.
    turns = tuple(each.turn if each.asker == context.me else Turn("", each.turn.reply) for each in earlier)
    personal = {each.turn.reply for each in earlier if each.is_personal}
    draft = replace(draft, context=redact_context(turns, lambda turn: turn.reply not in personal))
    if not _may_keep_talk(context, persona):
        draft = _without_talk(draft)
    return append(context, persona, _with_answer(context, persona, draft) if draft.is_wording else draft)


def _with_answer(context: EventContext, persona: Persona, draft: Lesson) -> Lesson:
    """Say which answer a reply belongs to, and which it replaces. Confirming one of several variants keeps them all."""
    answers = context.reader.answers(persona)
    joined, before = answers.answer_to_join(draft), [each.answer for each in answers.given_for(draft)]
    number = joined.number if joined else persona.last_answer + 1
    if number in before:
        return replace(draft, answer=number, replaces=0, is_variant=len(before) > 1)
    replaced = before[-1] if before and draft.replaces not in before else draft.replaces
    return replace(draft, answer=number, replaces=0 if replaced == number else replaced)


def _may_keep_talk(context: EventContext, persona: Persona) -> bool:
    """Say whether those who can export the persona can read this chat anyway."""
    place = context.place
    return persona.owner == personas.home(context) or (place.shared and persona.owner == place.address)


def _without_talk(lesson: Lesson) -> Lesson:
    """Keep only what was knowingly taught: no earlier turn, and no other candidate that those turns shaped."""
    # A reaction can be about a reply whose earlier turns have left the history since they shaped it.
    if not (lesson.context or lesson.feedback):
        return lesson
    candidates = lesson.candidates if lesson.candidates == (lesson.reply,) else ()
    return replace(lesson, context=redact_context(lesson.context, lambda _: False), candidates=candidates)


def undo_buttons(persona: Persona, lesson: Lesson, *, typed: bool) -> tuple[Button, ...]:
    """Return the buttons that take a lesson back. Typed words may have been meant as the next message."""
    undo = Button(sentence("button.undo"), actions.Undo(persona.id, lesson.number), "undo")
    resend = Button(sentence("button.next"), actions.SendAsMessage(persona.id, lesson.number), "next")
    return (undo, resend) if typed else (undo,)


def possible_lesson_buttons(context: EventContext, request: Request) -> tuple[Button, ...]:
    """Return the button that teaches a request's message, if that may have been meant as a lesson."""
    if not (possible := context.state.possible_lesson) or possible.id != request.id:
        return ()
    label = sentence("button.was_better_reply") if possible.offer else sentence("button.was_feedback")
    return (Button(label, actions.TeachWords(request.id), "learn"),)


def tell_of_consequences(context: EventContext, persona: Persona, lesson: Lesson) -> None:
    """Tell the teacher what their new lesson leaves as it was: an old answer's other wordings, a colleague's reply."""
    if old := context.reader.answers(persona).get(lesson.replaces):
        _ask_about_other_wordings(context, persona, lesson, old)
    if lesson.is_wording:
        _tell_of_other_teacher(context, persona, lesson)


def _ask_about_other_wordings(context: EventContext, persona: Persona, lesson: Lesson, old: Answer) -> None:
    """Ask whether a correction or a rejection also holds for the old answer's other wordings, if it has any."""
    wordings = context.reader.answers(persona).wordings(old)
    others = list(islice((x for x in wordings if normalized(x.message) != normalized(lesson.message)), COUNTED))
    if not others or (lesson.rejected and old.is_retired):
        return
    example = others[0].message
    if len(others) == COUNTED:
        which = sentence("correction.many_wordings", quoted=example)
    else:
        which = sentence("correction.wordings", count=len(others), quoted=example)
    if lesson.rejected:
        question = sentence("correction.ask_to_retire", number=old.number, which=which)
    elif old.is_retired:
        question = sentence("correction.ask_to_revive", number=old.number, which=which)
    else:
        question = sentence("correction.ask_to_apply", number=old.number, which=which)
    label = sentence("button.retire_for_all") if lesson.rejected else sentence("button.use_for_all")
    for_all = Button(label, actions.ApplyToAll(persona.id, lesson.number), "all")
    context.tell(question, buttons=(for_all, Button(sentence("button.only_this"), actions.Keep())))


def variant_buttons(context: EventContext, persona: Persona, lesson: Lesson) -> tuple[Button, ...]:
    """Return the button that keeps the replaced reply too, if the new lesson replaces one for this very message."""
    if not (lesson.replaces and context.reader.answers(persona).given_for(lesson)):
        return ()
    return (Button(sentence("button.keep_both"), actions.KeepBoth(persona.id, lesson.number), "variant"),)


def _tell_of_other_teacher(context: EventContext, persona: Persona, lesson: Lesson) -> None:
    """Tell the teacher if their new lesson takes first place from a colleague's reply to the same message."""
    earlier = context.reader.answers(persona).standing_for(lesson)
    replies = [each for each in reversed(earlier) if not each.rejected]
    if replies and normalized(replies[0].reply) == normalized(lesson.reply):
        return
    for other in replies:
        if not context.is_me(other.teacher) and normalized(other.reply) != normalized(lesson.reply):
            who = other.teacher_name or sentence("who.another_teacher")
            context.tell(sentence("lesson.goes_before_another", who=who, number=other.number))
            return
