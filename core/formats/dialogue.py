"""Reads the conversations that `tutee train` learns from, whichever kind of file holds them."""

from collections.abc import Callable, Iterable
from pathlib import Path

from core.domain.lessons import Lesson, Turn
from core.domain.personas import Persona
from core.errors import TuteeError
from core.formats import cornell, reading, verdicts
from core.formats.files import bundles

MAX_PAIRS = 2_000_000  # a corpus may be larger than a persona


def read(
    path: Path, options: reading.Options = reading.NO_OPTIONS, tell: Callable[[str], None] = lambda _: None
) -> list[list[Turn]]:
    """`tell` hears what was skipped, if anything was."""
    conversations = cornell.read(path) if bundles.is_bundle(path) else []
    if not conversations:
        found = reading.read(path, options, limit=MAX_PAIRS)
        if skips := found.skips():
            tell(f"{path.name}: {skips}")
        speaker = Persona("", "", path.name)
        conversations = _group(lesson for _, lesson in verdicts.approved((speaker, each) for each in found.lessons))
    if len(conversations) < 2:
        raise TuteeError(
            f"{path.name} holds fewer than two conversations, and one is held out to validate on: add more."
        )
    return conversations


def _group(lessons: Iterable[Lesson]) -> list[list[Turn]]:
    """A lesson joins the conversation that its context ends in, or that it repeats, or whose last reply it answers."""
    conversations: list[list[Turn]] = []
    homes: dict[Turn, list[Turn]] = {}
    home: list[Turn] = []
    for lesson in lessons:
        turn = Turn(lesson.message, lesson.reply)
        if known := next((homes[link] for link in (*lesson.context[-1:], turn) if link in homes), None):
            home = known
        elif not home or home[-1].reply != turn.message:
            conversations.append(home := [])
        home.append(turn)
        homes[turn] = home
    return conversations
