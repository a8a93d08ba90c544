"""What the scripted teacher teaches, and the rephrased prompts that it is tested on."""

import random
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from benchmarks.personality import read_groups
from core.domain.lessons import Turn
from core.domain.text.plain import normalized

LESSONS = 400
EARLY = 40  # the first lessons. Their replies are never taught again, so they show what is forgotten.


@dataclass(frozen=True, slots=True)
class Curriculum:
    lessons: list[Turn]
    rephrased: list[Turn]  # wordings that no lesson has, each with the reply of the lesson that it rephrases


def build_curriculum(data: Path, persona: str, taught: int, tested: int) -> Curriculum:
    """Draw the lessons from Personality Chat, and other wordings for `tested` of the first `taught` lessons.

    Every persona gets the same messages, with its own replies.
    """
    rng = random.Random(0)
    replies = {wording: group.reply for group in read_groups(data, persona) for wording in group.wordings}
    groups = [
        list({normalized(text): text for text in group.wordings}.values()) for group in read_groups(data, "witty")
    ]
    rng.shuffle(groups)
    for wordings in groups:
        rng.shuffle(wordings)
    order = [*groups[:EARLY], *islice(cycle(groups[EARLY:]), LESSONS - EARLY)]
    reply_of = {id(wordings): replies[wordings[0]] for wordings in groups}
    lessons = [Turn(wordings.pop(), reply_of[id(wordings)]) for wordings in order]
    rephrased = [Turn(wordings.pop(), reply_of[id(wordings)]) for wordings in rng.sample(order[:taught], tested)]
    return Curriculum(lessons, rephrased)
