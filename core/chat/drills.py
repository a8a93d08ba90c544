"""Active learning: keeping the messages that a persona was unsure of, and choosing what /drill brings."""

from dataclasses import replace

from core.chat.effects import SaveDoubts
from core.chat.roles import Role
from core.chat.scene import Scene, digest
from core.chat.starters import STARTERS
from core.chat.state import Doubt, Request
from core.lessons import gist
from core.personas import Persona

MAX_DOUBTS = 50
MAX_DOUBT_LENGTH = 300
MAX_PASSED = MAX_DOUBTS + len(STARTERS)


def note_doubt(scene: Scene, persona: Persona, request: Request) -> None:
    """What is said in private is kept only if its asker teaches this persona, and then for them alone."""
    private = not request.place.shared
    if len(request.message) > MAX_DOUBT_LENGTH or (private and scene.role(persona) < Role.TEACHER):
        return
    new, others = Doubt(request.message, scene.me, private), []
    for doubt in scene.library.doubts(persona.id):
        if (gist(doubt.message), doubt.private and doubt.asker) == (gist(new.message), private and scene.me):
            new = replace(new, times=doubt.times + 1)
        else:
            others.append(doubt)
    earlier = sorted(others, key=lambda doubt: -doubt.times)[: MAX_DOUBTS - 1]
    scene.do(SaveDoubts(persona.id, (new, *earlier)))


def settle(scene: Scene, persona: Persona, message: str) -> None:
    """It has had its lesson."""
    doubts = scene.library.doubts(persona.id)
    if (kept := tuple(doubt for doubt in doubts if gist(doubt.message) != gist(message))) != doubts:
        scene.do(SaveDoubts(persona.id, kept))


def choices(scene: Scene, persona: Persona) -> tuple[str, ...]:
    """The most often asked first, then the starters. A worker takes the first that memory is not sure of by now."""
    doubts = sorted(scene.library.doubts(persona.id), key=lambda doubt: -doubt.times)
    asked = [each.message for each in doubts if not each.private or (each.asker == scene.me and not scene.place.shared)]
    return tuple(message for message in (*asked, *STARTERS) if _mark(message) not in scene.desk.drilled)


def pass_by(scene: Scene, messages: tuple[str, ...]) -> None:
    """So that this teacher is not brought them again."""
    scene.desk = replace(scene.desk, drilled=(*scene.desk.drilled, *map(_mark, messages))[-MAX_PASSED:])


def _mark(message: str) -> str:
    return digest(gist(message))[:8]
