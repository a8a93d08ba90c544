"""The losses by which a memory network learns from an answer and the teacher's reaction. None uses the true answer.

Shapes: N networks, B questions, M memories, C answers, F wordings of feedback, V vocabulary.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Flag, auto

import torch
from torch import Tensor

from studies.memory_network.network import MemoryNetwork

ENTROPY_BONUS = 0.1


class Objective(Flag):
    """A way to learn. The losses of objectives that are joined with | are added up, on shared weights."""

    IMITATION = auto()  # repeat every answer
    RBI = auto()  # reward-based imitation: repeat the rewarded ones
    FP = auto()  # forward prediction: foresee the teacher's words
    REINFORCE = auto()  # repeat an answer as far as its reward beat the baseline, and avoid it as far as it fell short


@dataclass(frozen=True, slots=True)
class Method:
    objective: Objective
    dropout: float = 0.1
    mark_only: bool = False  # see MemoryNetwork.predict


@dataclass(frozen=True, slots=True)
class Experience:
    """One batch of exchanges for each network."""

    stories: Tensor  # [N or 1, B, M, V]
    questions: Tensor  # [N or 1, B, V]
    given: Tensor  # [N, B] the answers
    chances: Tensor  # [N, B] how likely the policy was to give them
    rewards: Tensor  # [N, B] 0 or 1
    feedback: Tensor  # [N, B] rows of wordings
    wordings: Tensor  # [F, V]
    frequencies: Tensor  # [N, F] of the wordings, in all that this batch is drawn from


def losses(network: MemoryNetwork, methods: Sequence[Method], seen: Experience, generator: torch.Generator) -> Tensor:
    """Return each network's mean loss [N] under its own method."""
    network = network.with_dropout(torch.tensor([method.dropout for method in methods]), generator)
    u2 = network.read(seen.stories, seen.questions)
    log_probs = network.answer(u2)  # [N, B, C]
    negative_log_likelihood = -pick(log_probs, seen.given)  # [N, B]
    mark_only = torch.tensor([method.mark_only for method in methods])
    terms: dict[Objective, Callable[[], Tensor]] = {  # each is worked out only if some network needs it
        Objective.IMITATION: lambda: negative_log_likelihood,
        Objective.RBI: lambda: seen.rewards * negative_log_likelihood,
        Objective.FP: lambda: forward_prediction(network.predict(u2, seen.given, seen.wordings, mark_only), seen),
        Objective.REINFORCE: lambda: reinforce(log_probs, network.expect_reward(u2), seen),
    }
    total = torch.zeros(len(methods))
    for objective, term in terms.items():
        if (users := torch.tensor([objective in method.objective for method in methods])).any():
            total = total + users * term().mean(1)
    return total


def forward_prediction(scores: Tensor, seen: Experience) -> Tensor:
    """Return the cross-entropy [N, B] of the teacher's actual wording, given the scores [N, B, F] of all wordings.

    The authors rank those words against five drawn from what the teacher has said. Adding log-frequencies is the limit
    of many such draws. Without it the mark learns that "no" is common, and then makes wrong answers likelier.
    """
    return -pick((scores + seen.frequencies.log()[:, None]).log_softmax(-1), seen.feedback)


def reinforce(log_probs: Tensor, baseline: Tensor, seen: Experience) -> Tensor:
    """Return REINFORCE's loss [N, B]: the policy gradient, the baseline's squared error, and a bonus for entropy.

    An answer counts for less once the policy has moved away from it. Otherwise, replaying a failure would lower its
    probability without end.
    """
    log_chances, advantage = pick(log_probs, seen.given), seen.rewards - baseline
    relevance = (log_chances.exp() / seen.chances).clamp(max=1)
    entropy = -(log_probs.exp() * log_probs).sum(-1)
    return -(relevance * advantage).detach() * log_chances + advantage.square() - ENTROPY_BONUS * entropy


def pick(values: Tensor, choices: Tensor) -> Tensor:
    """Return the entry of `values` [..., C] at each of the indices in `choices` [...]."""
    return values.gather(-1, choices[..., None])[..., 0]
