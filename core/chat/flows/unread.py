"""Tells a person when part of what they sent was not read, so that no lesson is wrong in silence."""

from dataclasses import replace

from core.chat import personas, transitions
from core.chat.context import EventContext
from core.chat.effects import Send
from core.chat.events import Act, Mentioned, Said, Slashed, Words
from core.chat.flows import offers, undo
from core.domain.chats import Editing, Quoting
from core.domain.lessons import MAX_TEXT
from core.domain.outgoing import Unread
from core.domain.places import Moment
from core.domain.sentences import Refusal, sentence


def take_note(context: EventContext, act: Act, *, uses_quote: bool) -> None:
    """Remember the part of a message that the rules will not read, until its sender has been told."""
    if not isinstance(act, Words):
        return
    part = None if isinstance(act, Slashed) else act.unread
    if isinstance(act, Said) and act.quoted and not uses_quote and part != "attachment":
        request = context.state.open_request  # a teacher may well send the answer as a reply to the question
        part = part if request and request.message in act.quoted.text else "quote"
    owe_note(context, part)


def owe_note(context: EventContext, part: Unread | None) -> None:
    """Have the next message to this person say that this part was not read."""
    context.state = transitions.owe_note(context.state, part)


def check_lesson(context: EventContext, act: Act, *, uses_quote: bool) -> None:
    """Refuse a lesson that would lack its picture or file, and remember which message any other came from.

    A colleague's message is learned without its picture, as the teacher cannot send that message again.
    """
    if not isinstance(act, Said | Mentioned):
        return
    if not context.added_lesson:
        if context.state.unread == "markup":  # it matters only in a text that is kept
            owe_note(context, None)
    elif act.unread == "attachment" and not uses_quote:
        raise Refusal("unread.not_learned")
    else:
        context.state = transitions.taught_by(context.state, act.moment)


def add_note(context: EventContext) -> None:
    """Put the note that this person is owed under the first message to them, if this event sends one."""
    if not (part := context.state.unread):
        return
    for index, effect in enumerate(context.effects):
        if not isinstance(effect, Send) or (message := effect.message).is_cosmetic:
            continue
        if (message.person.id, message.place.address) == (context.person.id, context.place.address):
            context.effects[index] = replace(effect, message=replace(message, unread=part))
            owe_note(context, None)
            return


def revised(context: EventContext, moment: Moment) -> None:
    """Tell a teacher who edits the message behind their latest lesson, or their open offer, that it changes nothing."""
    state = context.state
    if moment == state.taught_at:
        context.state = transitions.taught_by(state, None)
        context.tell(sentence("unread.edit_of_lesson"))
    elif moment == state.last_message_at and state.offer:
        context.tell(sentence("unread.edit_of_question"))


def too_long(context: EventContext, length: int) -> None:
    """Refuse a text that came in several messages. Whatever was open closes, so the next words are a new message."""
    was_open = context.state.offer or isinstance(context.state.activity, Editing | Quoting)
    offers.close(context)
    start_again = [sentence("unread.start_again")] if was_open else []
    context.tell(sentence("text.too_long", length=length, limit=MAX_TEXT), *start_again)


def take_back_comment(context: EventContext, forward: Said) -> bool:
    """Take back a lesson that was only the comment on a forwarded message, and say whether there was one.

    A client may send the comment as a message of its own, straight before the forwarded one.
    """
    before, (persona_id, number) = context.state.taught_at, context.state.typed_lesson or ("", 0)
    if not before or forward.moment.order != before.order + 1 or forward.moment.seconds - before.seconds > 1:
        return False
    if not (persona := personas.find(context, persona_id)):
        return False
    lesson = undo.take_back(context, persona, number)
    context.tell(sentence("unread.comment_taken_back"))
    offers.ask(context, lesson.message, "offer", earlier=(), is_own=False)
    return True
