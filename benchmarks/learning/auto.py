"""How many lessons /auto saves: messages arrive at random, and its teacher sees only those that it is unsure of."""

import random
from dataclasses import astuple, dataclass
from functools import partial
from itertools import pairwise
from statistics import fmean

from benchmarks.learning.bench import Bench, Pupil
from benchmarks.personality import Group
from core.domain.lessons import Turn

WORDINGS, HELD_OUT = 60, 5  # of each group; the held-out ones measure accuracy
BUDGETS = (5, 10, 20)  # lessons a group, when everything is taught
MAX_SEEDS = 3


@dataclass(frozen=True, slots=True)
class Point:
    lessons: float
    accuracy: float
    wrong: float  # the share of the direct answers so far


Race = list[tuple[Point, Point]]


def run(bench: Bench) -> None:
    seeds = range(min(bench.seeds, MAX_SEEDS))
    races = {
        name: [bench.kept(f"auto {name} {seed}", Race, partial(_race, bench, name, seed)) for seed in seeds]
        for name in bench.sets
    }
    races["mean"] = [race for each in races.values() for race in each]
    rows = []
    for index, budget in enumerate(BUDGETS):
        for name, each in races.items():
            full, auto = map(_mean, zip(*(race[index] for race in each), strict=True))
            counts = f"{full.lessons:.0f}", f"{auto.lessons:.0f}", f"{1 - auto.lessons / full.lessons:.0%}"
            rows.append([str(budget), name, f"{full.accuracy:.0%}", *counts, f"{auto.wrong:.1%}"])
    header = ["lessons a group", "", "accuracy", "teaching everything", "/auto", "fewer", "wrong direct answers"]
    bench.report("auto", header, rows)


def _race(bench: Bench, name: str, seed: int) -> Race:
    """For each budget: where teaching everything gets, and where /auto first draws level."""
    groups = bench.judged(name)
    stream, exam = _deal(groups, random.Random(seed))
    bench.encoder([turn.message for turn in stream + exam])  # in batches, for speed

    pupil, targets = Pupil(bench.encoder), []
    for count, turn in enumerate(stream[: BUDGETS[-1] * len(groups)], 1):
        pupil.teach(turn)
        if count / len(groups) in BUDGETS:
            targets.append(Point(count, _accuracy(pupil, exam), 0))

    pupil, curve, wrong = Pupil(bench.encoder), [Point(0, 0, 0)], list[bool]()
    for turn in stream:
        if reply := pupil.first(turn.message):
            wrong.append(reply != turn.reply)
            continue
        pupil.teach(turn)
        if not (count := len(pupil.memory.lessons)) % len(groups):
            curve.append(Point(count, _accuracy(pupil, exam), fmean(wrong or [0])))
            if curve[-1].accuracy >= max(target.accuracy for target in targets):
                break
    else:
        curve.append(Point(len(pupil.memory.lessons), _accuracy(pupil, exam), fmean(wrong or [0])))
    return [(target, _reaching(target, curve)) for target in targets]


def _deal(groups: list[Group], rng: random.Random) -> tuple[list[Turn], list[Turn]]:
    stream, exam = list[Turn](), list[Turn]()
    for group in groups:
        turns = [Turn(wording, group.reply) for wording in group.wordings[:WORDINGS]]
        rng.shuffle(turns)
        exam += turns[:HELD_OUT]
        stream += turns[HELD_OUT:]
    rng.shuffle(stream)
    return stream, exam


def _accuracy(pupil: Pupil, exam: list[Turn]) -> float:
    return fmean(pupil.first(turn.message) == turn.reply for turn in exam)


def _reaching(target: Point, curve: list[Point]) -> Point:
    """Between the two exams around it. If the messages ran out first, /auto is counted as having saved nothing."""
    for below, above in pairwise(curve):
        if above.accuracy >= target.accuracy:
            share = (target.accuracy - below.accuracy) / (above.accuracy - below.accuracy)
            return Point(below.lessons + share * (above.lessons - below.lessons), target.accuracy, above.wrong)
    return Point(target.lessons, curve[-1].accuracy, curve[-1].wrong)


def _mean(points: tuple[Point, ...]) -> Point:
    return Point(*map(fmean, zip(*map(astuple, points), strict=True)))
