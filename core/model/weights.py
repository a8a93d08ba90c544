"""What a lesson trains: a persona's small voice or, as in the paper, its own copy of the whole backbone.

Shapes: L layers, D width.
"""

import copy

import safetensors.torch
import torch
from torch import Tensor, nn

from core.model import snapshot
from core.model.backbone import Backbone

VOICED_LAYERS = 24


class Weights:
    """One persona's trainable tensors, with Adam's state for them."""

    default_rate: float
    save_every: int  # lessons between checkpoints; the log is replayed for the rest

    def __init__(self, backbone: Backbone, tensors: dict[str, nn.Parameter], rate: float | None) -> None:
        self.backbone, self.tensors = backbone, tensors
        self._adam = torch.optim.Adam(tensors.values(), lr=rate or self.default_rate)

    @property
    def voice(self) -> Tensor | None:
        return self.tensors.get("voice")

    def step(self, loss: Tensor) -> None:
        """One Adam step, unless the gradient is not finite: that would ruin the weights for good."""
        loss.backward()
        gradients = [tensor.grad for tensor in self.tensors.values() if tensor.grad is not None]
        if torch.nn.utils.get_total_norm(gradients).isfinite():
            self._adam.step()
        self._adam.zero_grad()

    def dump(self) -> bytes:
        return safetensors.torch.save(snapshot.take(self.tensors, self._adam))

    def restore(self, checkpoint: bytes) -> None:
        snapshot.restore(safetensors.torch.load(checkpoint), self.tensors, self._adam)


class Voice(Weights):
    """One learned vector added after each of the top layers, at the reply's positions only."""

    default_rate = 1.2e-2
    save_every = 1

    def __init__(self, backbone: Backbone, rate: float | None) -> None:
        vectors = torch.zeros(
            min(len(backbone.layers), VOICED_LAYERS), backbone.width, device=backbone.ends.device
        )  # [L, D]
        super().__init__(backbone, {"voice": nn.Parameter(vectors)}, rate)


class WholeModel(Weights):
    """Algorithm 1 as printed: every weight moves."""

    default_rate = 1e-3
    save_every = 50
    max_parameters = 50_000_000

    def __init__(self, backbone: Backbone, rate: float | None) -> None:
        own = copy.deepcopy(backbone)
        super().__init__(own, dict(own.network.requires_grad_(True).named_parameters()), rate)
