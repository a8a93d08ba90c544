"""Takes a teacher's answer to an offer, which is a pick or a typed reply, and makes a lesson of it."""

from core.chat import history, personas, transitions
from core.chat.answers import giving
from core.chat.context import EventContext
from core.chat.flows import offers, teaching
from core.domain.chats import Offer
from core.domain.lessons import Candidate, Lesson
from core.domain.outgoing import Audience, ClosedOffer, Learned
from core.domain.sentences import Refusal, sentence
from core.domain.text.formatting import Formatting, of_part


def named(context: EventContext, offer_id: str) -> Offer:
    """Return the offer that a button or a form belongs to, or refuse if it is not this person's open offer."""
    if (offer := context.state.offer) and offer.request.id == offer_id:
        return offer
    raise Refusal("offer.closed_or_not_yours") if context.place.shared else Refusal("offer.closed")


def pick(context: EventContext, offer: Offer, number: int, tapped: str = "") -> None:
    """Learn the candidate with that number, or skip the offer for 0. `tapped` is the message whose button did that."""
    if number and not offer.candidates:
        raise Refusal("offer.no_candidates", number=number)
    if number > len(offer.candidates):
        raise Refusal("offer.no_such_candidate", number=number, count=len(offer.candidates))
    if number == 0:
        offers.skip(context, tapped)
    elif (picked := offer.candidates[number - 1]).is_personal:
        _give_unlearned(context, offer, picked, tapped)
    elif picked.text:
        _learn(context, offer, picked, tapped=tapped)
    else:
        raise Refusal("offer.candidate_forgotten", number=number)


def write(context: EventContext, offer: Offer, text: str, formatting: Formatting) -> None:
    """Learn a reply that was typed into the chat, where it may have been meant as the next message."""
    _learn(context, offer, _typed(text, formatting), typed=True)


def write_in_form(context: EventContext, offer: Offer, text: str, formatting: Formatting, opened_from: str) -> None:
    _learn(context, offer, _typed(text, formatting), tapped=opened_from)


def _typed(text: str, formatting: Formatting) -> Candidate:
    valid = teaching.validate_text(text)
    return Candidate(valid, formatting=of_part(text, formatting, valid))


def _give_unlearned(context: EventContext, offer: Offer, chosen: Candidate, tapped: str) -> None:
    """Go on with a reply that repeats what the person said earlier. As a lesson, it would be given to everyone."""
    if not (persona := personas.find(context, offer.request.persona)):
        raise Refusal("offer.persona_gone_before_lesson")
    offers.close(context, None if tapped else ClosedOffer(answered=True))
    giving.give(context, persona, offer.request.message, chosen, model=offer.model, replaces=tapped)
    context.tell(sentence("lesson.too_personal"))


def _learn(context: EventContext, offer: Offer, chosen: Candidate, *, typed: bool = False, tapped: str = "") -> None:
    """Make a lesson of the chosen reply, confirm it, and go on with the conversation or the drill."""
    request = offer.request
    if not (persona := personas.find(context, request.persona)):
        raise Refusal("offer.persona_gone_before_lesson")
    if not (current := giving.brought_up_to_date(context, persona, [chosen])):
        raise Refusal("answer.changed_since", number=chosen.answer)
    rejected = history.find(context, request.replaces_rejected)
    is_personal = any(each.is_personal for each in offer.candidates)
    draft = Lesson(
        request.message,
        current[0].text,
        candidates=tuple(each.text for each in offer.candidates if each.text and not is_personal),
        model=offer.model,
        answer=current[0].answer,
        formatting=current[0].formatting,
        replaces=rejected.answer if rejected else offer.sure_answer,
    )
    lesson = teaching.record(context, persona, draft, request.context)

    offers.close(context, None if tapped else ClosedOffer(answered=True))
    buttons = teaching.undo_buttons(persona, lesson, typed=not request.inbox) if typed or request.inbox else ()
    buttons += teaching.variant_buttons(context, persona, lesson)
    # The rest of a channel must not see what was asked in another place.
    audience: Audience = "person" if request.inbox else "room"
    learned = Learned(lesson.turn, bool(request.inbox), lesson.formatting)
    context.send(learned, buttons=buttons, replaces=tapped, audience=audience, persona_id=persona.id)
    teaching.tell_of_consequences(context, persona, lesson)
    if request.inbox:
        return
    if request.style != "drill":
        history.add(context, persona, lesson.turn, offer.model, answer=lesson.answer)
    elif persona.id == context.persona.id:
        offers.drill(context)
    if typed:
        context.state = transitions.typed(context.state, (persona.id, lesson.number))
