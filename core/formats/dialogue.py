"""Reads the conversations that `tutee train` learns from, whichever kind of file holds them."""

from collections.abc import Callable, Iterable
from pathlib import Path

from core.domain.lessons import Lesson, Turn
from core.domain.personas import Persona
from core.domain.text.plain import normalized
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
    """Return the lessons to train on. Of a persona's log, those are the ones that an export for training holds.

    A corpus names no teachers, and its many replies to one message are all examples, unless they are rejected later.
    """
    persona = Persona("", "", "")
    logged = [at for at, lesson in enumerate(lessons) if lesson.teacher or lesson.number or not lesson.is_wording]
    examples = selection.training_examples((persona, lessons[at]) for at in logged)
    chosen = dict.fromkeys(logged) | {logged[lesson.number]: lesson for _, lesson in examples}
    rejected_at = {_compared(lesson): at for at, lesson in enumerate(lessons) if lesson.rejected}
    return [
        example
        for at, lesson in enumerate(lessons)
        if (example := chosen.get(at, lesson))
        and (at in chosen or not rejected_at or rejected_at.get(_compared(lesson), at) <= at)
    ]


def _compared(lesson: Lesson) -> tuple[str, str]:
    return normalized(lesson.message), normalized(lesson.reply)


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
