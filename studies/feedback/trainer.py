"""Trains many memory networks in one batch, each with its own method, on the same questions.

Shapes: N networks, Q questions, E exchanges so far, B of them in a step, C answers, F wordings of feedback.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from studies.feedback.stories import ROOMS, Question
from studies.feedback.teachers import Exchange, Teacher, wordings
from studies.feedback.vocabulary import EncodedQuestions, Vocabulary
from studies.memory_network.network import MemoryNetwork
from studies.memory_network.objectives import Experience, Method, losses

EXAMPLES_PER_STEP = 100
RATE = 0.005
ROTATION_RATE = 0.0001  # R starts as the identity; if it moves freely, a few examples are soon learned by heart


class NetworkTrainer:
    """Stores each network's exchanges with its teacher, and trains on them. The true answers are never shown."""

    def __init__(
        self, methods: Sequence[Method], seeds: Sequence[int], teachers: Iterable[Teacher], training: Sequence[Question]
    ) -> None:
        self.vocabulary = Vocabulary(training)
        self.questions = self.vocabulary.encode(training)
        self._methods, self._generator = methods, torch.Generator().manual_seed(0)
        self._rows = {wording: row for row, wording in enumerate(wordings(teachers, training))}
        self._wordings = self.vocabulary.bags(self._rows)
        self.network = network = MemoryNetwork.untaught(self.vocabulary.bags(ROOMS), seeds)
        groups = [
            {"params": [network.embedding, network.mark, network.baseline], "lr": RATE},
            {"params": [network.rotations], "lr": ROTATION_RATE},
        ]
        # Adam treats each weight alone, so the networks do not affect each other.
        self._optimiser = torch.optim.Adam(groups, fused=True)
        self._asked = torch.zeros(0, dtype=torch.long)  # [E] indices into the questions
        self._exchanges = torch.zeros(len(methods), 0, 3, dtype=torch.long)  # [N, E, 3] answer, feedback, reward
        self._chances = torch.zeros(len(methods), 0)  # [N, E]

    @property
    def feedback(self) -> Tensor:
        """The index of the teacher's wording in each exchange so far [N, E]."""
        return self._exchanges[..., 1]

    def record(self, asked: Tensor, dialogues: Sequence[Sequence[Exchange]], chances: Tensor) -> None:
        """Store, for each network, one exchange about each of the questions with these indices [Q].

        `chances` [N, Q] is the probability with which the policy gave each answer.
        """
        exchanges = [
            [(ROOMS.index(exchange.answer), self._rows[exchange.feedback], exchange.rewarded) for exchange in dialogue]
            for dialogue in dialogues
        ]
        self._asked = torch.cat([self._asked, asked])
        self._exchanges = torch.cat([self._exchanges, torch.tensor(exchanges)], dim=1)
        self._chances = torch.cat([self._chances, chances], dim=1)

    def count_wordings(self, weights: Tensor) -> Tensor:
        """Sum the weights [N or 1, E] of the exchanges by the teacher's wording, which gives [N, F]."""
        counts = torch.zeros(len(self._methods), len(self._rows))
        return counts.scatter_add(1, self.feedback, weights.expand_as(self.feedback))

    def train(self, weights: Tensor, steps: int) -> None:
        """Take some Adam steps, each on exchanges that are drawn in proportion to their weights [N or 1, E]."""
        frequencies, networks = self.count_wordings(weights), torch.arange(len(self._methods))[:, None]
        for _ in range(steps):
            drawn = weights.multinomial(EXAMPLES_PER_STEP, replacement=True, generator=self._generator)  # [N or 1, B]
            given, feedback, rewards = self._exchanges[networks, drawn].unbind(-1)
            encoded, chances = self.questions.select(self._asked[drawn]), self._chances[networks, drawn]
            seen = Experience(*encoded, given, chances, rewards, feedback, self._wordings, frequencies)
            self._optimiser.zero_grad()
            losses(self.network, self._methods, seen, self._generator).sum().backward()
            self._optimiser.step()


@torch.no_grad()
def answer_probabilities(network: MemoryNetwork, encoded: EncodedQuestions) -> Tensor:
    """Return the probability that each network gives each room as the answer [N, Q, C]."""
    return network.answer(network.read(encoded.stories[None], encoded.questions[None])).exp()


def true_answers(questions: Sequence[Question]) -> Tensor:
    """Return the index of each question's right room [Q]."""
    return torch.tensor([ROOMS.index(question.answer) for question in questions])


def accuracy(probabilities: Tensor, questions: Sequence[Question]) -> Tensor:
    """Return each network's share of right answers [N], given its answer probabilities [N, Q, C]."""
    return (probabilities.argmax(-1) == true_answers(questions)).double().mean(-1)
