"""Chooses the lessons that a prompt shows.

The parts that do not depend on the message come first, so that a backbone can process them before the message arrives.
"""

import math
from collections.abc import Iterable, Sequence

from torch import Tensor

from core.domain.lessons import Lesson, Turn
from core.domain.text.plain import normalized
from core.model.backbones.protocol import Prompt
from core.model.memory import Memory

EXAMPLES = 3
NEARBY = 2
FACTS = 2
NEARBY_COSINE = 0.3


def compose(
    memory: Memory | None,
    message: str,
    vector: Tensor | None,
    context: Sequence[Turn],
    description: str = "",
    lesson: Lesson | None = None,
    rejections: Sequence[Lesson] = (),
    recalled: Sequence[str] = (),
) -> Prompt:
    """Build the prompt for a message, with recent lessons, similar lessons and the hints of its rejections.

    When the prompt is for training on `lesson`, memory is read as it stood before that lesson, so that replaying the
    log takes the same step. No lesson is shown that has this very message, the reply being trained or a rejected reply,
    because the model would only copy it.
    """
    context = tuple(turn for turn in context if turn.message and normalized(turn.message) != normalized(message))
    facts = tuple(dict.fromkeys(each.hint for each in rejections if each.hint))[-FACTS:]
    if not memory:
        return Prompt(message, context, description=description, facts=facts, recalled=tuple(recalled))
    before = lesson.number if lesson else math.inf
    shown = {normalized(turn.reply) for turn in context} | {
        normalized(each.reply) for each in (*rejections, lesson) if each
    }

    def choose_turns(count: int, lessons: Iterable[Lesson]) -> tuple[Turn, ...]:
        """Return the first `count` lessons that may be shown as turns, in reverse order and with no reply twice."""
        turns: list[Turn] = []
        for each in lessons:
            if len(turns) == count:
                break
            if normalized(each.message) != normalized(message) and normalized(each.reply) not in shown:
                shown.add(normalized(each.reply))
                turns.insert(0, Turn(each.message, each.reply))
        return tuple(turns)

    examples = choose_turns(EXAMPLES, memory.latest(before))
    nearby = () if vector is None else choose_turns(NEARBY, memory.near(vector, NEARBY_COSINE, before))
    return Prompt(message, context, examples, description, nearby, facts, tuple(recalled))
