"""Chooses the lessons that a prompt shows.

All that does not depend on the message stands first, so that it can be read before the message comes.
"""

import math
from collections.abc import Iterable, Sequence

from torch import Tensor

from core.domain.lessons import Lesson, Turn
from core.domain.text import normalized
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
) -> Prompt:
    """For a `lesson`'s step, from the log as it stood before it, so that a replay takes the same step.

    No turn answers this very message, or gives the lesson's own reply or a rejected one: the model would only copy it.
    """
    context = tuple(turn for turn in context if turn.message and normalized(turn.message) != normalized(message))
    facts = tuple(dict.fromkeys(each.hint for each in rejections if each.hint))[-FACTS:]
    if not memory:
        return Prompt(message, context, description=description, facts=facts)
    before = lesson.number if lesson else math.inf
    shown = {normalized(turn.reply) for turn in context} | {
        normalized(each.reply) for each in (*rejections, lesson) if each
    }

    def first(count: int, lessons: Iterable[Lesson]) -> tuple[Turn, ...]:
        turns: list[Turn] = []
        for each in lessons:
            if len(turns) == count:
                break
            if normalized(each.message) != normalized(message) and normalized(each.reply) not in shown:
                shown.add(normalized(each.reply))
                turns.insert(0, Turn(each.message, each.reply))
        return tuple(turns)

    examples = first(EXAMPLES, memory.latest(before))
    nearby = () if vector is None else first(NEARBY, memory.near(vector, NEARBY_COSINE, before))
    return Prompt(message, context, examples, description, nearby, facts)
