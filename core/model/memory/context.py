"""Which lessons hang on the turn before them. "Why?" means nothing alone; "Who are you?" is the same anywhere."""

from collections.abc import Sequence

from torch import Tensor

from core.domain.lessons import Lesson, Turn
from core.domain.text import normalized
from core.model.memory.encoder import Encoder
from core.model.memory.words import WORD

# Landmarks, not a list: a message that the encoder finds like one of them, in any of its languages, is a follow-up.
FOLLOW_UPS = (
    *("yes", "yes please", "yeah", "yep", "sure", "of course", "ok", "okay", "right", "exactly", "I agree", "me too"),
    *("no", "nope", "no thanks", "not really", "not yet", "maybe", "I don't know", "I don't think so", "me neither"),
    *("why?", "why not?", "why is that?", "how come?", "how?", "what?", "when?", "where?", "who?", "which one?"),
    *("really?", "are you sure?", "what do you mean?", "like what?", "for example?", "how much?", "how long?"),
    *("and you?", "what about you?", "and then?", "what else?", "go on", "tell me more", "another one", "again"),
    *("the first one", "the second one", "both", "do it", "how much is it?", "where is it?", "when is it?"),
    *("nah", "yup", "how so?", "why do you say that?", "what is that?", "tell me more about it", "explain that"),
)
_GISTS = frozenset(map(normalized, FOLLOW_UPS))
LIKE, PER_WORD = 0.75, 0.03  # the likeness that it takes: each further word may bring a subject of its own
SAME_TURN = 0.6  # the cosine between two turns from which a follow-up to one is answered like that to the other


def turn_before(message: str, context: Sequence[Turn]) -> str:
    """As one text. A message that is sent again still follows what it followed the first time."""
    turn = next((turn for turn in reversed(context) if normalized(turn.message) != normalized(message)), None)
    return f"{turn.message} {turn.reply}" if turn else ""


def anchors(lessons: Sequence[Lesson], vectors: Tensor, encoder: Encoder) -> list[str]:
    """For each lesson the turn that it hangs on, or "" if it applies anywhere."""
    turns = [turn_before(lesson.message, lesson.context) for lesson in lessons]
    if not any(turns):
        return turns
    likeness = encoder.likeness(vectors, FOLLOW_UPS).tolist()
    return [
        turn if turn and _follows_up(normalized(lesson.message), like) else ""
        for lesson, turn, like in zip(lessons, turns, likeness, strict=True)
    ]


def is_follow_up(message: str, encoder: Encoder) -> bool:
    return _follows_up(normalized(message), encoder.likeness(encoder([message]), FOLLOW_UPS).item())


def _follows_up(message: str, likeness: float) -> bool:
    return likeness >= LIKE + PER_WORD * len(WORD.findall(message)) or message in _GISTS
