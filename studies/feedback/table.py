"""Weston's Table 1: four objectives and ten teachers, on the answers of three fixed policies."""

from collections.abc import Sequence
from copy import deepcopy
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from studies.feedback.stories import Question, Splits
from studies.feedback.teachers import TEACHERS, Exchange, fixed_policy
from studies.feedback.trainer import NetworkTrainer, accuracy, answer_probabilities, true_answers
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
DROPOUTS = (0.1, 0.3)  # Each rate gets an attempt. Rare rewards need the higher one, and weak feedback the lower.


class Cell(NamedTuple):
    """One entry of the table."""

    task: int
    objective: str
    policy: float  # the probability that the policy's answer is right


class Score(NamedTuple):
    """Accuracies on the test set."""

    chosen: float  # of the attempt that did best on validation
    plain: float  # the same, among attempts that are not mark-only


class Attempt(NamedTuple):
    """One network that is trained for a cell. The cell reports the attempt that does best on validation."""

    cell: Cell
    method: Method
    seed: int


def train_cells(cells: Sequence[Cell], splits: Splits, steps: int = STEPS) -> dict[Cell, Score]:
    """Train all attempts at the cells in one batch, and return each cell's test accuracy.

    The attempt and its checkpoint are chosen on the validation set alone.
    """
    attempts = [attempt for cell in cells for attempt in attempts_at(cell)]
    _, methods, seeds = zip(*attempts, strict=True)
    trainer = NetworkTrainer(methods, seeds, {TEACHERS[cell.task] for cell in cells}, splits.training)
    dialogues = [dialogue(attempt.cell, splits.training) for attempt in attempts]
    trainer.record(torch.arange(len(splits.training)), dialogues, torch.ones(len(attempts), len(splits.training)))

    validation, best = trainer.vocabulary.encode(splits.validation), torch.zeros(len(attempts))
    average, kept = deepcopy(trainer.network), deepcopy(trainer.network)
    for _ in range(steps // CHECK_EVERY):
        trainer.train(torch.ones(1, len(splits.training)), CHECK_EVERY)
        average.move_towards(trainer.network, torch.full(best.shape, AVERAGING))
        scores = validation_score(answer_probabilities(average, validation), splits.validation)
        kept.move_towards(average, (scores > best).float())
        best = best.maximum(scores)

    tested = accuracy(answer_probabilities(kept, trainer.vocabulary.encode(splits.test)), splits.test).tolist()
    ranked = [(attempts[row], tested[row]) for row in best.argsort(descending=True, stable=True)]
    return {
        cell: Score(
            chosen=next(score for attempt, score in ranked if attempt.cell == cell),
            plain=next(score for attempt, score in ranked if attempt.cell == cell and not attempt.method.mark_only),
        )
        for cell in cells
    }


def attempts_at(cell: Cell) -> list[Attempt]:
    """List a cell's attempts: one for each dropout rate, and for forward prediction also mark-only ones."""
    objective = OBJECTIVES[cell.objective]
    variants = (False, True) if Objective.FP in objective else (False,)
    return [
        Attempt(cell, Method(objective, dropout, mark_only), seed)
        for mark_only in variants
        for seed, dropout in enumerate(DROPOUTS)
    ]


def dialogue(cell: Cell, questions: Sequence[Question]) -> list[Exchange]:
    """Return the exchanges of a cell's policy with its teacher, which are the same for all four objectives."""
    teacher, random = TEACHERS[cell.task], Random(f"{cell.task} {cell.policy}")
    return [teacher.react(question, fixed_policy(question, cell.policy, random), random) for question in questions]


def validation_score(probabilities: Tensor, questions: Sequence[Question]) -> Tensor:
    """Return each network's number of right answers [N], plus their mean probability to break ties."""
    confidence = pick(probabilities, true_answers(questions).expand(len(probabilities), -1)).mean(-1)
    return accuracy(probabilities, questions) * len(questions) + confidence
