"""The way into the rules: passes each event to the flow or command that deals with it."""

from dataclasses import replace
from functools import partial

from core.chat import buttons, events, meanings, personas, routing, transitions
from core.chat.answers import editing, listing
from core.chat.commands import access, table
from core.chat.context import EventContext
from core.chat.events import Act, Event, Tapped, Words
from core.chat.flows import offers, picks, quoting, reactions, results, threads, unread
from core.chat.helpdesk import asking, handling, settings
from core.chat.importing import files
from core.domain import actions
from core.domain.chats import PossibleLesson
from core.domain.sentences import Refusal, Sentence
from core.domain.text.digits import as_digit
from core.domain.text.formatted_text import FormattedText, join
from core.domain.text.formatting import of_part

MAX_ACTS = 600  # in a minute, from one person


def decide(context: EventContext, event: Event) -> Sentence | None:
    """Make the event's changes in the context. If it is refused, change nothing but to say why, and return that."""
    try:
        with context.all_or_nothing():
            _dispatch(context, event)
            unread.add_note(context)
    except Refusal as refusal:
        return refuse(context, event, refusal.sentence)
    return None


def refuse(context: EventContext, event: Event, reason: Sentence) -> Sentence:
    """Tell the person why their event is refused. One who floods the bot is told only once."""
    if not event.adapter_shows_refusal and context.reader.recent_acts(event.person.id) <= MAX_ACTS:
        context.tell(reason)
    return reason


def _dispatch(context: EventContext, event: Event) -> None:
    """Deal with a worker's or an adapter's event, or pass on a person's act."""
    match event.what:
        case events.Proposed() as result:
            results.proposed(context, result)
        case events.Recognised() as result:
            reactions.recognised(context, result)
        case events.Shown() as shown:
            offers.shown(context, shown)
        case events.Waited():
            offers.show_waiting(context)
        case events.Revised(moment):
            unread.revised(context, moment)
        case events.Removed():
            context.room = replace(context.room, enabled=False)
        case events.Opened(persona_id):
            if not (persona := personas.find(context, persona_id)):
                personas.ensure(context)
            personas.use(context, persona or context.persona)
        case events.Found() if (request := context.state.request) and request.inbox:
            handling.found(context, event.what)
        case events.Found():
            listing.found(context, event.what)
        case act:
            _act(context, act)


def _act(context: EventContext, act: Act) -> None:
    """Check that this person may use the bot, give the chat its persona, and run their command or other act."""
    if context.reader.recent_acts(context.person.id) >= MAX_ACTS:
        raise Refusal("access.flood", limit=MAX_ACTS)
    call = table.parse(act) if isinstance(act, events.Said | events.Slashed) else None
    if isinstance(act, events.Slashed) and (call.is_about_offer if call else as_digit(act.text) is not None):
        context = threads.at_newest_offer(context)
    if call and call.name == "start":
        context = access.enter(context, call.words)
    # Whoever has stored something may erase it, even if they may not use the bot, or no longer.
    is_about_erasing = (call and call.name == "erase") or (
        isinstance(act, Tapped) and isinstance(act.action, actions.Erase | actions.Keep)
    )
    if not is_about_erasing:
        access.need_access(context)
    context.state = transitions.acted(context.state, context.place, context.person, context.now)
    if table.needs_persona(call) if call else not is_about_erasing:
        personas.ensure(context)

    if not (is_about_erasing or (call and call.name == "persona" and call.words.lower().startswith("kind"))):
        settings.offer_switch(context)
    uses_quote = bool(call and call.uses_quote)
    unread.take_note(context, act, uses_quote=uses_quote)
    if call:
        table.run(context, call)
    else:
        _do(context, act)
    unread.check_lesson(context, act, uses_quote=uses_quote)


def _do(context: EventContext, act: Act) -> None:
    """Deal with an act that is not a command."""
    match act:
        case events.Said() | events.Mentioned() if act.forwarded:
            _hear_forwarded(context, act, act.forwarded)
        case events.Said() | events.Slashed() | events.Mentioned():
            _hear(context, act, routing.meaning_of(context, act))
        case events.Overlong(length):
            unread.too_long(context, length)
        case events.Queried(text):
            offers.ask(context, text, "query", earlier=())
        case events.Wrote(offer_id, text, ref, formatting):
            offer = picks.named(context, offer_id)
            handling.answer(context, offer, partial(picks.write_in_form, context, offer, text, formatting, ref), ref)
        case events.Taught(question, reply):
            quoting.teach(context, question, reply)
        case events.Edited(persona_id, number, text, formatting):
            editing.edit(context, persona_id, number, text, formatting)
        case Tapped(action, ref):
            buttons.tap(context, action, ref)
        case events.Reacted():
            reactions.reacted(context, act)
        case events.Attached() if files.is_import(context, act):
            files.attached(context, act)
        case events.Attached(is_further=True):
            pass  # the message's first file has brought its one reply
        case events.Attached(words=words) if words:
            _act(context, words)
        case events.Attached() | events.Unreadable():
            raise Refusal("text.only")


def _hear_forwarded(context: EventContext, words: events.Said | events.Mentioned, forwarded: FormattedText) -> None:
    """Take a forwarded message as the text that the bot waits for, or else with its comment as a new message."""
    if isinstance(words, events.Said) and unread.take_back_comment(context, words):
        return
    meaning = routing.meaning_of_forwarded(context, words, forwarded.text)
    if words.text and isinstance(meaning, meanings.NewMessage):
        forwarded = join([FormattedText(words.text, words.formatting), "\n", forwarded])
    elif words.text:
        unread.owe_note(context, "comment")
    _hear(context, replace(words, text=forwarded.text, formatting=forwarded.formatting), meaning)


def _hear(context: EventContext, words: Words, meaning: meanings.Meaning) -> None:
    """Act on typed words that are no command, by what they mean in the person's state."""
    typed = words.text.strip()
    formatting = of_part(words.text, words.formatting, typed)
    match meaning:
        case meanings.Picked(offer, number):
            handling.answer(context, offer, partial(picks.pick, context, offer, number))
        case meanings.TypedReply(offer, text):
            write = partial(picks.write, context, offer, text, of_part(typed, formatting, text))
            handling.answer(context, offer, write)
        case meanings.NewText(answer):
            editing.edit(context, answer.persona, answer.answer, typed, formatting)
        case meanings.QuotedQuestion(quoted):
            quoting.teach(context, typed, FormattedText(quoted.reply, quoted.formatting))
        case meanings.Suggested(question_id, number):
            asking.choose(context, question_id, number)
        case meanings.Verdict(exchange, up):
            asking.react(context, context.persona, exchange, up=up)
        case meanings.Reaction(exchange, feedback):
            reactions.take(context, exchange, feedback, typed, formatting)
        case meanings.NewMessage(style, sent_at, maybe_feedback_on, feedback_kind, offer, about):
            offers.ask(
                context,
                typed,
                style,
                sent_at=sent_at,
                maybe_feedback_on=maybe_feedback_on,
                feedback_kind=feedback_kind,
                formatting=formatting,
                by_command=isinstance(words, events.Slashed),
                is_own=isinstance(words, events.Slashed) or not words.forwarded,
            )
            if (offer or about) and (request := context.state.request):
                possible = PossibleLesson(request.id, request.persona, typed, formatting, offer, about)
                context.state = transitions.may_be_lesson(context.state, possible)
