"""Teaches from what people have already said: a colleague's message becomes the reply to a question."""

from core.chat import personas, transitions
from core.chat.context import EventContext
from core.chat.flows import offers, teaching
from core.chat.helpdesk import inbox
from core.chat.roles import need_to_teach
from core.domain.lessons import Lesson
from core.domain.outgoing import Learned
from core.domain.sentences import sentence
from core.domain.text.formatted_text import FormattedText


def teach_quoted(context: EventContext, reply: FormattedText, question: str) -> None:
    """Run /teach as a reply to someone's message. Without a question after the command, ask for one."""
    if question:
        teach(context, question, reply)
        return
    need_to_teach(context, context.persona)
    teaching.validate_text(reply.text)
    offers.close(context)
    context.state = transitions.ask_for_question(context.state, reply, context.now)
    context.tell(sentence("quoting.reply_with_question") if context.place.shared else sentence("quoting.send_question"))


def teach(context: EventContext, question: str, reply: FormattedText) -> None:
    persona, reply = context.persona, reply.strip()
    draft = Lesson(teaching.validate_text(question), teaching.validate_text(reply.text), formatting=reply.formatting)
    lesson = teaching.record(context, persona, draft, ())
    context.state = transitions.stop_typing(context.state)
    buttons = teaching.undo_buttons(persona, lesson, typed=False) + teaching.variant_buttons(context, persona, lesson)
    context.send(Learned(lesson.turn, True, lesson.formatting), buttons=buttons)
    teaching.tell_of_consequences(context, persona, lesson)


def likely_question(context: EventContext, reply: FormattedText) -> str:
    """Return the question that waits in the inbox from this thread, for a form to start with.

    Refuse a person who could not teach this reply.
    """
    personas.ensure(context)
    need_to_teach(context, context.persona)
    teaching.validate_text(reply.text)
    here = context.place.address, context.place.thread
    askings = (each for item in inbox.waiting(context, context.persona) for each in item.askings)
    return next((x.message for x in askings if x.place.thread and (x.place.address, x.place.thread) == here), "")
