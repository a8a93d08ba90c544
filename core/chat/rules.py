"""The way into the rules: (state, event) -> (state, effects)."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from core.chat import access, browsing, commands, events, files, hearing, managing, mistakes, offers, reactions
from core.chat.effects import Effect, Message
from core.chat.events import Act, Event, Tapped
from core.chat.offers import OPEN_SECONDS
from core.chat.scene import Scene
from core.chat.state import Chat, Library
from core.domain.personas import Persona
from core.errors import TuteeError

MAX_ACTS = 600  # a minute, from one person
PERSONA_BUTTONS: dict[str, Callable[[Scene, Persona, int, str], object]] = {
    "undo": mistakes.take_back,
    "forget": mistakes.forget,
    "unimport": files.undo_import,
    "next": mistakes.meant_as_message,
    "wipe": mistakes.forget_all,
    "delete": managing.delete,
    "page": browsing.show_page,
}


@dataclass(frozen=True, slots=True)
class Outcome:
    chat: Chat
    effects: list[Effect]
    refusal: str = ""


def decide(chat: Chat, event: Event, library: Library, now: float, rng: random.Random) -> Outcome:
    """A refused event changes nothing: its only effect is to say why."""
    scene = Scene(chat, event, library, now, rng)
    try:
        _dispatch(scene, event)
    except TuteeError as refusal:
        toast = isinstance(event.what, events.Wrote) or (isinstance(event.what, Tapped) and event.what.toasts)
        flood = library.recent_acts(event.person.id) > MAX_ACTS  # told once, or the answers would be a flood too
        told: list[Effect] = [] if toast or flood else [Message(event.place, event.person, note=str(refusal))]
        return Outcome(chat, told, str(refusal))
    return Outcome(Chat(scene.room, scene.history, scene.desk), scene.effects)


def _dispatch(scene: Scene, event: Event) -> None:
    match event.what:
        case events.Proposed() as result:
            offers.proposed(scene, result)
        case events.Recognised() as result:
            hearing.recognised(scene, result)
        case events.Shown() as shown:
            offers.shown(scene, shown)
        case events.Waited():
            offers.waited(scene)
        case events.Fetched() as fetched:
            files.fetched(scene, fetched)
        case events.Removed():
            scene.room = replace(scene.room, enabled=False)
        case events.Opened(persona_id):
            scene.use(scene.find(persona_id) or scene.persona)
        case act:
            _act(scene, act)


def _act(scene: Scene, act: Act) -> None:
    call = None
    if isinstance(act, events.Said):
        call = commands.parse(act.text, act.mentioned)
    elif isinstance(act, events.Slashed):
        call = commands.parse_bare(act.text, act.mentioned)
    if scene.library.recent_acts(scene.person.id) >= MAX_ACTS:
        raise TuteeError(f"That is more than {MAX_ACTS} messages in a minute, so I am ignoring you until it is over.")
    if call and call.name == "start":
        access.enter(scene, call.words)
    access.need_access(scene)
    scene.desk = replace(scene.desk, place=scene.place, person=scene.person)
    if call:
        commands.run(scene, call)
        return
    match act:
        case events.Said() | events.Slashed() | events.Mentioned():
            hearing.hear(scene, act)
        case events.Queried(text):
            offers.ask(scene, text, "query", context=())
        case events.Wrote(offer_id, text, ref):
            offers.write(scene, offers.named(scene, offer_id), text, ref)
        case Tapped():
            _tap(scene, act)
        case events.Reacted():
            reactions.reacted(scene, act)
        case events.Attached():
            files.attached(scene, act)
        case events.Unreadable():
            raise TuteeError("Sorry, I can only read text.")


def _tap(scene: Scene, tap: Tapped) -> None:
    match tap.action.split(":"):
        case ["pick", offer_id, digit] if _is_number(digit):
            offers.pick(scene, offers.named(scene, offer_id), int(digit), tap.ref)
        case ["improve", turn_id]:
            offers.improve(scene, turn_id)
        case ["good" | "bad" as verdict, turn_id] if turn_id:
            reactions.thumb(scene, turn_id, up=verdict == "good")
        case ["stop"]:
            commands.stop_drill(scene)
        case ["keep"]:
            scene.say("Nothing was changed.", replaces=tap.ref)
        case ["erase", asked] if (
            asked.isdecimal() and scene.now - int(asked[:12]) < OPEN_SECONDS and not scene.place.shared
        ):
            mistakes.erase(scene, tap.ref)
        case [verb, target, number] if verb in PERSONA_BUTTONS and _is_number(number) and (it := scene.find(target)):
            PERSONA_BUTTONS[verb](scene, it, int(number), tap.ref)
        case _:
            raise TuteeError("That button no longer works.")


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 10
