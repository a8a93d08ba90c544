"""Reads the conversations that `tutee train` learns from, whichever kind of file holds them."""

from collections.abc import Iterable
from pathlib import Path

from core.errors import TuteeError
from core.formats import cornell, jsonl
from core.lessons import Lesson, Turn


def read(path: Path) -> list[list[Turn]]:
    is_cornell = path.is_dir() or path.suffix.lower() == ".zip"
    conversations = cornell.read(path) if is_cornell else _group(jsonl.read(path))
    if len(conversations) < 2:
        raise TuteeError(f"{path} holds fewer than two conversations, and one is held out to validate on: add more.")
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
