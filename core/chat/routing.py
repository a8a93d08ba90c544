"""Says what typed words mean in a person's present state. Nothing here changes anything."""

from dataclasses import replace

from core.chat import feedback, history
from core.chat.context import EventContext
from core.chat.events import Mentioned, Said, Slashed, Words
from core.chat.feedback import Feedback
from core.chat.flows import reactions
from core.chat.flows.digits import as_answer, as_digit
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
    # While teaching, the bot gives no reply of its own that words could be feedback on.
    takes_feedback = context.room.mode != "teach" or isinstance(words, Mentioned) or is_asking
    is_asker = askers.reacts_as_asker(context, persona)
    offer = _offer_answered_by(context, words) if isinstance(words, Said) else None
    if offer and offer.request.inbox:  # it may be for another persona than the chat's
        return _meaning_in_offer(context, offer, text, takes_feedback=False)
    if offer and not (is_asking and is_asker and as_digit(text) is None):  # an asker's next question is no lesson
        return _meaning_in_offer(context, offer, text, takes_feedback)
    maybe_feedback_on = ""
    if takes_feedback and is_asker and (exchange := _subject(context, words)):
        if is_complaint(text):
            return Verdict(exchange, up=False)
        # Any other remark may hold a new question, such as "no, on Windows".
        if (found := feedback.read(text, exchange.turn)) and found.kind in ("praise", "rejection"):
            return Verdict(exchange, found.kind == "praise")
    elif takes_feedback and may_teach(context, persona) and (exchange := _subject(context, words)):
        found = feedback.read(text, exchange.turn)
        if found and reactions.fits(context, exchange, found):
            return Reaction(exchange, found)
        if feedback.may_be_feedback(text, exchange.turn):
            maybe_feedback_on = exchange.id

    match words:
        case Mentioned():
            return NewMessage("reply", maybe_feedback_on=maybe_feedback_on)
        case Slashed() if (digit := as_digit(text)) is not None:
            if offer := _offer_in_view(context, words.moment):
                return Picked(offer, digit)
            raise Refusal("offer.none_open")
        case Slashed():
            return NewMessage(maybe_feedback_on=maybe_feedback_on)
        case Said() if context.place.shared and context.room.mode != "talk" and as_digit(text) is not None:
            raise Refusal("offer.not_yours")
        case Said() if text and not _was_overtaken(context, words):
            return NewMessage(sent_at=words.moment, maybe_feedback_on=maybe_feedback_on)
    return None


def meaning_of_forwarded(context: EventContext, words: Said | Mentioned, text: str) -> Meaning:
    """Return what a forwarded text is. It was written for someone else, so it is never a pick or feedback."""
    if isinstance(words, Mentioned):
        return NewMessage("reply")
    persona, offer = context.persona, _offer_answered_by(context, words)
    is_asker = askers.reacts_as_asker(context, persona) and askers.only_asks(context, persona, by_command=False)
    if offer and (offer.request.inbox or not is_asker):
        return TypedReply(offer, text.strip())
    if isinstance(context.state.activity, Editing | Quoting):
        meaning = meaning_of(context, replace(words, text=text))
        if isinstance(meaning, NewText | QuotedQuestion):
            return meaning
    return NewMessage(sent_at=words.moment)


def _meaning_in_offer(context: EventContext, offer: Offer, text: str, takes_feedback: bool) -> Meaning:
    """Read words that were typed while an offer was open. One that the person asked for takes any as its reply."""
    if (digit := as_digit(text) if text else 0) is not None:
        return Picked(offer, digit)
    request = offer.request
    follows_rejection = bool(request.replaces_rejected)
    if not (takes_feedback or follows_rejection):
        return TypedReply(offer, as_answer(text))
    found = feedback.read_in_offer(text, request.message, helping=follows_rejection)
    if isinstance(found, Feedback) and found.kind == "correction":
        return TypedReply(offer, found.text)
    if found == "reply" or not (follows_rejection or request.style == "auto"):
        return TypedReply(offer, as_answer(text))
    if isinstance(found, Feedback) and (rejected := history.find(context, request.replaces_rejected)):
        return Reaction(rejected, found)
    if found == "skip":
        return Picked(offer, 0)
    if found == "message":
        return NewMessage()
    raise Refusal("offer.verdict_is_no_reply")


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
