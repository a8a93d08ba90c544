"""A small fitted model that turns the evidence for some answers into the probability that each is the right one.

It weighs the answers against two other outcomes: that the message is on the persona's subject but no answer covers it,
and that it is off topic. `python -m benchmarks.confidence DATA --fit` makes the weights and the thresholds, for the
default encoders.

Shapes: A answers, F features, H hidden units. Any leading dimensions are a batch.
"""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import pad

from core.model.memory.evidence import MEASURES

WEIGHTS = Path(__file__).with_suffix(".safetensors")


@dataclass(frozen=True, slots=True)
class Confidence:
    """A network with one hidden layer, and the thresholds for what it says."""

    mean: Tensor  # [F], of the features that it was fitted to
    spread: Tensor  # [F]
    hidden: Tensor  # [F + 1, H], with the bias as the last row
    answer: Tensor  # [F + 1 + H], which gives an answer's logit
    off_topic: Tensor  # [F + 1], which gives the logit of being off topic, from the first answer's features
    sure: Tensor  # memory is sure of an answer from this probability on
    suggested: Tensor  # an answer is worth suggesting to an asker from this relevance on
    fingerprint: Tensor  # of the encoder that all these suit

    @classmethod
    @cache
    def load(cls) -> "Confidence":
        return cls(**load_file(WEIGHTS))

    def judge(self, features: Tensor) -> list[tuple[float, float]]:
        """Return the probability and the relevance of each answer, from the features [A, F].

        Relevance is the answer's probability if the message were either for this answer or off topic. Unlike the
        probability, it stays high when several answers compete, which is just when it helps to ask.
        """
        logits = self.logits(features)  # [A + 2]
        # The network can misjudge rare cases, so no answer may outrank one that is at least as near by every measure.
        is_as_near = (features[:, None, :MEASURES] >= features[None, :, :MEASURES]).all(-1)  # [A, A]
        logits[:-2] = logits[:-2, None].where(is_as_near, math.inf).amin(0)
        probability, relevance = logits.softmax(0)[:-2], (logits[:-2] - logits[-1]).sigmoid()
        return list(zip(probability.tolist(), relevance.tolist(), strict=True))

    def logits(self, features: Tensor, is_padding: Tensor | None = None) -> Tensor:
        """Return the logits [A + 2] of each answer, of an uncovered message, and of one that is off topic."""
        inputs = pad((features - self.mean) / self.spread, (0, 1), value=1)  # [A, F + 1]
        answers = torch.cat([inputs, torch.tanh(inputs @ self.hidden)], dim=-1) @ self.answer  # [A]
        if is_padding is not None:
            answers = answers.masked_fill(is_padding, -math.inf)
        return torch.cat([pad(answers, (0, 1)), inputs[..., :1, :] @ self.off_topic], dim=-1)
