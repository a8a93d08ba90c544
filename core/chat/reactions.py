"""Learning from how a teacher reacts to a reply that the bot gave by itself (Weston 2016, Li et al. 2016).

Praise makes the reply a lesson, a correction teaches another, and a rejection brings a fresh offer.
"""

from dataclasses import replace
from itertools import islice

from core.chat import mistakes, offers, teaching
from core.chat.events import Reacted
from core.chat.feedback import THUMBS, Feedback
from core.chat.scene import Scene
from core.chat.state import Exchange
from core.domain.lessons import Lesson, Turn
from core.domain.personas import Persona
from core.domain.text import normalized
from core.errors import TuteeError

VERDICTS = {True: Feedback("praise"), False: Feedback("rejection")}  # by whether the thumb is up
NAMED = 5  # other lessons, in one note
WITHDRAWABLE = 1000  # of the latest lessons, by taking a reaction off


def thumb(scene: Scene, turn_id: str = "", *, up: bool) -> None:
    """A button, or without a turn a command, which is about the reply just given."""
    scene.need_to_teach(scene.persona)
    if not (turn_id or scene.desk.turn):
        instead = " To answer an offer, pick a reply or type a better one." * bool(scene.desk.offer)
        raise TuteeError(f"That is for a reply that I have just given, as I do after {scene.command('talk')}.{instead}")
    exchange = offers.need_exchange(scene, turn_id or scene.desk.turn)
    if not (turn_id or fits(scene, exchange, VERDICTS[up])):
        raise TuteeError(f"My last reply was marked as wrong. {scene.command('undo')} takes that back.")
    take(scene, exchange, VERDICTS[up])


def fits(scene: Scene, exchange: Exchange, taken: Feedback) -> bool:
    """Praise that follows a rejection is for what came of that. Only a thumb on the reply itself reverses it."""
    lessons = scene.library.lessons_for(scene.persona.id, exchange.turn.message) if taken.kind == "praise" else []
    return not (lessons and lessons[0].rejected and lessons[0].reply == exchange.turn.reply)


def reacted(scene: Scene, event: Reacted) -> None:
    """The platform's own reaction. People give those freely, so one that cannot teach gets no answer."""
    if not scene.may_teach(scene.persona):
        return
    if event.withdrawn:
        for lesson in islice(scene.library.newest(scene.persona.id), WITHDRAWABLE):
            is_thumb = scene.is_me(lesson.teacher) and lesson.feedback == THUMBS[event.up]
            if is_thumb and Turn(lesson.message, lesson.reply).id == event.turn:
                mistakes.take_back(scene, scene.persona, lesson.number)
                return
    elif exchange := scene.exchange(event.turn):
        latest = _latest_reaction(scene, exchange)
        if not (latest and (latest.reply, latest.rejected) == (exchange.turn.reply, not event.up)):
            take(scene, exchange, VERDICTS[event.up])


def take(scene: Scene, exchange: Exchange, taken: Feedback, words: str = "") -> None:
    persona, said, typed = scene.persona, exchange.turn, bool(words)
    draft = Lesson(
        said.message,
        offers.checked(taken.text) if taken.kind == "correction" else said.reply,
        candidates=(said.reply,),
        model=exchange.model,
        kind="rejection" if taken.kind == "hint" else taken.kind,
        feedback=offers.checked(words) if typed else THUMBS[taken.kind == "praise"],
        hint=taken.text if taken.kind == "hint" else "",
    )
    latest = _latest_reaction(scene, exchange)
    if latest and (latest.reply, latest.rejected) == (draft.reply, draft.rejected) and draft.hint in ("", latest.hint):
        again = f" {scene.command('improve')} brings other replies." * latest.rejected
        raise TuteeError(f"I have that already, as lesson {latest.number}.{again}")

    lesson = teaching.record(scene, persona, draft, scene.context_of(exchange))
    buttons, number = teaching.ways_back(scene, persona, lesson, typed=typed), lesson.number
    offers.close_help(scene, said)
    match taken.kind:
        case "praise":
            scene.say(f"Kept as lesson {number}.", asker="Good reply", quote=said.reply, buttons=buttons)
        case "correction":
            parts = {"asker": "In answer to", "quote": said.message, "reply": lesson.reply, "audience": "room"}
            scene.say("(learned)", buttons=buttons, **parts)
            scene.amend(exchange, Turn(said.message, lesson.reply))
        case "rejection":
            note = f"Lesson {number} keeps me from saying that to this message. Help me with a better reply."
            scene.say(note, asker="Wrong reply", quote=said.reply, buttons=buttons)
        case "hint":
            note = f"Lesson {number} keeps that, and that my reply was wrong. Let me try again."
            scene.say(note, asker="Hint", quote=lesson.hint, buttons=buttons)
    if taken.kind != "praise" and exchange.taught:
        _tell_of_other_messages(scene, persona, said)
    if lesson.rejected:
        offers.reopen(scene, exchange, helps=exchange.id)
    else:
        teaching.tell_of_rival(scene, persona, lesson)
    scene.desk = replace(scene.desk, typed=(persona.id, number) if typed else ("", 0))


def _tell_of_other_messages(scene: Scene, persona: Persona, wrong: Turn) -> None:
    """A reply that has gone out of date may have been taught for several wordings."""
    likely = scene.library.likely_to_hold(persona.id, wrong.reply.casefold().split())
    others = (
        each for each in likely if each.reply == wrong.reply and normalized(each.message) != normalized(wrong.message)
    )
    if numbers := [str(each.number) for each in islice(others, NAMED) if not each.rejected]:
        hint = f"{scene.command('forget N')} removes one."
        scene.say(f"The old reply is still taught for other messages, as in lesson {', '.join(numbers)}. {hint}")


def _latest_reaction(scene: Scene, exchange: Exchange) -> Lesson | None:
    """This person's last word on an exchange, so that a double tap teaches once."""
    lessons = scene.library.lessons_for(scene.persona.id, exchange.turn.message)
    return next((each for each in lessons if scene.is_me(each.teacher) and each.at >= exchange.at), None)
