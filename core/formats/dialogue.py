"""Reads the conversations that `tutee train` learns from, whichever kind of file holds them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from core.domain.lessons import Lesson, Turn
from core.domain.personas import Persona
from core.domain.text import normalized
from core.errors import TuteeError
from core.formats import cornell, reading, selection
from core.formats.files import bundles

MAX_PAIRS = 2_000_000  # a corpus may be larger than a persona


def read(
    path: Path, options: reading.Options = reading.NO_OPTIONS, report_skips: Callable[[str], None] = lambda _: None
) -> list[list[Turn]]:
    """Read a file as conversations, each a list of turns. `report_skips` is told what was left out, if any was."""
    conversations = cornell.read(path) if bundles.is_bundle(path) else []
    if not conversations:
        found = reading.read(path, options, limit=MAX_PAIRS)
        if skips := found.skips():
            report_skips(f"{path.name}: {skips}")
        conversations = _group_into_conversations(_examples(found.lessons))
    if len(conversations) < 2:
        raise TuteeError(
            f"{path.name} holds fewer than two conversations, and one is held out to validate on: add more."
        )
    return conversations


def _examples(lessons: list[Lesson]) -> list[Lesson]:
    """Return the lessons to train on: none whose reply was rejected, or replaced by its teacher.

    A corpus names no teachers, and its many replies to one message are all examples. So a lesson without a teacher
    counts as taught by someone who taught nothing else.
    """
    persona = Persona("", "", "")
    rejected = {normalized(lesson.message) for lesson in lessons if lesson.rejected}
    # Only these lessons can be left out, and comparing the rest of a large corpus would take long.
    compared = {
        at: replace(lesson, number=at, teacher=lesson.teacher or f"speaker {at}")
        for at, lesson in enumerate(lessons)
        if lesson.teacher or (rejected and normalized(lesson.message) in rejected)
    }
    kept = {lesson.number for _, lesson in selection.training_examples((persona, each) for each in compared.values())}
    return [lesson for at, lesson in enumerate(lessons) if at in kept or at not in compared]


def _group_into_conversations(lessons: Iterable[Lesson]) -> list[list[Turn]]:
    """Group lessons into conversations, so that no conversation is both trained on and held out.

    A lesson joins the conversation that holds the last turn of its context, or the same turn. Failing that, it joins
    the current conversation if its message is the last reply there.
    """
    conversations: list[list[Turn]] = []
    conversation_of: dict[Turn, list[Turn]] = {}
    current: list[Turn] = []
    for lesson in lessons:
        turn = Turn(lesson.message, lesson.reply)
        if known := next(
            (conversation_of[link] for link in (*lesson.context[-1:], turn) if link in conversation_of), None
        ):
            current = known
        elif not current or current[-1].reply != turn.message:
            conversations.append(current := [])
        current.append(turn)
        conversation_of[turn] = current
    return conversations
