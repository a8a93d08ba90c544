"""What an asker of a helpdesk gets: an answer, some suggestions, or the way to a teacher.

Nothing from a private place enters the inbox until its asker has tapped a button that says who will see it.
"""

from contextlib import suppress
from dataclasses import replace

from core.chat import history, personas, transitions
from core.chat.answers import giving
from core.chat.context import EventContext
from core.chat.effects import CountOutcome, NoteDisliked
from core.chat.helpdesk import askers, inbox
from core.chat.roles import belongs_to_team
from core.domain import actions
from core.domain.chats import Exchange, OpenQuestion, Request
from core.domain.inbox import Asking, ItemKind, Outcome
from core.domain.lookups import Lookup, Suggestion
from core.domain.outgoing import Button, Notice
from core.domain.personas import Persona
from core.domain.sentences import Refusal, Sentence, sentence

SUGGESTION_SECONDS = 120  # an asker gets this long to tap a suggestion before the teachers are told of the question
RECENT_SECONDS = 3600  # within this time, a wish for a human is about the question before it


def show(context: EventContext, persona: Persona, request: Request, lookup: Lookup) -> None:
    """Give an asker what memory found for their message."""
    if lookup.small_talk == "wants_human":
        _hand_over_conversation(context, persona, request)
        return
    if lookup.small_talk:
        context.tell(sentence("asker.greeting" if lookup.small_talk == "greeting" else "asker.thanks"), audience="room")
        return
    replies = [giving.take_turn(context, persona, variants) for variants in lookup.answers]
    unanswered = lookup.unanswered or ("" if replies and all(replies) else request.message)
    suggestions = tuple(each for each in lookup.suggestions if giving.as_candidate(context, persona, each.answer))
    for reply in dict.fromkeys(filter(None, replies)):
        buttons = () if unanswered else _alternatives(context, persona, request.message, suggestions)
        giving.give(context, persona, request.message, reply, more_buttons=buttons)
        context.do(CountOutcome(persona.id, "answered", context.now))
    if unanswered:
        question = OpenQuestion(context.new_token(), persona.id, unanswered, context.now, suggestions=suggestions)
        needs_quote = any(replies) or askers.hides_messages(context.place)
        opening = [sentence("asker.about", quoted=unanswered)] if needs_quote else []
        opening = [sentence("asker.sympathy"), *opening] if lookup.is_distressed else opening
        context.do(CountOutcome(persona.id, "unknown", context.now))
        if suggestions:
            _suggest(context, persona, question, opening)
        else:
            _fetch_teacher(context, persona, question, [*opening, _not_known(persona)])


def _alternatives(
    context: EventContext, persona: Persona, message: str, suggestions: tuple[Suggestion, ...]
) -> tuple[Button, ...]:
    """Return a button for each other question that an answered message may have meant."""
    if not suggestions:
        return ()
    question = OpenQuestion(context.new_token(), persona.id, message, context.now, suggestions=suggestions)
    context.state = transitions.keep_question(context.state, replace(question, is_answered=True))
    return tuple(
        Button(sentence("asker.alternative", quoted=each.wording), actions.ChooseSuggestion(question.id, number))
        for number, each in enumerate(suggestions, 1)
    )


def _not_known(persona: Persona) -> Sentence:
    return sentence("verbatim", text=persona.unknown_line) if persona.unknown_line else sentence("asker.not_known")


def _suggest(context: EventContext, persona: Persona, question: OpenQuestion, opening: list[Sentence]) -> None:
    """Ask "Did you mean". A public question enters the inbox at once, in case the suggestions are ignored."""
    if _is_public(context, persona):
        with suppress(Refusal):
            question = _enter(context, persona, question, delay=SUGGESTION_SECONDS)
    lines, buttons = [*opening, sentence("asker.did_you_mean")], []
    for number, suggestion in enumerate(question.suggestions, 1):
        lines.append(label := sentence("asker.suggestion", number=number, quoted=suggestion.wording))
        buttons.append(Button(label, actions.ChooseSuggestion(question.id, number)))
    buttons.append(Button(sentence("asker.none_of_these"), actions.ChooseSuggestion(question.id, 0)))
    if context.place.capabilities.is_local:
        lines.append(sentence("asker.reply_with_number"))
    context.state = transitions.suggest(context.state, question)
    context.send(Notice(tuple(lines), one_per_line=True), buttons=tuple(buttons), audience="room")


def choose(context: EventContext, question_id: str, number: int, tapped: str = "") -> None:
    """Give the suggestion with that number, or with 0 treat the question as one that has no answer."""
    question, persona = _need_open(context, question_id)
    if not 0 <= number <= len(question.suggestions) or not question.suggestions:
        raise Refusal("button.expired")
    context.state = transitions.close_question(context.state, question.id)
    chosen = question.suggestions[number - 1] if number else None
    if not (chosen and _give_suggestion(context, persona, question, chosen, tapped)):
        _fetch_teacher(context, persona, replace(question, suggestions=()), [_not_known(persona)], tapped)


def _give_suggestion(
    context: EventContext, persona: Persona, question: OpenQuestion, chosen: Suggestion, tapped: str
) -> bool:
    """Give a tapped answer, and propose the question as a wording for it. Return False if it has been retired."""
    if not (reply := giving.as_candidate(context, persona, chosen.answer)):
        return False
    if question.is_in_inbox:
        inbox.withdraw(context, persona, question.message, "question")
    context.do(CountOutcome(persona.id, _counted_as(question), question.at, -1))
    context.do(CountOutcome(persona.id, "suggested", question.at))
    wording = OpenQuestion(context.new_token(), persona.id, question.message, question.at, "wording", reply.answer)
    buttons: tuple[Button, ...] = ()
    if _is_public(context, persona):
        with suppress(Refusal):
            _enter(context, persona, wording)
    else:
        context.state = transitions.keep_question(context.state, wording)
        buttons = (Button(sentence("asker.send_wording"), actions.SendToTeachers(wording.id), "send"),)
    tapped = "" if question.is_answered else tapped  # the first answer stays
    introduction = sentence("asker.answer_for", quoted=chosen.wording)
    giving.give(
        context, persona, question.message, reply, introduction=introduction, more_buttons=buttons, replaces=tapped
    )
    return True


def _fetch_teacher(
    context: EventContext, persona: Persona, question: OpenQuestion, told: list[Sentence], tapped: str = ""
) -> None:
    """Put a public question or report into the inbox, or offer to do that with a private one."""
    buttons: tuple[Button, ...] = ()
    if question.is_in_inbox or _is_public(context, persona):
        try:
            _note_handed_over(context, _enter(context, persona, question))
            told.append(sentence("asker.passed_on"))
        except Refusal as refusal:
            told.append(refusal.sentence)
    else:
        context.state = transitions.keep_question(context.state, question)
        told.append(sentence("asker.may_i_pass_it_on", who=_staff(context, persona)))
        told.append(sentence("asker.may_become_a_wording"))
        buttons = (Button(sentence("asker.send_question"), actions.SendToTeachers(question.id), "send"),)
    if persona.contact:
        told.append(sentence("asker.contact", contact=persona.contact))
    context.tell(*told, buttons=buttons, replaces=tapped, audience="room" if question.kind == "question" else "person")


def send_to_teachers(context: EventContext, question_id: str, tapped: str = "") -> None:
    """Put something from a private place into the inbox, as its asker has agreed."""
    question, persona = _need_open(context, question_id)
    if question.suggestions or question.is_in_inbox:
        raise Refusal("button.expired")
    _note_handed_over(context, _enter(context, persona, question))
    if question.kind == "wording":  # its button stands under the answer, which must stay
        context.tell(sentence("asker.wording_sent"))
    else:
        context.tell(sentence("asker.sent", quoted=question.message), replaces=tapped)


def _note_handed_over(context: EventContext, question: OpenQuestion) -> None:
    """End a question's buttons. The person's own is still kept, since a wish for a human may follow it."""
    context.state = transitions.close_question(context.state, question.id)
    if not question.author:
        context.state = transitions.keep_question(context.state, question)


def send_command(context: EventContext) -> None:
    """Run /send, which stands for the latest such button where there are none."""
    # Only the latest message can be meant. An older one may be a question that its asker chose to keep private.
    latest = next(reversed(context.state.questions), None)
    if not latest or latest.suggestions or latest.is_in_inbox:
        raise Refusal("asker.nothing_to_send")
    send_to_teachers(context, latest.id)


def react(context: EventContext, persona: Persona, exchange: Exchange, *, up: bool) -> None:
    """Take an asker's thumb, which teaches nothing. A thumb down becomes a report for the teachers."""
    askers.need_answers(context, persona)
    if up or not exchange.answer:
        context.tell(sentence("asker.glad") if up else sentence("asker.noted"))
        return
    if context.state.last_disliked != exchange.id:
        context.do(NoteDisliked(persona.id, exchange.answer))
        context.state = transitions.disliked(context.state, exchange.id)
    message, author = exchange.turn.message, "" if exchange.asker == context.me else exchange.asker
    inbox.withdraw(context, persona, message, "wording")  # they no longer propose it for this answer
    report = OpenQuestion(
        context.new_token(), persona.id, message, context.now, "report", exchange.answer, author=author
    )
    if not author or _is_public(context, persona):
        _fetch_teacher(context, persona, report, [sentence("asker.sorry")])
    else:  # only its own asker can agree that a private question is shown to the teachers
        context.tell(sentence("asker.noted"))


def _hand_over_conversation(context: EventContext, persona: Persona, request: Request) -> None:
    """Fetch a teacher for the person's latest question, or if there is none for the wish itself."""
    earlier = [(each.at, each.message) for each in context.state.questions if each.persona == persona.id]
    earlier += [(each.at, each.turn.message) for each in history.exchanges(context) if each.asker == context.me]
    at, message = max(earlier, default=(0.0, ""))
    message = message if context.now - at < RECENT_SECONDS else request.message
    # As a report it waits for a person, where a question would be answered again by memory.
    answers = [each.answer for each in history.exchanges(context) if each.turn.message == message]
    kind: ItemKind = "report" if any(answers) else "question"
    question = OpenQuestion(context.new_token(), persona.id, message, context.now, kind, max(answers, default=0))
    asked = (each for each in reversed(context.state.questions) if (each.persona, each.kind) == (persona.id, kind))
    if counted := next((each for each in asked if each.message == message), None):
        context.state = transitions.close_question(context.state, counted.id)
        question = replace(question, at=counted.at, is_in_inbox=counted.is_in_inbox, is_answered=counted.is_answered)
    elif kind == "question":
        context.do(CountOutcome(persona.id, "unknown", context.now))
    _fetch_teacher(context, persona, question, [sentence("asker.of_course", quoted=message)])


def _enter(context: EventContext, persona: Persona, question: OpenQuestion, delay: float = 0) -> OpenQuestion:
    """Put a question into the inbox, and count it as handed over. It is announced after `delay`."""
    # The handle of a command or a tap on such a platform expires long before a teacher answers.
    place = replace(context.place, reply_handle="") if context.place.capabilities.has_one_command else context.place
    asking = Asking(context.person, place, question.message, question.at, _is_public(context, persona), question.author)
    inbox.add(context, persona, question.kind, asking, question.answer, delay)
    if question.kind == "question" and not question.is_in_inbox:
        context.do(CountOutcome(persona.id, _counted_as(question), question.at, -1))
        context.do(CountOutcome(persona.id, "handed_over", question.at))
    return replace(question, is_in_inbox=True)


def _counted_as(question: OpenQuestion) -> Outcome:
    """Return the outcome under which a question has been counted so far."""
    return "handed_over" if question.is_in_inbox else "answered" if question.is_answered else "unknown"


def _is_public(context: EventContext, persona: Persona) -> bool:
    """Say whether the persona's teachers can read this place anyway."""
    place = context.place
    return place.shared and not place.is_restricted and belongs_to_team(persona, place)


def _staff(context: EventContext, persona: Persona) -> Sentence:
    """Say who can read the inbox."""
    has_lent_teachers = any(each.may_teach for each in persona.shares.values())
    if has_lent_teachers or not belongs_to_team(persona, context.place):
        return sentence("asker.staff.owner")
    if names := tuple(persona.teachers.values()):
        return sentence("asker.staff.admins_and_named", names=names)
    return sentence("asker.staff.admins")


def _need_open(context: EventContext, question_id: str) -> tuple[OpenQuestion, Persona]:
    question = next((each for each in context.state.questions if each.id == question_id), None)
    if not (question and (persona := personas.find(context, question.persona))):
        raise Refusal("asker.not_yours") if context.place.shared else Refusal("button.expired")
    askers.need_answers(context, persona)
    return question, persona
