"""A scripted teacher who only reacts: a thumb up or down on the bot's own reply, never a pick or a typed one."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks import page
from benchmarks.personality import read_groups
from core.chat.feedback import THUMBS
from core.domain.lessons import Lesson
from core.model.persona_model import PersonaModel
from core.model.shared_models import SharedModels

MESSAGES, ROUNDS, SEEDS = 12, 5, 2
PREFERENCES: dict[str, Callable[[str], bool]] = {
    "asks something back": lambda reply: reply.endswith("?"),
    "has at least seven words": lambda reply: len(reply.split()) >= 7,
}


def run(data: Path, models: SharedModels) -> None:
    groups = read_groups(data, "witty")
    rows = []
    for preference, accepts in PREFERENCES.items():
        runs = []
        for seed in range(SEEDS):
            drawn = random.Random(seed).sample(groups, 3 * MESSAGES)
            asked = [group.wordings[0] for group in drawn[:MESSAGES]]
            reworded = [wording for group in drawn[:MESSAGES] for wording in group.wordings[1:3]]
            runs.append(
                _teach_by_thumbs(
                    models.new_persona(), accepts, asked, reworded, [each.wordings[0] for each in drawn[MESSAGES:]]
                )
            )
        shares = [f"{fmean(each):.0%}" for each in zip(*runs, strict=True)]
        rows.append([preference, *(" → ".join(shares[first::3]) for first in range(3))])
    header = ["the teacher accepts a reply that", "the same messages", "other wordings", "other subjects"]
    page.write_table("reactions.md", "teacher", header, rows)


def thumb(message: str, reply: str, *, up: bool) -> Lesson:
    """Return the lesson that a thumb up or down on a reply makes."""
    return Lesson(message, reply, candidates=(reply,), kind="praise" if up else "rejection", feedback=THUMBS[up])


def _teach_by_thumbs(
    persona_model: PersonaModel, accepts: Callable[[str], bool], *test_sets: Sequence[str]
) -> list[float]:
    """React to the replies for the first test set until they are accepted, for at most ROUNDS rounds.

    The result is the share of accepted first replies in each test set before that, followed by the same shares after.
    """

    def first(message: str) -> str:
        return persona_model.propose(message)[0].text

    def accepted_shares() -> list[float]:
        return [fmean(accepts(first(message)) for message in messages) for messages in test_sets]

    before, waiting = accepted_shares(), list(test_sets[0])
    for _ in range(ROUNDS):
        for message in tuple(waiting):
            reply = first(message)
            persona_model.learn(thumb(message, reply, up=accepts(reply)))
            if accepts(reply):
                waiting.remove(message)
    return before + accepted_shares()
