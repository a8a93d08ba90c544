"""The weights that a lesson trains: a persona's small voice or, as in the paper, its own copy of the whole backbone.

Shapes: L layers, D width.
"""

import copy
import math
from collections.abc import Callable, Sequence

import safetensors.torch
import torch
from torch import Tensor, nn

from core.model.backbones.protocol import TrainableBackbone
from core.model.voice import checkpoint
from core.model.voice.scale import silent_voice

MAX_BOOST = 3.6  # the most by which the top layer's vector is amplified
PEAK_BOOST_STEP = 30  # the number of steps after which the amplification is highest
TARGET_LOSS_CHANGE = 0.3  # the change in loss that a reaction's step aims at, in nats for each token
MAX_REJECTED_LOSS = 4.0  # a rejection raises its reply's loss no further, since the loss has no upper bound of its own
MAX_REACTION_SHARE = 0.5  # bounds a reaction's step, and a voice's sum of them, as a share of an Adam step's length
REACTION_DECAY = 0.95  # the share of that sum which is left after each lesson that trains through Adam


class Weights:
    """One persona's trainable tensors, with Adam's state for them."""

    default_rate: float
    weight_decay = 0.0
    save_every: int  # lessons between checkpoints; the log is replayed for the rest

    def __init__(self, backbone: TrainableBackbone, tensors: dict[str, nn.Parameter], rate: float | None) -> None:
        self.backbone, self.tensors = backbone, tensors
        self._adam = torch.optim.AdamW(tensors.values(), lr=rate or self.default_rate, weight_decay=self.weight_decay)

    @property
    def voice(self) -> Tensor | None:
        """The vectors [L, D] to add to the backbone's top layers when generating, or None if there are none."""
        return None

    def step(self, loss: Tensor) -> bool:
        """Take one Adam step on a loss, and return whether it was taken.

        The step is skipped if the gradient is not finite, since that would ruin the weights for good.
        """
        loss.backward()
        gradients = [tensor.grad for tensor in self.tensors.values() if tensor.grad is not None]
        if finite := bool(torch.nn.utils.get_total_norm(gradients).isfinite()):
            self._adam.step()
        self._adam.zero_grad()
        return finite

    def reinforce(self, loss_with: Callable[[Tensor | None], Tensor], reward: int) -> None:
        """Make a praised reply (reward 1) more likely, or a rejected reply (reward -1) less likely.

        `loss_with` computes the reply's loss under a given voice. The step bypasses Adam, whose momentum could point
        the other way.
        """
        tensors = list(self.tensors.values())
        for tensor, update in zip(tensors, self._reaction_updates(loss_with(None), tensors, reward), strict=True):
            tensor.detach().add_(update)

    def _reaction_updates(self, loss: Tensor, tensors: Sequence[Tensor], reward: int) -> list[Tensor]:
        """Return the change to add to each tensor for a reaction.

        The change follows the gradient as far as would move a linear loss by TARGET_LOSS_CHANGE, up to a maximum norm.
        """
        gradients = torch.autograd.grad(loss, tensors, materialize_grads=True)
        slope, now = float(torch.nn.utils.get_total_norm(gradients)), float(loss.detach())
        change = min(TARGET_LOSS_CHANGE, now / 2 if reward > 0 else MAX_REJECTED_LOSS - now)
        if not (change > 0 and 0 < slope < math.inf):
            return [torch.zeros_like(each) for each in tensors]
        norm = min(change / slope, self._max_reaction_norm(tensors))
        return [gradient * (-reward * norm / slope) for gradient in gradients]

    def _max_reaction_norm(self, tensors: Sequence[Tensor]) -> float:
        """Return the largest norm that a reaction's change to these tensors may have."""
        return MAX_REACTION_SHARE * float(self._adam.defaults["lr"]) * math.sqrt(sum(each.numel() for each in tensors))

    def dump(self) -> bytes:
        """Serialize the tensors and their Adam state as a checkpoint."""
        return safetensors.torch.save(checkpoint.flatten(self.tensors, self._adam))

    def restore(self, data: bytes) -> None:
        """Load a checkpoint that `dump` made."""
        checkpoint.restore(safetensors.torch.load(data), self.tensors, self._adam)


class Voice(Weights):
    """One learned vector for each of the top layers, which is added to that layer's output at the reply's positions.

    After a step, the vectors favour that step's lesson. Offers therefore use their running average, which keeps what
    the lessons have in common. Weight decay bounds the vectors, however many lessons come.

    The steps of reactions are summed in a separate tensor of bounded norm. A reaction is about one of the model's own
    likeliest replies, so unbounded steps would compound: a hundred thumbs down would leave gibberish, and a hundred
    thumbs up would leave single words.
    """

    default_rate = 0.03
    weight_decay = 2.0
    save_every = 1

    def __init__(self, backbone: TrainableBackbone, rate: float | None, scale: float) -> None:
        """`scale` comes from `voice_scale`. It shortens every step, and lowers the vectors' bound to match."""
        zeros, rate = silent_voice(backbone), scale * (rate or self.default_rate)
        self.weight_decay /= scale
        # Each is [L, D], and checkpoints store it under this name. "leaning" is the sum of the reactions' steps.
        names = ("voice", "average", "leaning")
        super().__init__(backbone, {name: nn.Parameter(zeros.clone(), name == "voice") for name in names}, rate)

    @property
    def voice(self) -> Tensor:
        """The amplified running average, plus the sum of the reactions' steps.

        The amplification peaks at PEAK_BOOST_STEP, when there are enough lessons to trust but the average still lags
        far behind them. It is strongest in the upper layers, where it changes the tone more than the subject.
        """
        average, age = self.tensors["average"], self._steps / PEAK_BOOST_STEP
        height = torch.linspace(0, 1, len(average), device=average.device)[:, None]  # [L, 1]
        return average * (1 + MAX_BOOST * age * math.exp(1 - age) * height) + self.tensors["leaning"]

    @property
    def _steps(self) -> int:
        """The number of Adam steps taken so far."""
        return int(self._adam.state.get(self.tensors["voice"], {}).get("step", 0))

    def step(self, loss: Tensor) -> bool:
        """Take an Adam step, move the running average towards the result, and let earlier reactions decay."""
        if taken := super().step(loss):
            self.tensors["average"].lerp_(self.tensors["voice"].detach(), 2 / min(self._steps + 20, 100))
            self.tensors["leaning"].mul_(REACTION_DECAY)
        return taken

    def reinforce(self, loss_with: Callable[[Tensor | None], Tensor], reward: int) -> None:
        """Add a reaction's step to the sum of such steps, and scale that sum down if it exceeds its bound."""
        voice, reactions = self.voice.requires_grad_(), self.tensors["leaning"]
        reactions.add_(*self._reaction_updates(loss_with(voice), [voice], reward))
        reactions.mul_((self._max_reaction_norm([voice]) / reactions.norm()).clamp(max=1))


class WholeModel(Weights):
    """A persona's own copy of the backbone, in which every weight is trained, as in the paper's Algorithm 1."""

    default_rate = 1e-3
    save_every = 50

    def __init__(self, backbone: TrainableBackbone, rate: float | None) -> None:
        own = copy.deepcopy(backbone)
        super().__init__(own, dict(own.network.requires_grad_(True).named_parameters()), rate)
