"""Measures how much of a mood the voice takes on, and whether picking the same number every time wears it down."""

from functools import partial

from benchmarks.character.replies import everyday_messages, taught
from benchmarks.learning.judges import generated, relevance
from benchmarks.learning.voice import mood_gap, mood_pairs
from core.chat.flows.starters import STARTERS
from core.domain.lessons import Lesson
from core.model.shared_models import SharedModels

SEEDS = 3
PICKS = 100
JUDGED_MESSAGES = 25


def mood_gaps(models: SharedModels, part: str) -> list[float]:
    """Return the mood gap for each seed, which draws other lessons and has its own share of the messages."""
    return [mood_gap(partial(taught, models), everyday_messages(part)[seed::SEEDS], seed) for seed in range(SEEDS)]


def relevance_after_picks(models: SharedModels, part: str, number: int = 1) -> float:
    """Return the candidates' relevance after a hundred picks of one number, as a share of what it was before."""
    persona, messages = models.new_persona(), everyday_messages(part)[:JUDGED_MESSAGES]
    before = relevance(messages, generated(persona, messages))
    for message in [*STARTERS, *(message for message, _ in mood_pairs("cheerful", 0)), *STARTERS][:PICKS]:
        offer = tuple(each.text for each in persona.propose(message))
        persona.learn(Lesson(message, offer[number - 1], candidates=offer))
    return relevance(messages, generated(persona, messages)) / before
