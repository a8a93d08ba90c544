"""Words that were taken as conversation, and that one tap teaches after all."""

from dataclasses import replace

from core.chat import feedback, history, transitions
from core.chat.context import EventContext
from core.chat.effects import DropStatement
from core.chat.flows import drills, offers, picks, reactions
from core.domain.chats import PossibleLesson
from core.domain.sentences import Refusal
from core.domain.text.digits import as_answer
from core.domain.text.formatting import of_part


def teach(context: EventContext, lesson_id: str = "") -> None:
    """Take this person's latest words as the reply to the offer before them, or as feedback on the reply before them.

    A button names the words that it stands under, so that an old one cannot teach newer words.
    """
    possible = context.state.possible_lesson
    if not possible or lesson_id not in ("", possible.id) or possible.persona != context.persona.id:
        raise Refusal("lesson.nothing_to_teach")
    _take_out_of_conversation(context, possible)
    words, formatting = possible.words, possible.formatting
    if offer := possible.offer:
        text = feedback.any_dictated_reply(words, offer.request.message) or as_answer(words)
        picks.write(context, offer, text, of_part(words, formatting, text))
        return
    exchange = history.need(context, possible.about)
    if not (found := feedback.read(words, exchange.turn)):
        raise Refusal("lesson.nothing_to_teach")
    context.state = transitions.talk_about(context.state, exchange.id)
    reactions.take(context, exchange, found, words, formatting)


def _take_out_of_conversation(context: EventContext, possible: PossibleLesson) -> None:
    """Remove what came of the words as a message."""
    offers.close(context)
    drills.settle(context, context.persona, possible.words)
    context.do(DropStatement(possible.persona, context.place, context.person.id, possible.words))
    kept = (x for x in context.history.exchanges if (x.asker, x.turn.message) != (context.me, possible.words))
    context.history = replace(context.history, exchanges=tuple(kept))
