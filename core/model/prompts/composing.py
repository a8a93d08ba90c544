"""Chooses the lessons that a prompt shows.

The parts that do not depend on the message come first, so that a backbone can process them before the message arrives.
"""

from collections.abc import Iterable, Sequence
from statistics import median

from torch import Tensor

from core.domain.lessons import Lesson, Turn
from core.domain.text.plain import normalized
from core.model.backbones.protocol import Prompt
from core.model.memory import Memory
from core.model.prompts.text import shortened
from core.model.prompts.transcript import STOCK_EXAMPLES
from core.model.statements.features import asks_of_speaker, has_detail, tells_of_speaker

EXAMPLES = range(7, 11)  # The number rises with each lesson and then starts again, so most prompts keep their start.
EXAMPLE_CHARACTERS = 800  # for all examples together, since a large model takes seconds to read that much
NEARBY = 2
FACTS = 2
NEARBY_COSINE = 0.3
SAME_SUBJECT_COSINE = 0.2


def compose(
    memory: Memory | None,
    message: str,
    vector: Tensor | None,
    context: Sequence[Turn],
    description: str = "",
    rejections: Sequence[Lesson] = (),
    recalled: Sequence[str] = (),
) -> Prompt:
    """Build the prompt for a message, with recent lessons, similar lessons and the hints of its rejections.

    No lesson is shown that has this very message or a rejected reply, because the model would only copy it. A reply
    that the bot itself came up with is no example, because a model that imitates itself ends up repeating one phrase.
    """
    context = tuple(turn for turn in context if turn.message and normalized(turn.message) != normalized(message))
    facts = tuple(dict.fromkeys(each.hint for each in rejections if each.hint))[-FACTS:]
    if not memory:
        return Prompt(message, context, description=description, facts=facts, recalled=tuple(recalled))
    shown = {normalized(turn.reply) for turn in context} | {normalized(each.reply) for each in rejections}

    def choose_turns(count: int, lessons: Iterable[Lesson]) -> tuple[Turn, ...]:
        """Return the first `count` lessons that may be shown as turns, in reverse order and with no reply twice."""
        turns: list[Turn] = []
        for each in lessons:
            if len(turns) == count:
                break
            is_new = normalized(each.message) != normalized(message) and normalized(each.reply) not in shown
            if is_new and not _would_pass_for_own(each, message, vector, memory):
                shown.add(normalized(each.reply))
                turns.insert(0, Turn(each.message, each.reply))
        return tuple(turns)

    count = EXAMPLES[len(memory.lessons) % len(EXAMPLES)]
    examples = _newest_that_fit(choose_turns(count, (each for each in memory.latest() if not each.is_bots_own)))
    nearby = () if vector is None else choose_turns(NEARBY, memory.near(vector, NEARBY_COSINE))
    return Prompt(message, context, examples, description, nearby, facts, tuple(recalled))


def shown_replies(prompt: Prompt) -> list[str]:
    """Return the replies that set a prompt's tone. Stock examples stand in while a persona has hardly any lessons."""
    return [shortened(turn.reply) for turn in (*STOCK_EXAMPLES[len(prompt.examples) :], *prompt.examples)]


def usual_words(prompt: Prompt) -> float:
    """Return the usual length of the persona's replies, in words."""
    return median(len(reply.split()) for reply in shown_replies(prompt))


def _would_pass_for_own(lesson: Lesson, message: str, vector: Tensor | None, memory: Memory) -> bool:
    """Say whether a lesson tells something of its teacher that the model might repeat to the person who writes now.

    A model takes every turn of its prompt for this person's, however it is marked. So a lesson such as "I live in
    Leeds" is never shown, and one such as "I'm a nurse" is left out when someone asks about themselves on that subject.
    """
    if not tells_of_speaker(lesson.message):
        return False
    if has_detail(lesson.message):
        return True
    if vector is None or not asks_of_speaker(message):
        return False
    return float(memory.vector_of(lesson).float() @ vector.float()) > SAME_SUBJECT_COSINE


def _newest_that_fit(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    while sum(len(shortened(turn.message) + shortened(turn.reply)) for turn in turns) > EXAMPLE_CHARACTERS:
        turns = turns[1:]
    return turns
