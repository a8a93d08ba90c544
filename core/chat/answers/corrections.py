"""What follows when a lesson replaces or rejects an answer: it may hold for all its wordings, or be a variant."""

from collections.abc import Callable

from core.chat.answers import editing
from core.chat.context import EventContext
from core.chat.roles import need_to_teach
from core.domain.answers import Answer
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.domain.sentences import Refusal, sentence

RECENT_LESSONS = 200  # how far back /all and /variant look for the person's latest lesson


def apply_to_all(context: EventContext, persona: Persona, number: int, tapped: str = "") -> None:
    """Give a lesson's reply to all the wordings of the answer that it replaced, or retire the one it rejected."""
    lesson, old = _need_replacement(context, persona, number)
    if lesson.rejected:
        editing.retire(context, persona, old.number, tapped)
        return
    new = editing.need_editable(context, persona.id, lesson.answer)
    if new.origin.number != lesson.number or new.number == old.number:
        editing.merge(context, persona, new, old, tapped)
        return
    # The lesson began an answer of its own. That joins the old one, which so keeps its number and its history.
    draft = Lesson("", new.text, kind="edit", answer=old.number, formatting=new.formatting, merged=new.number)
    editing.change(context, persona, draft, sentence("correction.applied", number=old.number), tapped)


def keep_both(context: EventContext, persona: Persona, number: int, tapped: str = "") -> None:
    """Let a lesson's reply take turns with the reply that it replaced."""
    lesson, _ = _need_replacement(context, persona, number)
    answers = context.reader.answers(persona)
    if lesson.rejected or [each.number for each in answers.given_for(lesson)] != [lesson.number]:
        raise Refusal("correction.no_variant")
    draft = Lesson(lesson.message, "", lesson.context, kind="variant", answer=answers.current(lesson).answer)
    if len(answers.given_for(lesson, after=draft)) < 2:
        raise Refusal("correction.no_variant")
    editing.change(context, persona, draft, sentence("correction.kept_both", quoted=lesson.message), tapped)


def on_latest_lesson(context: EventContext, action: Callable[[EventContext, Persona, int], None]) -> None:
    """Run /all or /variant, which stand for the buttons under this person's latest lesson."""
    persona = context.persona
    need_to_teach(context, persona)
    first = persona.last - RECENT_LESSONS + 1
    latest = context.reader.search(persona, lambda lesson: context.is_me(lesson.teacher), 1, first=first)
    action(context, persona, latest[0].number if latest else 0)


def _need_replacement(context: EventContext, persona: Persona, number: int) -> tuple[Lesson, Answer]:
    """Return a lesson and the answer that it replaced. Refuse if that answer has been changed since."""
    need_to_teach(context, persona)
    lesson = context.reader.lesson(persona, number)
    if not (lesson and (old := context.reader.answers(persona).get(lesson.replaces))):
        raise Refusal("correction.replaced_nothing")
    if old.number != lesson.replaces or any(each.number > number and each.kind == "edit" for each in old.changes):
        raise Refusal("answer.changed_since", number=old.number)
    return lesson, old
