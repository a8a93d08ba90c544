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
TASTES: dict[str, Callable[[str], bool]] = {
    "asks something back": lambda reply: reply.endswith("?"),
    "has at least seven words": lambda reply: len(reply.split()) >= 7,
}


def run(data: Path, learner: SharedModels) -> None:
    groups = read_groups(data, "witty")
    rows = []
    for taste, accepts in TASTES.items():
        runs = []
        for seed in range(SEEDS):
            drawn = random.Random(seed).sample(groups, 3 * MESSAGES)
            asked = [group.wordings[0] for group in drawn[:MESSAGES]]
            reworded = [wording for group in drawn[:MESSAGES] for wording in group.wordings[1:3]]
            runs.append(
                _course(learner.student(), accepts, asked, reworded, [each.wordings[0] for each in drawn[MESSAGES:]])
            )
        shares = [f"{fmean(each):.0%}" for each in zip(*runs, strict=True)]
        rows.append([taste, *(" → ".join(shares[first::3]) for first in range(3))])
    header = ["the teacher accepts a reply that", "the same messages", "other wordings", "other subjects"]
    page.write_table("reactions.md", "teacher", header, rows)


def thumb(message: str, reply: str, *, up: bool) -> Lesson:
    return Lesson(message, reply, candidates=(reply,), kind="praise" if up else "rejection", feedback=THUMBS[up])


def _course(student: PersonaModel, accepts: Callable[[str], bool], *exams: Sequence[str]) -> list[float]:
    """The share of accepted first replies in each exam before, and then after. The teacher reacts to the first."""

    def first(message: str) -> str:
        return student.propose(message)[0].text

    def grades() -> list[float]:
        return [fmean(accepts(first(message)) for message in messages) for messages in exams]

    before, waiting = grades(), list(exams[0])
    for _ in range(ROUNDS):
        for message in tuple(waiting):
            reply = first(message)
            student.learn(thumb(message, reply, up=accepts(reply)))
            if accepts(reply):
                waiting.remove(message)
    return before + grades()
