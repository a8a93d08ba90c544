"""Writes and reads the turn that a follow-up such as "why?" holds after, as the text of a cell.

Without its turn, the follow-up would come back from a sheet as a reply after any turn.
"""

import json

from pydantic import TypeAdapter

from core.domain.answers import required_turn
from core.domain.lessons import Lesson, Turn
from core.domain.text.phrases import is_listed_follow_up
from core.domain.text.plain import normalized

_TURN = TypeAdapter(tuple[str, str])


def write_turn(lesson: Lesson) -> str:
    """Return the text for a follow-up's turn, or an empty string for any other lesson."""
    if not required_turn(lesson):
        return ""
    turn = next(turn for turn in reversed(lesson.context) if normalized(turn.message) != normalized(lesson.message))
    return json.dumps([turn.message, turn.reply], ensure_ascii=False)


def read_context(message: str, turn: str) -> tuple[Turn, ...]:
    """Return a follow-up's context. It is empty if the message is no follow-up, or the text is not a turn."""
    try:
        return (Turn(*_TURN.validate_json(turn)),) if turn and is_listed_follow_up(message) else ()
    except ValueError:
        return ()
