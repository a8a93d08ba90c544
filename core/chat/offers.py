"""The main loop: a message, an offer, an answer, a lesson."""

import unicodedata
from dataclasses import replace
from itertools import takewhile

from core.chat import drills, teaching
from core.chat.digits import as_answer, as_digit
from core.chat.effects import Button
from core.chat.events import Moment, Place, Proposed, Said, Shown
from core.chat.feedback import THUMBS
from core.chat.scene import Scene
from core.chat.state import Exchange, Mode, Offer, Request, Style
from core.domain.lessons import MAX_TEXT, Lesson, Turn
from core.domain.personas import Persona
from core.errors import TuteeError

OPEN_SECONDS = 600  # after that, the person has moved on, and what they type is a new message
MAX_WAITING = 10_000
STYLES: dict[Mode, Style] = {"teach": "offer", "talk": "reply", "auto": "auto"}
INVISIBLE, BLANK_LETTERS = ("Cc", "Cf", "Mn", "Zl", "Zp", "Zs"), "\u115f\u1160\u2800\u3164\uffa0"
NO_WORKER = "No worker is running just now. I have your message, and will answer when one is back."


def ask(scene: Scene, message: str, style: Style | None = None, context: tuple[Exchange, ...] | None = None) -> None:
    """Send a message to the workers. It takes the place of whatever this person had going."""
    message = checked(message)
    if scene.library.waiting() >= MAX_WAITING:
        raise TuteeError("Too many messages are waiting just now. Please send yours again in a minute.")
    persona = scene.persona
    style = style or (STYLES[scene.room.mode] if scene.may_teach(persona) else "reply")
    context = scene.context_of() if context is None else context
    submit(scene, Request(scene.token(), scene.place, persona.id, message, context, style))


def drill(scene: Scene) -> None:
    """Bring the next message that is worth a lesson. Each answer brings another."""
    choices = drills.choices(scene, scene.persona)
    submit(scene, Request(scene.token(), scene.place, scene.persona.id, "", (), "drill", choices))


def submit(scene: Scene, request: Request) -> None:
    close(scene)
    scene.desk = replace(scene.desk, request=request, turn="")
    waited(scene)


def waited(scene: Scene) -> None:
    if not (request := scene.desk.request):
        return
    if scene.library.has_workers():
        if request.place.platform == "telegram":  # the one platform with a sign for it
            scene.say(place=request.place, typing=True)
    elif not request.told_to_wait:
        scene.say(NO_WORKER, place=request.place)
        scene.desk = replace(scene.desk, request=replace(request, told_to_wait=True))


def proposed(scene: Scene, result: Proposed) -> None:
    request = scene.desk.request
    if not request or request.id != result.request:
        return
    scene.desk, scene.place = replace(scene.desk, request=None), request.place
    persona = scene.find(request.persona)
    if not persona:
        scene.say("That persona is no longer here, so your message has no answer.")
    elif request.style == "drill" and result.exhausted:
        scene.say("I have nothing more to drill: I am sure of the rest.")
    elif not result.candidates:
        scene.say("Sorry, I could not come up with an answer to that. Please try again.")
    elif request.style == "query":
        scene.say(candidates=result.candidates)
    elif request.style == "drill":
        drills.pass_by(scene, (*takewhile(result.chosen.__ne__, request.choices), result.chosen))
        _offer(scene, Offer(replace(request, message=result.chosen, choices=()), result.candidates, result.model))
    else:
        if not result.sure:
            drills.note_doubt(scene, persona, request)
        if request.style == "reply" or (request.style == "auto" and result.sure):
            _reply(scene, persona, request, result)
        else:
            _offer(scene, Offer(request, result.candidates, result.model))


def _reply(scene: Scene, persona: Persona, request: Request, result: Proposed) -> None:
    turn = Turn(request.message, result.candidates[0].text)
    scene.add_turn(persona, turn, result.model, taught=result.candidates[0].taught)
    turn_id, buttons = turn.id, list[Button]()
    if scene.place.shared or scene.may_teach(persona):
        buttons += [Button(THUMBS[True], f"good:{turn_id}"), Button(THUMBS[False], f"bad:{turn_id}")]
    if scene.place.shared or request.style == "auto":
        buttons.append(Button("Improve", f"improve:{turn_id}", scene.command("improve")))
    scene.say(quote=turn.message, reply=turn.reply, buttons=tuple(buttons), turn=turn_id, audience="room")


def _offer(scene: Scene, offer: Offer) -> None:
    scene.desk = replace(scene.desk, offer=offer)
    offer_id, count = offer.request.id, len(offer.candidates)
    picks = [Button(str(number), f"pick:{offer_id}:{number}") for number in range(1, count + 1)]
    drilling = offer.request.style == "drill"
    stop = [Button("Stop", "stop", scene.command("drill stop"))] if drilling else []
    scene.say(
        _how_to_answer(scene.place, count),
        asker="Someone says" if drilling else "",
        quote=offer.request.message,
        candidates=offer.candidates,
        buttons=(*picks, Button("Skip", f"pick:{offer_id}:0"), *stop),
        offer=offer_id,
    )


def _how_to_answer(place: Place, count: int) -> str:
    if place.has_one_command and (place.shared or place.via):  # plain text does not reach the bot from there
        by_command = "" if place.thread else f" {place.slash}{min(3, count)} picks too."
        return f"Pick one, or write your own.{by_command}"
    reply = "Reply to this with" if place.shared else "Reply"
    return f"{reply} {_range(count)}, type a better answer, or 0 to skip."


def shown(scene: Scene, event: Shown) -> None:
    if (offer := scene.desk.offer) and offer.request.id == event.offer:
        scene.desk = replace(scene.desk, offer=replace(offer, shown=event.moment, ref=event.ref))


def said(scene: Scene, event: Said) -> None:
    offer = answered_by(scene, event)
    if scene.place.shared and not offer and as_digit(event.text) is not None and scene.room.mode != "talk":
        raise TuteeError(f"Only its asker may answer an open offer. {scene.how_to_ask} gets you your own.")
    digit = as_digit(event.text) if event.text.strip() else 0
    if offer and digit is not None:
        pick(scene, offer, digit)
    elif offer:
        write(scene, offer, as_answer(event.text))
    elif event.text.strip():
        if scene.desk.request and scene.desk.heard and event.moment < scene.desk.heard:
            return  # overtaken on the way by a newer message, which supersedes it
        ask(scene, event.text)
        scene.desk = replace(scene.desk, heard=event.moment)


def answered_by(scene: Scene, event: Said) -> Offer | None:
    offer = answerable(scene, event.moment)
    if not offer or offer.request.place.pane != scene.place.pane:
        return None
    if event.replying_to and event.replying_to == offer.ref:
        return offer
    answers_a_reply = event.replying_to and scene.library.posted(scene.place.platform, event.replying_to)
    return None if scene.place.shared or answers_a_reply else offer


def answerable(scene: Scene, moment: Moment) -> Offer | None:
    """The open offer, if its asker could see it when they typed, and had not long moved on."""
    offer = scene.desk.offer
    seen = offer and offer.shown and offer.shown < moment and moment.seconds - offer.shown.seconds <= OPEN_SECONDS
    return offer if seen else None


def named(scene: Scene, offer_id: str) -> Offer:
    """The offer that a button or a form belongs to."""
    if (offer := scene.desk.offer) and offer.request.id == offer_id:
        return offer
    whose = " or belongs to someone else: only its asker may answer it" if scene.place.shared else ""
    raise TuteeError(f"That offer is closed{whose}.")


def pick(scene: Scene, offer: Offer, digit: int, tapped: str = "") -> None:
    count = len(offer.candidates)
    if digit > count:
        raise TuteeError(f'There is no candidate {digit}. Reply {_range(count)}, or "{digit}" in quotes to teach it.')
    if digit == 0:
        skip(scene, tapped)
    elif reply := offer.candidates[digit - 1].text:
        _learn(scene, offer, reply, tapped=tapped)
    else:
        raise TuteeError(f"Candidate {digit} held a lesson that has since been forgotten. Choose another.")


def write(scene: Scene, offer: Offer, text: str, form_of: str = "") -> None:
    _learn(scene, offer, checked(text), typed=not form_of, tapped=form_of)


def skip(scene: Scene, tapped: str = "") -> None:
    if not (scene.desk.offer or scene.desk.request):
        raise TuteeError("There is no offer to skip.")
    drilling = scene.desk.offer and scene.desk.offer.request.style == "drill"
    close(scene, None if tapped else "(skipped)")
    scene.say("Skipped. Nothing was learned.", replaces=tapped)
    if drilling:
        drill(scene)


def close(scene: Scene, note: str | None = "(not answered)") -> None:
    """Clear the desk. An offer on screen shrinks to the note, and loses its buttons."""
    if note and (offer := scene.desk.offer) and offer.ref:
        scene.say(note, place=offer.request.place, replaces=offer.ref, echo=True)
    scene.desk = replace(scene.desk, request=None, offer=None, typed=("", 0))


def improve(scene: Scene, turn_id: str = "") -> None:
    scene.need_to_teach(scene.persona)
    reopen(scene, need_exchange(scene, turn_id))


def need_exchange(scene: Scene, turn_id: str) -> Exchange:
    """By default, this person's last."""
    mine = next((each for each in reversed(scene.exchanges) if each.asker == scene.me), None)
    if exchange := scene.exchange(turn_id) if turn_id else mine:
        return exchange
    raise TuteeError("That reply was replaced, or is too far back. Send its message again to teach a better one.")


def reopen(scene: Scene, exchange: Exchange, helps: str = "") -> None:
    """An offer for an exchange that is over."""
    ask(scene, exchange.turn.message, "offer", scene.context_of(exchange))
    assert scene.desk.request
    scene.desk = replace(scene.desk, request=replace(scene.desk.request, helps=helps), turn=helps)


def close_help(scene: Scene, turn: Turn) -> None:
    """The offer that a rejection brought, once the teacher has thought again."""
    request = scene.desk.open_request
    if request and request.helps == turn.id:
        close(scene)


def _learn(scene: Scene, offer: Offer, reply: str, *, typed: bool = False, tapped: str = "") -> None:
    request = offer.request
    if not (persona := scene.find(request.persona)):
        raise TuteeError("That offer's persona is no longer here, so nothing was learned.")
    candidates = tuple(candidate.text for candidate in offer.candidates if candidate.text)
    draft = Lesson(request.message, reply, candidates=candidates, model=offer.model)
    lesson = teaching.record(scene, persona, draft, request.context)
    scene.desk = replace(scene.desk, offer=None)

    buttons = teaching.ways_back(scene, persona, lesson, typed=True) if typed else ()
    if not tapped and offer.ref:
        scene.say(place=request.place, quote=request.message, reply=reply, replaces=offer.ref, echo=True)
    scene.say("(learned)", quote=request.message, reply=reply, buttons=buttons, replaces=tapped, audience="room")
    teaching.tell_of_rival(scene, persona, lesson)
    if request.style != "drill":
        scene.add_turn(persona, Turn(request.message, reply), offer.model)
    elif persona.id == scene.persona.id:
        drill(scene)
    scene.desk = replace(scene.desk, typed=(persona.id, lesson.number) if typed else ("", 0))


def checked(text: str) -> str:
    text = text.strip()
    if not any(unicodedata.category(char) not in INVISIBLE and char not in BLANK_LETTERS for char in text):
        raise TuteeError("That was empty. Please write something.")
    if len(text) > MAX_TEXT:
        raise TuteeError(f"That is {len(text):,} characters, and I take up to {MAX_TEXT:,}. Please shorten it.")
    return text


def _range(count: int) -> str:
    return f"1-{count}" if count > 1 else "1"
