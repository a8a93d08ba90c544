"""Li et al., "Dialogue Learning with Human-in-the-Loop": the learner answers for itself, and task 6's teacher reacts.

Shapes: N networks, Q questions in a batch, E exchanges so far, C answers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor

from studies.feedback.classroom import Classroom, accuracy, beliefs
from studies.feedback.stories import ROOMS, Splits
from studies.feedback.teachers import TEACHERS
from studies.memory_network.objectives import Method, Objective, pick

TEACHER = TEACHERS[6]
RUNS = 5


@dataclass(frozen=True, slots=True)
class Schedule:
    rounds: int  # each asks every training question once
    batch: int  # questions that the policy answers before it learns
    steps: int  # of learning, after each batch
    epsilon: float  # how often a learner that explores answers at random


@dataclass(frozen=True, slots=True)
class Learner:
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
    """Each learner's test accuracy [runs, rounds + 1], from before the first round. No model is chosen."""
    pupils = [learner for learner in learners.values() for _ in range(runs)]
    methods, seeds = [Method(pupil.objective) for pupil in pupils], [*range(runs)] * len(learners)
    room = Classroom(methods, seeds, [TEACHER], splits.training)
    random, generator, test = Random(0), torch.Generator().manual_seed(0), room.vocabulary.quiz(splits.test)
    scores = [accuracy(beliefs(room.network, test), splits.test)]
    for _ in range(schedule.rounds):
        for asked in torch.randperm(len(splits.training), generator=generator).split(schedule.batch):
            believed = beliefs(room.network, room.quiz.select(asked))
            chances = torch.stack([policy(*pair, schedule.epsilon) for pair in zip(pupils, believed, strict=True)])
            given = torch.stack([each.multinomial(1, generator=generator)[:, 0] for each in chances])  # [N, Q]
            questions = [splits.training[row] for row in asked]
            dialogues = [
                [
                    TEACHER.react(question, ROOMS[answer], random)
                    for question, answer in zip(questions, answers, strict=True)
                ]
                for answers in given.tolist()
            ]
            room.hear(asked, dialogues, pick(chances, given))
            room.train(replay_weights(pupils, room, len(asked)), schedule.steps)
        scores.append(accuracy(beliefs(room.network, test), splits.test))
    return dict(zip(learners, torch.stack(scores, dim=1).split(runs), strict=True))


def policy(learner: Learner, believed: Tensor, epsilon: float) -> Tensor:
    """The chance of each answer [Q, C]. REINFORCE samples its beliefs; the others are greedy, and share out ties."""
    if Objective.REINFORCE in learner.objective:
        return believed
    best = believed == believed.amax(-1, keepdim=True)
    greedy = best / best.sum(-1, keepdim=True)
    return (1 - epsilon) * greedy + epsilon / len(ROOMS) if learner.explores else greedy


def replay_weights(learners: Sequence[Learner], room: Classroom, latest: int) -> Tensor:
    """How often to draw each exchange [N, E]. Only a balanced learner goes back beyond the latest batch."""
    recent = torch.zeros(room.feedback.shape)
    recent[:, -latest:] = 1
    rarity = 1 / room.count_wordings(torch.ones_like(recent)).gather(1, room.feedback)
    return rarity.where(torch.tensor([[learner.balanced] for learner in learners]), recent)
