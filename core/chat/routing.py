"""Says what typed words mean in a person's present state. Nothing here changes anything."""

from dataclasses import replace

from core.chat import feedback, history
from core.chat.context import EventContext
from core.chat.events import Mentioned, Said, Slashed, Words
from core.chat.flows import reactions
from core.chat.helpdesk import askers
from core.chat.meanings import (
    Meaning,
    NewMessage,
    NewText,
    Picked,
    QuotedQuestion,
    Reaction,
    Suggested,
    TypedReply,
    Verdict,
)
from core.chat.roles import may_teach
from core.domain.chats import OPEN_SECONDS, Editing, Exchange, Offer, Quoting
from core.domain.lookups import MAX_SUGGESTIONS
from core.domain.places import Moment
from core.domain.sentences import Refusal
from core.domain.text.digits import as_answer, as_digit
from core.domain.text.phrases import is_complaint

RECENT_SECONDS = 3600  # after that, words are about a reply only if they are sent in answer to it


def meaning_of(context: EventContext, words: Words) -> Meaning:
    """Return what the words are: an answer to an offer, feedback on a reply, a new message, or None to ignore them."""
    text = words.text.strip()
    persona, activity = context.persona, context.state.activity
    if (
        isinstance(activity, Editing | Quoting)
        and isinstance(words, Said)
        and context.now - activity.since < OPEN_SECONDS
    ):
        return NewText(activity) if isinstance(activity, Editing) else QuotedQuestion(activity)
    if context.state.last_suggested and (number := as_digit(text)) is not None and number <= MAX_SUGGESTIONS:
        return Suggested(context.state.last_suggested, number)
    by_command = isinstance(words, Slashed)
    is_asking = askers.is_helpdesk(context, persona) and askers.only_asks(context, persona, by_command=by_command)
    # While teaching, the bot gives no reply of its own that words could be feedback on, except in a group.
    takes_feedback = context.room.mode != "teach" or isinstance(words, Mentioned) or is_asking
    is_asker = askers.reacts_as_asker(context, persona)
    offer = _offer_answered_by(context, words) if isinstance(words, Said) else None
    if offer and offer.request.inbox:  # it may be for another persona than the chat's
        return _meaning_in_offer(offer, text, takes_feedback=False)
    if offer and offer.request.is_unasked:
        return _meaning_in_unasked_offer(context, offer, text, _new_message(context, words))
    if offer and not (is_asking and is_asker and as_digit(text) is None):  # an asker's next question is no lesson
        return _meaning_in_offer(offer, text, takes_feedback=takes_feedback)
    if isinstance(words, Slashed) and (digit := as_digit(text)) is not None:
        if offer := _offer_in_view(context, words.moment):
            return Picked(offer, digit)
        raise Refusal("offer.none_open")

    message, in_group = _new_message(context, words), askers.shows_offers_to_all(context.place)
    if takes_feedback and is_asker and (exchange := _subject(context, words)):
        if is_complaint(text):
            return Verdict(exchange, up=False)
        # Any other remark may hold a new question, such as "no, on Windows".
        found = feedback.read(text, exchange.turn)
        if found and found.kind == "praise":
            return Verdict(exchange, up=True)
        if found and found.kind == "rejection" and not feedback.may_be_distress(text, found):
            return Verdict(exchange, up=False)
    elif (takes_feedback or in_group) and may_teach(context, persona) and (exchange := _subject(context, words)):
        if isinstance(meaning := _meaning_after_reply(context, exchange, words, message), Reaction):
            return meaning
        message = meaning
    if not isinstance(words, Said):
        return message
    is_pick = context.room.mode != "talk" and as_digit(text) is not None and not _exchange_referred_to(context, words)
    if context.place.shared and is_pick:
        raise Refusal("offer.not_yours")
    return message if text and not _was_overtaken(context, words) else None


def _new_message(context: EventContext, words: Words) -> NewMessage:
    """Return the words as conversation. Where several people talk, only a command brings an offer."""
    if not isinstance(words, Said):
        return NewMessage("reply" if isinstance(words, Mentioned) else None)
    return NewMessage("reply" if context.place.shared else None, words.moment)


def _meaning_after_reply(
    context: EventContext, exchange: Exchange, words: Words, message: NewMessage
) -> Reaction | NewMessage:
    """Read a teacher's words after a reply.

    They are feedback under /talk and in a mention, where the bot is taught in no other way. Elsewhere only "say:"
    teaches at once, and other feedback takes a tap.
    """
    text = words.text.strip()
    takes_words = context.room.mode == "talk" or isinstance(words, Mentioned)
    if (found := feedback.read(text, exchange.turn)) and reactions.fits(context, exchange, found):
        if not (takes_words or feedback.ordered_reply(text)):
            return replace(message, reads_as_feedback_on=exchange.id)
        if feedback.may_be_distress(text, found):
            return replace(message, maybe_feedback_on=exchange.id, feedback_kind=found.kind)
        return Reaction(exchange, found)
    if takes_words and feedback.may_be_feedback(text, exchange.turn):
        return replace(message, maybe_feedback_on=exchange.id)
    return message


def meaning_of_forwarded(context: EventContext, words: Said | Mentioned, text: str) -> Meaning:
    """Return what a forwarded text is. It was written for someone else, so it is never a pick or feedback."""
    if isinstance(words, Mentioned):
        return NewMessage("reply")
    persona, offer = context.persona, _offer_answered_by(context, words)
    is_asker = askers.reacts_as_asker(context, persona) and askers.only_asks(context, persona, by_command=False)
    if offer and offer.request.is_unasked:
        return replace(_new_message(context, words), typed_under=offer)
    if offer and (offer.request.inbox or not is_asker):
        return TypedReply(offer, text.strip())
    if isinstance(context.state.activity, Editing | Quoting):
        meaning = meaning_of(context, replace(words, text=text))
        if isinstance(meaning, NewText | QuotedQuestion):
            return meaning
    return _new_message(context, words)


def _meaning_in_offer(offer: Offer, text: str, *, takes_feedback: bool) -> Picked | TypedReply:
    """Read words that were typed under an offer that the person asked for. Any words but a digit are its reply."""
    if (digit := as_digit(text) if text else 0) is not None:
        return Picked(offer, digit)
    dictated = takes_feedback and feedback.dictated_reply(text, offer.request.message)
    return TypedReply(offer, dictated or as_answer(text))


def _meaning_in_unasked_offer(context: EventContext, offer: Offer, text: str, message: NewMessage) -> Meaning:
    """Read words that were typed under an offer that came in the middle of a conversation. Most go on with that."""
    if (digit := as_digit(text) if text else 0) is not None and digit <= len(offer.candidates):
        return Picked(offer, digit)
    if reply := feedback.ordered_reply(text):
        return TypedReply(offer, reply)
    if rejected := history.find(context, offer.request.replaces_rejected):
        if feedback.declines(text):
            return Picked(offer, 0)
        if hint := feedback.hint_in(text, offer.request.message):
            return Reaction(rejected, hint)
    return replace(message, typed_under=offer)


def _offer_in_view(context: EventContext, moment: Moment) -> Offer | None:
    """Return the open offer, if its asker could see it when they typed and had not long moved on."""
    offer = context.state.offer
    seen = offer and offer.shown and offer.shown < moment and moment.seconds - offer.shown.seconds <= OPEN_SECONDS
    return offer if seen else None


def _offer_answered_by(context: EventContext, words: Said) -> Offer | None:
    """Return the offer that the words are typed under. In a shared place they must be sent as a reply to it."""
    offer = _offer_in_view(context, words.moment)
    if not offer or offer.request.place.conversation_id != context.place.conversation_id:
        return None
    if words.replying_to and words.replying_to == offer.ref:
        return offer
    if context.place.shared:
        return None
    if thread := context.place.written_in:  # it must hold the offer, or hang on the message that the offer is for
        is_under_message = words.thread_began == context.state.last_message_at
        return offer if thread == offer.request.place.written_in or is_under_message else None
    answers_a_reply = words.replying_to and context.reader.posted(context.place.platform, words.replying_to)
    return None if answers_a_reply or offer.request.place.written_in else offer


def _subject(context: EventContext, words: Words) -> Exchange | None:
    """Return the exchange that the words could be feedback on, unless a teacher has given them a reply of their own."""
    exchange = _exchange_referred_to(context, words)
    return exchange if exchange and not _has_taught_reply(context, words.text.strip(), exchange) else None


def _exchange_referred_to(context: EventContext, words: Words) -> Exchange | None:
    """Return the exchange that the words are sent in answer to, or this person's last, or else the thread's last."""
    if isinstance(words, Said) and words.replying_to:
        posted = context.reader.posted(context.place.platform, words.replying_to)
        return history.find(context, posted.turn) if posted else None
    own = history.find(context, context.state.last_turn)
    if isinstance(words, Mentioned):
        is_fresh = own and context.now - own.at < OPEN_SECONDS
        return own if is_fresh else next(reversed(history.exchanges(context)), None)
    # In a channel the slash command is the way to talk. In private it is the way to say "this is a new message".
    is_talking = isinstance(words, Slashed) == context.place.shared
    return own if own and is_talking and context.now - own.at < RECENT_SECONDS else None


def _has_taught_reply(context: EventContext, text: str, exchange: Exchange) -> bool:
    """Say whether a teacher chose a reply for these words. One for a single word holds only after its own turn."""
    lessons = (
        each for each in context.reader.lessons_for(context.persona, text) if each.is_wording and not each.reward
    )
    return any(" " in text or each.context[-1:] in ((), (exchange.turn,)) for each in lessons)


def _was_overtaken(context: EventContext, words: Said) -> bool:
    """Say whether a newer message from the same person arrived first, and still waits for its answer."""
    state = context.state
    return bool(state.request and state.last_message_at and words.moment < state.last_message_at)
