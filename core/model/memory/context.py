"""Recognises follow-ups: messages whose lesson applies only after a certain turn.

"Why?" means nothing without the turn before it, while "Who are you?" means the same anywhere.
"""

from collections.abc import Sequence

from torch import Tensor

from core.domain.lessons import Lesson, Turn
from core.domain.text.phrases import FOLLOW_UPS, is_listed_follow_up
from core.domain.text.plain import normalized
from core.model.memory.encoder import Encoder
from core.model.memory.words import WORD

# Any message that the encoder finds similar to a listed follow-up, in any language, is a follow-up too.
MIN_SIMILARITY = 0.75  # the cosine to one of the examples from which a message is a follow-up
MARGIN_PER_WORD = 0.03  # is added for each word, since a longer message is more likely to have a subject of its own
SAME_FOLLOW_UP = 0.55  # a follow-up's lesson is considered for any message with this cosine to its own
SAME_TURN = 0.6  # a follow-up's lesson applies after any turn with this cosine to the one that it was taught after


def turn_before(message: str, context: Sequence[Turn]) -> str:
    """Return the turn that a message follows as one text, or "" if there is none.

    Turns with this same message are skipped, so a repeated message still follows what it followed the first time.
    """
    turn = next((turn for turn in reversed(context) if normalized(turn.message) != normalized(message)), None)
    return f"{turn.message} {turn.reply}" if turn else ""


def required_turns(lessons: Sequence[Lesson], vectors: Tensor, encoder: Encoder) -> list[str]:
    """Return for each lesson the turn that must precede its message, or "" if the lesson applies anywhere."""
    turns = [turn_before(lesson.message, lesson.context) for lesson in lessons]
    if not any(turns):
        return turns
    similarity = encoder.similarity(vectors, FOLLOW_UPS).tolist()
    return [
        turn if turn and _counts_as_follow_up(normalized(lesson.message), cosine) else ""
        for lesson, turn, cosine in zip(lessons, turns, similarity, strict=True)
    ]


def is_follow_up(message: str, encoder: Encoder) -> bool:
    """Say whether a message depends on the turn before it, as "why?" does."""
    return _counts_as_follow_up(normalized(message), encoder.similarity(encoder([message]), FOLLOW_UPS).item())


def _counts_as_follow_up(message: str, similarity: float) -> bool:
    """Decide that from a normalized message and its highest cosine to one of the examples."""
    return similarity >= MIN_SIMILARITY + MARGIN_PER_WORD * len(WORD.findall(message)) or is_listed_follow_up(message)
