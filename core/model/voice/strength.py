"""Measures how much a voice changes a backbone's replies, in a unit that means the same for every model.

The same vectors that barely move SmolLM2-360M would leave SmolLM3-3B single words. So a voice's size is never given as
a number of its own, but as a divergence: the Kullback-Leibler divergence, in nats for each token, between the model's
predictions for one fixed reply without the voice and with it.

Shapes: L voiced layers, D width, T tokens, V vocabulary.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from core.model.backbones.protocol import Prompt, TrainableBackbone
from core.model.voice.hooks import reply_logits

VOICED_LAYERS = 24
MESSAGE, REPLY = "Hello", "Oh, good to see you! I was just thinking about lunch."
STEPS, DIVERGENCE_OF_STEPS = 16, 0.09  # so many steps in one random direction are to give this divergence
MAX_ROUNDS, CLOSE_ENOUGH = 10, 0.05
MAX_FACTOR = 8.0  # for one round of fitting, since a divergence is near to quadratic only over a short range


class Strength:
    """The measure for one backbone, and the size of a step that follows from it."""

    def __init__(self, backbone: TrainableBackbone) -> None:
        self.backbone = backbone
        self.shape = min(len(backbone.layers), VOICED_LAYERS), backbone.width  # of a voice: [L, D]
        self._without_voice = self._log_probs(None)  # [T, V]
        # Adam moves every number by about the same amount, in one direction or the other.
        signs = torch.randn(self.shape, generator=torch.Generator().manual_seed(0)).sign().to(backbone.ends.device)
        self.step_size = 0.01
        for _ in range(MAX_ROUNDS):
            factor = self.factor(signs * (STEPS * self.step_size), DIVERGENCE_OF_STEPS)
            self.step_size *= factor
            if abs(factor - 1) < CLOSE_ENOUGH:
                break

    def divergence(self, voice: Tensor) -> float:
        """Return how far a voice [L, D] moves the backbone's predictions."""
        return float(kl_div(self._log_probs(voice), self._without_voice, log_target=True, reduction="batchmean"))

    def factor(self, voice: Tensor, wanted: float) -> float:
        """Estimate the factor that would give a voice the wanted divergence."""
        found = self.divergence(voice)
        if not math.isfinite(found):
            return 1 / MAX_FACTOR
        return max(math.sqrt(wanted / max(found, wanted / MAX_FACTOR**2)), 1 / MAX_FACTOR)

    @torch.no_grad()
    def _log_probs(self, voice: Tensor | None) -> Tensor:
        return reply_logits(self.backbone, Prompt(MESSAGE), REPLY, voice)[0].log_softmax(-1)
