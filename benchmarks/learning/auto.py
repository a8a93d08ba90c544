"""Measures how many lessons /auto saves, when a teacher sees only the messages that memory is unsure of."""

import random
from dataclasses import astuple, dataclass
from functools import partial
from itertools import pairwise
from statistics import fmean

from benchmarks.learning.bench import Bench, TaughtMemory
from benchmarks.personality import Group
from core.domain.lessons import Turn

WORDINGS, HELD_OUT = 60, 5  # the wordings used of each group, and how many of them measure accuracy
BUDGETS = (5, 10, 20)  # lessons a group, when everything is taught
MAX_SEEDS = 3


@dataclass(frozen=True, slots=True)
class Point:
    """The state of a run after some number of lessons."""

    lessons: float
    accuracy: float
    wrong: float  # the share of the direct answers so far that were wrong


Comparison = list[tuple[Point, Point]]


def run(bench: Bench) -> None:
    seeds = range(min(bench.seeds, MAX_SEEDS))
    comparisons = {
        name: [bench.cached(f"auto {name} {seed}", Comparison, partial(_compare, bench, name, seed)) for seed in seeds]
        for name in bench.sets
    }
    comparisons["mean"] = [comparison for each in comparisons.values() for comparison in each]
    rows = []
    for index, budget in enumerate(BUDGETS):
        for name, each in comparisons.items():
            full, auto = map(_mean, zip(*(comparison[index] for comparison in each), strict=True))
            counts = f"{full.lessons:.0f}", f"{auto.lessons:.0f}", f"{1 - auto.lessons / full.lessons:.0%}"
            rows.append([str(budget), name, f"{full.accuracy:.0%}", *counts, f"{auto.wrong:.1%}"])
    header = ["lessons a group", "", "accuracy", "teaching everything", "/auto", "fewer", "wrong direct answers"]
    bench.report("auto", header, rows)


def _compare(bench: Bench, name: str, seed: int) -> Comparison:
    """Return for each budget the point that teaching every message reaches, and the point where /auto equals it."""
    groups = bench.judged(name)
    stream, held_out = _split_wordings(groups, random.Random(seed))
    bench.encoder([turn.message for turn in stream + held_out])  # in batches, for speed

    taught_memory, targets = TaughtMemory(bench.encoder), []
    for count, turn in enumerate(stream[: BUDGETS[-1] * len(groups)], 1):
        taught_memory.teach(turn)
        if count / len(groups) in BUDGETS:
            targets.append(Point(count, _accuracy(taught_memory, held_out), 0))

    taught_memory, curve, wrong = TaughtMemory(bench.encoder), [Point(0, 0, 0)], list[bool]()
    for turn in stream:
        if reply := taught_memory.first(turn.message):
            wrong.append(reply != turn.reply)
            continue
        taught_memory.teach(turn)
        if not (count := len(taught_memory.memory.lessons)) % len(groups):
            curve.append(Point(count, _accuracy(taught_memory, held_out), fmean(wrong or [0])))
            if curve[-1].accuracy >= max(target.accuracy for target in targets):
                break
    else:
        curve.append(Point(len(taught_memory.memory.lessons), _accuracy(taught_memory, held_out), fmean(wrong or [0])))
    return [(target, _point_reaching(target, curve)) for target in targets]


def _split_wordings(groups: list[Group], rng: random.Random) -> tuple[list[Turn], list[Turn]]:
    """Return a shuffled stream of messages to answer, and the held-out wordings that measure accuracy."""
    stream, held_out = list[Turn](), list[Turn]()
    for group in groups:
        turns = [Turn(wording, group.reply) for wording in group.wordings[:WORDINGS]]
        rng.shuffle(turns)
        held_out += turns[:HELD_OUT]
        stream += turns[HELD_OUT:]
    rng.shuffle(stream)
    return stream, held_out


def _accuracy(taught_memory: TaughtMemory, held_out: list[Turn]) -> float:
    return fmean(taught_memory.first(turn.message) == turn.reply for turn in held_out)


def _point_reaching(target: Point, curve: list[Point]) -> Point:
    """Interpolate the point at which a curve reaches the target's accuracy.

    If the messages ran out first, /auto counts as having saved no lessons.
    """
    for below, above in pairwise(curve):
        if above.accuracy >= target.accuracy:
            share = (target.accuracy - below.accuracy) / (above.accuracy - below.accuracy)
            return Point(below.lessons + share * (above.lessons - below.lessons), target.accuracy, above.wrong)
    return Point(target.lessons, curve[-1].accuracy, curve[-1].wrong)


def _mean(points: tuple[Point, ...]) -> Point:
    return Point(*map(fmean, zip(*map(astuple, points), strict=True)))
