"""Runs the two experiments, and writes their results beside the authors' in docs/results/memory-network.md."""

import time
from collections.abc import Iterable
from itertools import product

import torch

from benchmarks.page import write_plot, write_table
from studies.feedback.online import LEARNERS, Schedule, learn_online
from studies.feedback.published import LI, WESTON
from studies.feedback.stories import Splits
from studies.feedback.table import OBJECTIVES, POLICIES, Cell, train_cells
from studies.feedback.teachers import TEACHERS

PAGE = "memory-network.md"
PASS = 95
COLUMNS = list(product(OBJECTIVES, POLICIES))


def report_table(splits: Splits) -> None:
    """Train every cell of Weston's table, and write the accuracies and the time taken.

    Each task is one batch. All ten at once would outgrow the processor's cache, and be slower.
    """
    wall, processor = time.perf_counter(), time.process_time()
    scores = {task: train_cells([Cell(task, *column) for column in COLUMNS], splits).values() for task in TEACHERS}
    seconds = time.perf_counter() - wall, time.process_time() - processor

    ours = {task: [100 * score.chosen for score in row] for task, row in scores.items()}
    plain = [[100 * score.plain for score in row] for row in scores.values()]
    rows = [
        [f"{task}. {teacher.name}", *map("{:.1f} ({})".format, ours[task], WESTON[task])]
        for task, teacher in TEACHERS.items()
    ]
    passing = map("{} ({})".format, count_passing(ours.values()), count_passing(WESTON.values()))
    rows.append([f"Tasks at {PASS}% or more", *passing])
    rows.append(["The same, without mark-only networks", *map(str, count_passing(plain))])
    write_table(PAGE, "table", ["task", *(f"{objective} {policy}" for objective, policy in COLUMNS)], rows)
    timing = [str(torch.get_num_threads()), *(f"{each:.0f} s" for each in seconds)]
    write_table(PAGE, "time", ["threads", "wall time", "processor time"], [timing])


def count_passing(rows: Iterable[Iterable[float]]) -> list[int]:
    """Count, in each column of accuracies in percent, the tasks that reach the pass mark."""
    return [sum(percent >= PASS for percent in column) for column in zip(*rows, strict=True)]


def report_online(splits: Splits, batch: int, epsilon: float) -> None:
    """Run the online learners with whole rounds and with small batches, and write their table and plot."""
    whole = Schedule(rounds=6, batch=len(splits.training), steps=200, epsilon=epsilon)
    small = Schedule(rounds=40, batch=batch, steps=1, epsilon=epsilon)
    by_round, by_batch = (learn_online(LEARNERS, splits, schedule) for schedule in (whole, small))

    header = ["learner", *(f"round {number + 1}" for number in range(whole.rounds)), "Li et al., round 6"]
    header.append(f"batches of {batch}, round {small.rounds}")
    rows = [
        [
            name,
            *map(mean_and_lowest, by_round[name].T[1:]),
            str(LI.get(name, "")),
            mean_and_lowest(by_batch[name][:, -1]),
        ]
        for name in LEARNERS
    ]
    write_table(PAGE, "online", header, rows)
    panels = {"One batch a round": by_round, f"Batches of {batch}": by_batch}
    curves = {
        f"{title}, ε = {epsilon}": {name: dict(enumerate(runs.mean(0).tolist())) for name, runs in panel.items()}
        for title, panel in panels.items()
    }
    write_plot("online", "round", curves)


def mean_and_lowest(runs: torch.Tensor) -> str:
    """Format the accuracies of some runs in percent: their mean, and the lowest in brackets."""
    return f"{100 * runs.mean():.0f} ({100 * runs.min():.0f})"
