"""What a lesson trains: a persona's small voice or, as in the paper, its own copy of the whole backbone.

Shapes: L layers, D width.
"""

import copy
import math
from collections.abc import Callable, Sequence

import safetensors.torch
import torch
from torch import Tensor, nn

from core.model.backbones.protocol import Backbone
from core.model.voice import checkpoint

VOICED_LAYERS = 24
MAX_BOOST, LOUDEST_AT = 3.6, 30  # of the top layer, and after how many steps
# A reaction's step, in nats for each of the reply's tokens: the change in loss that it aims at, and the loss at which
# a rejection stops, since a loss that is pushed up has no floor to come to rest on.
NUDGE, UNLIKELY = 0.3, 4.0
REACH = 0.5  # of that step, and of all of a voice's together, as a share of the length of an Adam step
FADING = 0.95  # what is left of them after each other lesson


class Weights:
    """One persona's trainable tensors, with Adam's state for them."""

    default_rate: float
    weight_decay = 0.0
    save_every: int  # lessons between checkpoints; the log is replayed for the rest

    def __init__(self, backbone: Backbone, tensors: dict[str, nn.Parameter], rate: float | None) -> None:
        self.backbone, self.tensors = backbone, tensors
        self._adam = torch.optim.AdamW(tensors.values(), lr=rate or self.default_rate, weight_decay=self.weight_decay)

    @property
    def voice(self) -> Tensor | None:
        """What offers are written in."""
        return None

    def step(self, loss: Tensor) -> bool:
        """One Adam step, unless the gradient is not finite: that would ruin the weights for good."""
        loss.backward()
        gradients = [tensor.grad for tensor in self.tensors.values() if tensor.grad is not None]
        if finite := bool(torch.nn.utils.get_total_norm(gradients).isfinite()):
            self._adam.step()
        self._adam.zero_grad()
        return finite

    def reinforce(self, loss_with: Callable[[Tensor | None], Tensor], reward: int) -> None:
        """Towards a praised reply or away from a rejected one, and around Adam, whose momentum could undo that."""
        tensors = list(self.tensors.values())
        for tensor, stride in zip(tensors, self._strides(loss_with(None), tensors, reward), strict=True):
            tensor.detach().add_(stride)

    def _strides(self, loss: Tensor, tensors: Sequence[Tensor], reward: int) -> list[Tensor]:
        """Along the gradient, as far as would change the loss by NUDGE if it were linear, but within a bound."""
        gradients = torch.autograd.grad(loss, tensors, materialize_grads=True)
        slope, now = float(torch.nn.utils.get_total_norm(gradients)), float(loss.detach())
        change = min(NUDGE, now / 2 if reward > 0 else UNLIKELY - now)
        if not (change > 0 and 0 < slope < math.inf):
            return [torch.zeros_like(each) for each in tensors]
        return [gradient * (-reward * min(change / slope, self._reach(tensors)) / slope) for gradient in gradients]

    def _reach(self, tensors: Sequence[Tensor]) -> float:
        return REACH * float(self._adam.defaults["lr"]) * math.sqrt(sum(each.numel() for each in tensors))

    def dump(self) -> bytes:
        return safetensors.torch.save(checkpoint.take(self.tensors, self._adam))

    def restore(self, data: bytes) -> None:
        checkpoint.restore(safetensors.torch.load(data), self.tensors, self._adam)


class Voice(Weights):
    """One learned vector added after each of the top layers, at the reply's positions only.

    After any one step the vectors lean towards its lesson. So offers use their running average, which keeps what the
    lessons have in common. Weight decay bounds the vectors, however many lessons come.

    Reactions are to the model's own likeliest replies, so their steps feed back: added up freely, a hundred thumbs down
    leave gibberish, and a hundred up leave single words. So they are summed apart, in a bounded leaning.
    """

    default_rate = 0.03
    weight_decay = 2.0
    save_every = 1

    def __init__(self, backbone: Backbone, rate: float | None) -> None:
        zeros = torch.zeros(min(len(backbone.layers), VOICED_LAYERS), backbone.width, device=backbone.ends.device)
        names = ("voice", "average", "leaning")  # [L, D] each
        super().__init__(backbone, {name: nn.Parameter(zeros.clone(), name == "voice") for name in names}, rate)

    @property
    def voice(self) -> Tensor:
        """Amplified while there are enough lessons to trust, but the average still lags far behind them.

        Mostly in the upper layers, where that changes the tone more than the subject.
        """
        average, age = self.tensors["average"], self._steps / LOUDEST_AT
        height = torch.linspace(0, 1, len(average), device=average.device)[:, None]  # [L, 1]
        return average * (1 + MAX_BOOST * age * math.exp(1 - age) * height) + self.tensors["leaning"]

    @property
    def _steps(self) -> int:
        return int(self._adam.state.get(self.tensors["voice"], {}).get("step", 0))

    def step(self, loss: Tensor) -> bool:
        if taken := super().step(loss):
            self.tensors["average"].lerp_(self.tensors["voice"].detach(), 2 / min(self._steps + 20, 100))
            self.tensors["leaning"].mul_(FADING)
        return taken

    def reinforce(self, loss_with: Callable[[Tensor | None], Tensor], reward: int) -> None:
        heard, leaning = self.voice.requires_grad_(), self.tensors["leaning"]
        leaning.add_(*self._strides(loss_with(heard), [heard], reward))
        leaning.mul_((self._reach([heard]) / leaning.norm()).clamp(max=1))


class WholeModel(Weights):
    """Algorithm 1 as printed: every weight moves."""

    default_rate = 1e-3
    save_every = 50
    max_parameters = 50_000_000

    def __init__(self, backbone: Backbone, rate: float | None) -> None:
        own = copy.deepcopy(backbone)
        super().__init__(own, dict(own.network.requires_grad_(True).named_parameters()), rate)
