"""Active learning: keeping the messages that a persona was unsure of, and choosing what /drill brings."""

from collections.abc import Iterable
from dataclasses import replace

from core.chat.effects import SaveDoubts
from core.chat.roles import Role, is_terminal
from core.chat.scene import Scene
from core.chat.starters import STARTERS
from core.chat.state import KEPT_SECONDS, Doubt, Request
from core.domain.personas import Persona
from core.domain.text import digest, normalized

MAX_DOUBTS = 50
MAX_DOUBT_LENGTH = 300
MAX_PASSED = MAX_DOUBTS + len(STARTERS)


def note_doubt(scene: Scene, persona: Persona, request: Request) -> None:
    """What only its asker saw is kept only if they teach this persona."""
    place = request.place
    in_public = place.shared and (request.style == "reply" or not place.has_one_command)
    if len(request.message) > MAX_DOUBT_LENGTH or (not in_public and scene.role(persona) < Role.TEACHER):
        return
    new, others = Doubt(request.message, scene.me, place.address if in_public else "", scene.now), []
    for doubt in _current(scene, persona):
        if (normalized(doubt.message), doubt.room or doubt.asker) == (normalized(new.message), new.room or new.asker):
            new = replace(new, times=doubt.times + 1)
        else:
            others.append(doubt)
    scene.do(SaveDoubts(persona.id, (new, *_most_asked(others)[: MAX_DOUBTS - 1])))


def settle(scene: Scene, persona: Persona, message: str) -> None:
    """It has had its lesson."""
    doubts = _current(scene, persona)
    if (kept := tuple(doubt for doubt in doubts if normalized(doubt.message) != normalized(message))) != doubts:
        scene.do(SaveDoubts(persona.id, kept))


def choices(scene: Scene, persona: Persona) -> tuple[str, ...]:
    """The most often asked first, then the starters. A worker takes the first that memory is not sure of by now.

    A message stays among those who have seen it, since the bot cannot tell which channels are private.
    """
    place = scene.place
    asked = [
        doubt.message
        for doubt in _most_asked(_current(scene, persona))
        if doubt.room == place.address
        or (doubt.asker == scene.me and not place.shared)
        or (doubt.room and is_terminal(place))
    ]
    return tuple(message for message in (*asked, *STARTERS) if _mark(message) not in scene.desk.drilled)


def _current(scene: Scene, persona: Persona) -> tuple[Doubt, ...]:
    return tuple(doubt for doubt in scene.library.doubts(persona.id) if scene.now - doubt.at < KEPT_SECONDS)


def _most_asked(doubts: Iterable[Doubt]) -> list[Doubt]:
    return sorted(doubts, key=lambda doubt: -doubt.times)


def pass_by(scene: Scene, messages: tuple[str, ...]) -> None:
    """So that this teacher is not brought them again."""
    scene.desk = replace(scene.desk, drilled=(*scene.desk.drilled, *map(_mark, messages))[-MAX_PASSED:])


def _mark(message: str) -> str:
    return digest(normalized(message))[:8]
