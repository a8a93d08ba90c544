"""Many networks, each with its own method, that learn side by side from the same questions.

Shapes: N networks, Q questions, E exchanges so far, B of them in a step, C answers, F wordings of feedback.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from studies.feedback.stories import ROOMS, Question
from studies.feedback.teachers import Exchange, Teacher, wordings
from studies.feedback.vocabulary import Quiz, Vocabulary
from studies.memory_network.network import MemoryNetwork
from studies.memory_network.objectives import Experience, Method, losses

EXAMPLES_PER_STEP = 100
RATE = 0.005
ROTATION_RATE = 0.0001  # R starts as the identity; if it moves freely, a few examples are soon learned by heart


class Classroom:
    """The networks are told nothing of a question's answer but the exchanges that they hear."""

    def __init__(
        self, methods: Sequence[Method], seeds: Sequence[int], teachers: Iterable[Teacher], training: Sequence[Question]
    ) -> None:
        self.vocabulary = Vocabulary(training)
        self.quiz = self.vocabulary.quiz(training)
        self._methods, self._generator = methods, torch.Generator().manual_seed(0)
        self._rows = {wording: row for row, wording in enumerate(wordings(teachers, training))}
        self._wordings = self.vocabulary.bags(self._rows)
        self.network = network = MemoryNetwork.untaught(self.vocabulary.bags(ROOMS), seeds)
        groups = [
            {"params": [network.embedding, network.mark, network.baseline], "lr": RATE},
            {"params": [network.rotations], "lr": ROTATION_RATE},
        ]
        self._optimiser = torch.optim.Adam(groups, fused=True)  # works weight by weight, so networks stay apart
        self._asked = torch.zeros(0, dtype=torch.long)  # [E] rows of the quiz
        self._heard = torch.zeros(len(methods), 0, 3, dtype=torch.long)  # [N, E, 3] answer, feedback, reward
        self._chances = torch.zeros(len(methods), 0)  # [N, E]

    @property
    def feedback(self) -> Tensor:
        """The wording of each exchange so far [N, E]."""
        return self._heard[..., 1]

    def hear(self, asked: Tensor, dialogues: Sequence[Sequence[Exchange]], chances: Tensor) -> None:
        """For each network, one exchange about each of the questions asked [Q], and its answers' chances [N, Q]."""
        heard = [
            [(ROOMS.index(exchange.answer), self._rows[exchange.feedback], exchange.rewarded) for exchange in dialogue]
            for dialogue in dialogues
        ]
        self._asked = torch.cat([self._asked, asked])
        self._heard = torch.cat([self._heard, torch.tensor(heard)], dim=1)
        self._chances = torch.cat([self._chances, chances], dim=1)

    def count_wordings(self, weights: Tensor) -> Tensor:
        """Adds up the weights [N or 1, E] of the exchanges by their wording [N, F]."""
        counts = torch.zeros(len(self._methods), len(self._rows))
        return counts.scatter_add(1, self.feedback, weights.expand_as(self.feedback))

    def train(self, weights: Tensor, steps: int) -> None:
        """Each step draws exchanges in proportion to their weights [N or 1, E]."""
        frequencies, networks = self.count_wordings(weights), torch.arange(len(self._methods))[:, None]
        for _ in range(steps):
            drawn = weights.multinomial(EXAMPLES_PER_STEP, replacement=True, generator=self._generator)  # [N or 1, B]
            given, feedback, rewards = self._heard[networks, drawn].unbind(-1)
            quiz, chances = self.quiz.select(self._asked[drawn]), self._chances[networks, drawn]
            seen = Experience(*quiz, given, chances, rewards, feedback, self._wordings, frequencies)
            self._optimiser.zero_grad()
            losses(self.network, self._methods, seen, self._generator).sum().backward()
            self._optimiser.step()


@torch.no_grad()
def beliefs(network: MemoryNetwork, quiz: Quiz) -> Tensor:
    """The probability of each room [N, Q, C]."""
    return network.answer(network.read(quiz.stories[None], quiz.questions[None])).exp()


def solutions(questions: Sequence[Question]) -> Tensor:
    return torch.tensor([ROOMS.index(question.answer) for question in questions])


def accuracy(believed: Tensor, questions: Sequence[Question]) -> Tensor:
    """From beliefs [N, Q, C] to the share of right answers [N]."""
    return (believed.argmax(-1) == solutions(questions)).double().mean(-1)
