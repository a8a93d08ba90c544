"""What memory finds for an asker's message, without generating anything."""

from dataclasses import dataclass
from typing import Literal

MAX_SUGGESTIONS = 3
SmallTalk = Literal["greeting", "thanks", "wants_human"]


@dataclass(frozen=True, slots=True)
class Suggestion:
    """An answer that may fit, and the taught question to show for it."""

    answer: int
    wording: str


@dataclass(frozen=True, slots=True)
class Lookup:
    # For each question in the message that memory is sure of, the number of its answer, or of the variants that take
    # turns for it.
    answers: tuple[tuple[int, ...], ...] = ()
    unanswered: str = ""  # the question that is left: the whole message, a part of it, or nothing
    suggestions: tuple[Suggestion, ...] = ()  # for that question, or else other answers that may have been meant
    small_talk: SmallTalk | None = None  # then the message holds no question, and nothing was taught for it
    care: str = ""  # the fixed reply, if the message is about self-harm; it goes before any answers
    is_distressed: bool = False  # then a word of sympathy goes before "I don't know"
