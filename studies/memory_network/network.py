"""An end-to-end memory network with a forward-prediction hop. Names follow Weston, "Dialog-based Language Learning".

One network is too small to keep a processor busy, so every weight has a leading axis of networks that share nothing.
Texts come as bags of words: multiplying one by A sums its words' embeddings.

Shapes: N networks, B questions, M memories, C answers, F wordings of feedback, V vocabulary, D embedding.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

WIDTH = 20
DEVIATION = 0.1


@dataclass(frozen=True, slots=True)
class MemoryNetwork:
    answers: Tensor  # y [C, V], the only tensor here that is not learned
    embedding: Tensor  # A [N, V, D]
    rotations: Tensor  # R1, R2 and R3 [N, 3, D, D]
    mark: Tensor  # beta* [N, 1, D], which marks the answer that was given
    baseline: Tensor  # [N, D, 1], for REINFORCE

    @classmethod
    def untaught(cls, answers: Tensor, seeds: Sequence[int]) -> Self:
        """Create one network with random weights for each seed.

        The embeddings of the answers' words start at zero, or a network would favour the answers that its story
        mentions.
        """
        count, words = len(seeds), answers.shape[1]
        noise = [torch.randn(words, WIDTH, generator=torch.Generator().manual_seed(seed)) for seed in seeds]
        return cls(
            answers,
            embedding=(DEVIATION * torch.stack(noise)).masked_fill(answers.any(0)[:, None], 0).requires_grad_(),
            rotations=torch.eye(WIDTH).repeat(count, 3, 1, 1).requires_grad_(),
            mark=torch.zeros(count, 1, WIDTH, requires_grad=True),
            baseline=torch.zeros(count, WIDTH, 1, requires_grad=True),
        )

    def with_dropout(self, rates: Tensor, generator: torch.Generator) -> Self:
        """Return a copy with entries of A dropped at each network's rate [N].

        All networks share one random draw, so no network's result depends on which others are in the batch.
        """
        draw, rates = torch.rand(self.embedding.shape[1:], generator=generator), rates[:, None, None]
        return replace(self, embedding=self.embedding * ((draw >= rates) / (1 - rates)))

    @torch.no_grad()
    def move_towards(self, other: Self, shares: Tensor) -> None:
        """Move each network's embedding and rotations its share [N] of the way towards those of `other`."""
        self.embedding.lerp_(other.embedding, shares[:, None, None])
        self.rotations.lerp_(other.rotations, shares[:, None, None, None])

    def read(self, stories: Tensor, questions: Tensor) -> Tensor:
        """Run hops 1 and 2 on stories [N or 1, B, M, V] and questions [N or 1, B, V], and return u2 [N, B, D].

        p_i = softmax(u . m_i),  o = sum_i p_i m_i,  u' = R (o + u),  starting from u = q.

        With m_i = A c_i, both sums are taken over the bags c_i, which the networks can share: three times as fast.
        """
        a, padding = self.embedding, ~stories.any(-1).mT  # [N, M, B]
        u = questions @ a
        for hop in range(2):
            p = torch.einsum("nbmv,nbv->nmb", stories, u @ a.mT).masked_fill(padding, -torch.inf).softmax(1)
            o = torch.einsum("nbmv,nmb->nbv", stories, p) @ a  # [N, B, D]
            u = (o + u) @ self.rotations[:, hop].mT
        return u

    def answer(self, u2: Tensor) -> Tensor:
        """Return the log-probability of each answer [N, B, C], which is the log of softmax(u2 . A y_i)."""
        return (self.answers @ self.embedding @ u2.mT).log_softmax(1).mT

    def predict(self, u2: Tensor, given: Tensor, wordings: Tensor, mark_only: Tensor) -> Tensor:
        """Run hop 3, and score [N, B, F] each of the teacher's wordings [F, V] after the given answers [N, B].

        p_i = softmax(u2 . A y_i),  o3 = sum_i p_i (A y_i + beta* [a = y_i]),  u3 = R3 (o3 + u2),  score = u3 . A x.

        Networks that are mark_only [N] keep just the term in beta*. They cannot learn by heart which stories drew
        praise, and can explain a "no" only by doubting the answer given.
        """
        p = self.answer(u2).exp()  # [N, B, C]
        marked = p.gather(2, given[..., None]) * self.mark  # [N, B, D]
        unmarked = p @ (self.answers @ self.embedding) + u2
        u3 = (marked + unmarked * ~mark_only[:, None, None]) @ self.rotations[:, 2].mT
        return u3 @ (wordings @ self.embedding).mT

    def expect_reward(self, u2: Tensor) -> Tensor:
        """Return REINFORCE's baseline [N, B]. As in Li et al., its error does not reach the other weights."""
        return (u2.detach() @ self.baseline)[..., 0].sigmoid()
