"""Li et al., "Dialogue Learning with Human-in-the-Loop": the learner answers for itself, and task 6's teacher reacts.

Shapes: N networks, Q questions in a batch, E exchanges so far, C answers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor

from studies.feedback.stories import ROOMS, Splits
from studies.feedback.teachers import TEACHERS
from studies.feedback.trainer import NetworkTrainer, accuracy, answer_probabilities
from studies.memory_network.objectives import Method, Objective, pick

TEACHER = TEACHERS[6]
RUNS = 5


@dataclass(frozen=True, slots=True)
class Schedule:
    """How questions and learning steps alternate."""

    rounds: int  # each round asks every training question once
    batch: int  # questions that the policy answers before it learns
    steps: int  # the learning steps after each batch
    epsilon: float  # how often a learner that explores answers at random


@dataclass(frozen=True, slots=True)
class Learner:
    """One way to learn online: an objective, and how answers are chosen and exchanges replayed."""

    objective: Objective
    explores: bool = False  # epsilon-greedy
    balanced: bool = False  # replays all its exchanges so far, each wording of feedback equally often


LEARNERS = {
    "imitation": Learner(Objective.IMITATION),
    "RBI": Learner(Objective.RBI),
    "RBI, exploring": Learner(Objective.RBI, explores=True),
    "REINFORCE": Learner(Objective.REINFORCE),
    "FP": Learner(Objective.FP),
    "FP, balanced": Learner(Objective.FP, balanced=True),
    "FP, exploring": Learner(Objective.FP, explores=True),
    "RBI+FP": Learner(Objective.RBI | Objective.FP),
}


def learn_online(
    learners: Mapping[str, Learner], splits: Splits, schedule: Schedule, runs: int = RUNS
) -> dict[str, Tensor]:
    """Train each learner on its own answers, and return its test accuracy [runs, rounds + 1] by name.

    The first column is from before the first round. No checkpoint is selected by validation.
    """
    per_network = [learner for learner in learners.values() for _ in range(runs)]
    methods, seeds = [Method(learner.objective) for learner in per_network], [*range(runs)] * len(learners)
    trainer = NetworkTrainer(methods, seeds, [TEACHER], splits.training)
    random, generator, test = Random(0), torch.Generator().manual_seed(0), trainer.vocabulary.encode(splits.test)
    scores = [accuracy(answer_probabilities(trainer.network, test), splits.test)]
    for _ in range(schedule.rounds):
        for asked in torch.randperm(len(splits.training), generator=generator).split(schedule.batch):
            probabilities = answer_probabilities(trainer.network, trainer.questions.select(asked))
            chances = torch.stack(
                [policy(*pair, schedule.epsilon) for pair in zip(per_network, probabilities, strict=True)]
            )
            given = torch.stack([each.multinomial(1, generator=generator)[:, 0] for each in chances])  # [N, Q]
            questions = [splits.training[row] for row in asked]
            dialogues = [
                [
                    TEACHER.react(question, ROOMS[answer], random)
                    for question, answer in zip(questions, answers, strict=True)
                ]
                for answers in given.tolist()
            ]
            trainer.record(asked, dialogues, pick(chances, given))
            trainer.train(replay_weights(per_network, trainer, len(asked)), schedule.steps)
        scores.append(accuracy(answer_probabilities(trainer.network, test), splits.test))
    return dict(zip(learners, torch.stack(scores, dim=1).split(runs), strict=True))


def policy(learner: Learner, probabilities: Tensor, epsilon: float) -> Tensor:
    """Return the probability [Q, C] with which a learner gives each answer.

    REINFORCE samples from the network's probabilities. The others take the likeliest answer, and break ties at random.
    """
    if Objective.REINFORCE in learner.objective:
        return probabilities
    best = probabilities == probabilities.amax(-1, keepdim=True)
    greedy = best / best.sum(-1, keepdim=True)
    return (1 - epsilon) * greedy + epsilon / len(ROOMS) if learner.explores else greedy


def replay_weights(learners: Sequence[Learner], trainer: NetworkTrainer, latest: int) -> Tensor:
    """Return how often to draw each exchange [N, E]. Only a balanced learner draws from before the latest batch."""
    recent = torch.zeros(trainer.feedback.shape)
    recent[:, -latest:] = 1
    rarity = 1 / trainer.count_wordings(torch.ones_like(recent)).gather(1, trainer.feedback)
    return rarity.where(torch.tensor([[learner.balanced] for learner in learners]), recent)
