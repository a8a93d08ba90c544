"""The data sets, each a list of groups of wordings with one reply, and the lessons and questions drawn from them."""

import json
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from benchmarks.personality import read_groups
from core.domain.lessons import Turn
from core.domain.text.plain import normalized
from core.formats.old_bots.qna import Group

POOL = 30  # wordings kept of each group
ASKED = 10  # the wordings of each group that one trial asks


@dataclass(frozen=True, slots=True)
class Trial:
    """The lessons to teach in one run, and the messages to ask afterwards."""

    lessons: list[Turn]
    new: list[Turn]  # other wordings from taught groups
    untaught: list[str]  # messages from the other groups

    @property
    def messages(self) -> list[str]:
        return [turn.message for turn in self.new] + self.untaught

    @property
    def right(self) -> list[str | None]:
        """The reply that each of the messages should have."""
        return [turn.reply for turn in self.new] + [None] * len(self.untaught)


def read_sets(data: Path) -> dict[str, list[Group]]:
    intents = defaultdict(list)
    for text, intent in json.loads((data / "clinc150" / "data_full.json").read_text(encoding="utf-8"))["train"]:
        intents[intent].append(text)
    return {
        "Personality Chat": _distinct(read_groups(data, "witty")),
        "German": _distinct(read_groups(data, "witty", "german")),
        "CLINC150": _distinct([Group(tuple(texts), f"Reply {n}.") for n, texts in enumerate(intents.values())]),
    }


def _distinct(groups: list[Group]) -> list[Group]:
    """Drop each wording whose normalized text came before, so that a new wording is never an exact repeat."""
    rng, seen, kept = random.Random(0), set[str](), []
    for group in groups:
        wordings = []
        for wording in group.wordings:
            if normalized(wording) not in seen:
                seen.add(normalized(wording))
                wordings.append(wording)
        rng.shuffle(wordings)
        kept.append(Group(tuple(wordings), group.reply))
    return kept


def half(groups: list[Group], *, tuning: bool) -> list[Group]:
    """Return the half of the groups that the confidence model is fitted on, or the half that the docs report."""
    order = list(groups)
    random.Random(0).shuffle(order)
    return order[: len(order) // 2] if tuning else order[len(order) // 2 :]


def draw(groups: list[Group], judged: list[Group], wordings: int, seed: int, taught: int | None = None) -> Trial:
    """Draw a trial that teaches half of all groups, or `taught` of the judged ones, and asks about the judged ones."""
    rng = random.Random(f"trial {seed}")
    chosen = rng.sample(judged, taught) if taught else rng.sample(groups, len(groups) // 2)
    trial = Trial([], [], [])
    for group in groups:
        pool = rng.sample(group.wordings[:POOL], len(group.wordings[:POOL]))
        asked = pool[wordings:][:ASKED] if group in judged else []
        if group in chosen:
            trial.lessons.extend(Turn(wording, group.reply) for wording in pool[:wordings])
            trial.new.extend(Turn(wording, group.reply) for wording in asked)
        else:
            trial.untaught.extend(asked)
    rng.shuffle(trial.lessons)
    return trial
