"""/inbox: brings a helpdesk's staff one waiting item after another, each as an ordinary offer."""

import re
from collections.abc import Callable
from dataclasses import replace

from core.chat import personas, transitions
from core.chat.answers import giving
from core.chat.context import EventContext
from core.chat.events import Found
from core.chat.flows import offers, picks, teaching
from core.chat.helpdesk import askers, inbox, notices
from core.chat.roles import need_owner
from core.domain import actions
from core.domain.chats import OPEN_SECONDS, InboxTask, Offer, Request, Style
from core.domain.inbox import Asking, Item
from core.domain.lessons import Candidate
from core.domain.outgoing import Button, ClosedOffer
from core.domain.personas import Persona
from core.domain.places import Place
from core.domain.sentences import Refusal, Sentence, sentence
from core.domain.text.formatting import Formatting, of_part

TAKEN_SECONDS = OPEN_SECONDS  # for how long an item that a teacher has open is brought to no other
SHOWN_ASKINGS, FOUND_CANDIDATES, MAX_SKIPPED = 5, 5, 200


def inbox_command(context: EventContext, words: str, formatting: Formatting) -> None:
    """Run `/inbox`, or one of `/inbox reply TEXT`, `search WORDS`, `dismiss`, `here` and `daily`."""
    verb, rest = [*words.split(maxsplit=1), "", ""][:2]
    match verb.lower():
        case "":
            open_next(context, context.persona)
        case "reply" if rest:
            _reply_without_teaching(context, rest, of_part(words, formatting, rest))
        case "search" if rest:
            offer, persona, _ = _need_open_item(context)
            assert offer.request.inbox
            _request(context, persona, rest, "search", offer.request.inbox)
        case "dismiss":
            dismiss(context)
        case "here" | "daily" as where:
            need_owner(context, context.persona, "set_up_helpdesk")
            notices.set_place(context, context.persona, context.place if where == "here" else None)
        case _:
            raise Refusal("inbox.how")


def need_staff(context: EventContext, persona: Persona) -> None:
    if not askers.is_staff(context, persona):
        raise Refusal("inbox.staff_only", name=persona.name)


def open_next(context: EventContext, persona: Persona, *, drill: bool = False) -> None:
    """Bring the first item that no colleague has open. Those that this person skipped come last."""
    need_staff(context, persona)
    items = inbox.waiting(context, persona)
    showable = [item for item in items if _shown_here(context, item)]
    free = [item for item in showable if _is_free(context, item)]
    unseen = [item for item in free if item.id not in context.state.drilled]
    if not (unseen or drill):
        context.state, unseen = transitions.drilled(context.state, ()), free
    current = filter(None, (context.item(persona, each.id) for each in unseen))
    if not (item := next((each for each in current if _is_free(context, each) and _shown_here(context, each)), None)):
        context.tell(_why_nothing(context, persona, len(items), len(showable), len(free)))
        return
    context.save_item(persona, item.id, replace(item, taken_by=context.me, taken_until=context.now + TAKEN_SECONDS))
    shown = _shown_here(context, item)[:SHOWN_ASKINGS]
    introduction = _introduction(context, item, shown, len(items))
    task = InboxTask(item.id, introduction, item.answer, item.kind == "report", drill)
    task = replace(task, askers=tuple(x.person.id for x in shown), authors=tuple(x.author for x in shown if x.author))
    _request(context, persona, shown[0].message, "offer", task)


def _is_free(context: EventContext, item: Item) -> bool:
    return item.taken_until <= context.now or context.is_me(item.taken_by)


def _released(context: EventContext, item: Item) -> Item:
    """Return the item as open to all, unless a colleague has opened it since this person did."""
    return replace(item, taken_by="", taken_until=0) if _is_free(context, item) else item


def _shown_here(context: EventContext, item: Item) -> list[Asking]:
    """Return the askings that may be shown here. Where everyone sees an offer, they must have been asked here."""
    here, current = context.place, inbox.unexpired(item, context.now)

    def was_asked_here(there: Place) -> bool:
        return there.address == here.address and (there.thread == here.thread or not there.is_restricted)

    askings = current.askings if current else ()
    return [each for each in askings if not askers.shows_offers_to_all(here) or was_asked_here(each.place)]


def _why_nothing(context: EventContext, persona: Persona, waiting: int, showable: int, free: int) -> Sentence:
    if free:
        return sentence("inbox.only_skipped", count=free)
    if showable:
        return sentence("inbox.all_taken", count=showable)
    if waiting:
        return sentence("inbox.only_in_private", count=waiting)
    return sentence("inbox.empty") if askers.is_helpdesk(context, persona) else sentence("inbox.only_helpdesks")


def _request(context: EventContext, persona: Persona, message: str, style: Style, task: InboxTask) -> None:
    offers.submit(context, Request(context.new_token(), context.place, persona.id, message, (), style, inbox=task))


def _introduction(context: EventContext, item: Item, shown: list[Asking], waiting: int) -> tuple[Sentence, ...]:
    """Say what kind of item this is, and who asked it when and where."""
    lines = [sentence(f"inbox.title.{item.kind}", count=waiting, answer=item.answer)]
    for number, asking in enumerate(shown, 1):
        ago = notices.duration(context.now - asking.at)
        line = sentence("inbox.asking", who=_name(asking), where=_where(asking), ago=ago, whole=asking.message)
        lines.append(sentence("inbox.numbered", number=number, line=line) if len(item.askings) > 1 else line)
    if (more := len(item.askings) - len(shown)) > 0:
        lines.append(sentence("inbox.more_askers", count=more))
    if not shown[0].is_public:
        lines.append(sentence("inbox.private_words"))
    return tuple(lines)


def _name(asking: Asking) -> str | Sentence:
    """Name an asker. A stranger's id comes with it, so that the owner can block them."""
    person = asking.person
    return person.name if person.allowed else sentence("inbox.stranger", name=person.name, account=person.account)


def _where(asking: Asking) -> Sentence:
    place = asking.place
    if not place.shared:
        return sentence("inbox.in_private_chat")
    if place.is_restricted:
        return sentence("inbox.in_private_channel")
    return sentence("inbox.in_room", room=place.title or place.room)


def found(context: EventContext, result: Found) -> None:
    """Offer the answers that a teacher's search found, for the item that they have open."""
    request = context.state.request
    if not (request and request.inbox and request.id == result.request):
        return
    context = context.at(request.place)
    context.state = transitions.stop_waiting(context.state)
    persona = personas.find(context, request.persona)
    item = context.item(persona, request.inbox.item) if persona else None
    shown = [each for each in item.askings if each.person.id in request.inbox.askers] if item else []
    if not (persona and shown):
        context.tell(sentence("inbox.gone"))
        return
    current = (giving.as_candidate(context, persona, number) for number in result.answers[:FOUND_CANDIDATES])
    if not (candidates := tuple(filter(None, current))):
        context.tell(sentence("inbox.none_found"))
    reported = request.inbox.answer if request.inbox.is_report else 0
    request = replace(request, message=shown[0].message, style="offer")
    offers.show(context, Offer(request, candidates, "", sure_answer=reported))


def answer(context: EventContext, offer: Offer | None, act: Callable[[], None], tapped: str = "") -> None:
    """Let `act` answer or skip an offer. If that is for an item, send any lesson that it gave to those who wait."""
    if not (offer and (task := offer.request.inbox)):
        act()
        return
    persona = personas.find(context, offer.request.persona)
    if not (persona and (item := context.item(persona, task.item))):
        offers.close(context)
        context.tell(sentence("inbox.gone"), replaces=tapped)
        return
    need_staff(context, persona)
    context.save_item(persona, item.id, None)  # so that the lesson does not find it, and answer it a second time
    act()
    if lesson := context.added_lesson:
        sent = inbox.resolve(context, persona, item, Candidate(lesson.reply, True, lesson.answer, lesson.formatting))
        _go_on(context, persona, task, [sentence("inbox.sent", count=sent)] if sent else [])
    else:
        context.save_item(persona, item.id, _released(context, item))
        context.state = transitions.drilled(context.state, (*context.state.drilled, item.id)[-MAX_SKIPPED:])
        _go_on(context, persona, task, [])


def dismiss(context: EventContext, offer_id: str = "", tapped: str = "") -> None:
    """Drop the open item. Those who wait for it are told that no answer will come."""
    if offer_id:
        picks.named(context, offer_id)
    offer, persona, item = _need_open_item(context)
    context.save_item(persona, item.id, None)
    for asking in item.askings if item.kind != "wording" else ():
        if theirs := inbox.settle(context, persona, asking):
            contact = [sentence("asker.contact", contact=persona.contact)] if persona.contact else []
            theirs.tell(sentence("asker.dismissed", quoted=asking.message), *contact, audience="room")
    offers.close(context, None if tapped else ClosedOffer())
    assert offer.request.inbox
    _go_on(context, persona, offer.request.inbox, [sentence("inbox.dismissed")], tapped)


def _reply_without_teaching(context: EventContext, words: str, formatting: Formatting) -> None:
    """Send a reply to the first asker that the offer lists, or with `#2` to the second. Nothing is learned."""
    offer, persona, item = _need_open_item(context)
    assert offer.request.inbox
    listed = offer.request.inbox.askers
    numbered = re.fullmatch(r"#(\d{1,4})\s+(.*)", words, re.DOTALL)
    index, text = (int(numbered[1]) - 1, numbered[2]) if numbered else (0, words)
    if not 0 <= index < len(listed):
        raise Refusal("inbox.no_such_asker", count=len(listed))
    if not (asking := next((each for each in item.askings if each.person.id == listed[index]), None)):
        raise Refusal("inbox.asker_gone")
    text, others = teaching.validate_text(text), tuple(each for each in item.askings if each != asking)
    context.save_item(persona, item.id, inbox.with_askings(_released(context, item), others))
    reply = Candidate(text, True, formatting=of_part(words, formatting, text))
    is_sent = inbox.relay(context, persona, asking, reply)
    offers.close(context)
    told = sentence("inbox.replied" if is_sent else "inbox.not_replied", who=asking.person.name)
    _go_on(context, persona, offer.request.inbox, [told])


def _need_open_item(context: EventContext) -> tuple[Offer, Persona, Item]:
    offer = context.state.offer
    if not (offer and offer.request.inbox and (persona := personas.find(context, offer.request.persona))):
        raise Refusal("inbox.nothing_open")
    need_staff(context, persona)
    if not (item := context.item(persona, offer.request.inbox.item)):
        raise Refusal("inbox.gone")
    return offer, persona, item


def _go_on(context: EventContext, persona: Persona, task: InboxTask, told: list[Sentence], tapped: str = "") -> None:
    """Say what is left. Only a drill brings the next item unasked, as words typed under an offer become a lesson."""
    left = inbox.waiting(context, persona)
    if task.is_drill:
        if told:
            context.tell(*told, replaces=tapped)
        open_next(context, persona, drill=True)
    elif left:
        button = Button(sentence("button.next_item"), actions.OpenInbox(persona.id, 0), "inbox")
        context.tell(*told, sentence("inbox.left", count=len(left)), buttons=(button,), replaces=tapped)
    else:
        context.tell(*told, sentence("inbox.empty"), replaces=tapped)
