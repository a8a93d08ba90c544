"""Weston's table: four ways to learn, from ten teachers, of the answers of three fixed policies."""

from collections.abc import Sequence
from copy import deepcopy
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from studies.feedback.classroom import Classroom, accuracy, beliefs, solutions
from studies.feedback.stories import Question, Splits
from studies.feedback.teachers import TEACHERS, Exchange, fixed_policy
from studies.memory_network.objectives import Method, Objective, pick

OBJECTIVES = {
    "imitation": Objective.IMITATION,
    "RBI": Objective.RBI,
    "FP": Objective.FP,
    "RBI+FP": Objective.RBI | Objective.FP,
}
POLICIES = (0.5, 0.1, 0.01)
STEPS = 3000
CHECK_EVERY = 20
AVERAGING = 0.1  # how far the running average of the weights moves at each check
DROPOUTS = (0.1, 0.3)  # one attempt with each: few rewards need the higher, faint feedback the lower


class Cell(NamedTuple):
    task: int
    objective: str
    policy: float  # how often it is right


class Score(NamedTuple):
    """Accuracies on the test set."""

    chosen: float  # of the attempt that did best on validation
    plain: float  # the same, among attempts that are not mark-only


class Attempt(NamedTuple):
    cell: Cell
    method: Method
    seed: int


def train_cells(cells: Sequence[Cell], splits: Splits, steps: int = STEPS) -> dict[Cell, Score]:
    """Trains every attempt at every cell as one batch. The test set has no say in which is chosen, or when."""
    attempts = [attempt for cell in cells for attempt in attempts_at(cell)]
    _, methods, seeds = zip(*attempts, strict=True)
    room = Classroom(methods, seeds, {TEACHERS[cell.task] for cell in cells}, splits.training)
    dialogues = [dialogue(attempt.cell, splits.training) for attempt in attempts]
    room.hear(torch.arange(len(splits.training)), dialogues, torch.ones(len(attempts), len(splits.training)))

    validation, best = room.vocabulary.quiz(splits.validation), torch.zeros(len(attempts))
    average, kept = deepcopy(room.network), deepcopy(room.network)
    for _ in range(steps // CHECK_EVERY):
        room.train(torch.ones(1, len(splits.training)), CHECK_EVERY)
        average.move_towards(room.network, torch.full(best.shape, AVERAGING))
        merits = merit(beliefs(average, validation), splits.validation)
        kept.move_towards(average, (merits > best).float())
        best = best.maximum(merits)

    tested = accuracy(beliefs(kept, room.vocabulary.quiz(splits.test)), splits.test).tolist()
    ranked = [(attempts[row], tested[row]) for row in best.argsort(descending=True, stable=True)]
    return {
        cell: Score(
            chosen=next(score for attempt, score in ranked if attempt.cell == cell),
            plain=next(score for attempt, score in ranked if attempt.cell == cell and not attempt.method.mark_only),
        )
        for cell in cells
    }


def attempts_at(cell: Cell) -> list[Attempt]:
    objective = OBJECTIVES[cell.objective]
    variants = (False, True) if Objective.FP in objective else (False,)
    return [
        Attempt(cell, Method(objective, dropout, mark_only), seed)
        for mark_only in variants
        for seed, dropout in enumerate(DROPOUTS)
    ]


def dialogue(cell: Cell, questions: Sequence[Question]) -> list[Exchange]:
    """The same for all four ways to learn."""
    teacher, random = TEACHERS[cell.task], Random(f"{cell.task} {cell.policy}")
    return [teacher.react(question, fixed_policy(question, cell.policy, random), random) for question in questions]


def merit(believed: Tensor, questions: Sequence[Question]) -> Tensor:
    """The number of right answers, with ties broken by the mean belief in them."""
    confidence = pick(believed, solutions(questions).expand(len(believed), -1)).mean(-1)
    return accuracy(believed, questions) * len(questions) + confidence
