"""The weights that a lesson trains. In the paper they are a persona's own copy of the whole backbone.

By default they are the much smaller voice in `vectors.py`.
"""

import copy
import math
from collections.abc import Sequence

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from core.domain.lessons import Lesson
from core.model.backbones.protocol import Prompt, TrainableBackbone
from core.model.voice import checkpoint
from core.model.voice.hooks import reply_logits

TARGET_LOSS_CHANGE = 0.3  # the change in loss that a reaction's step aims at, in nats for each token
MAX_REJECTED_LOSS = 4.0  # a rejection raises its reply's loss no further, since the loss has no upper bound of its own
MAX_REACTION_SHARE = 0.5  # bounds a reaction's step, and a voice's sum of them, as a share of an Adam step's length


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

    def loss(self, prompt: Prompt, reply: str, voice: Tensor | None) -> Tensor:
        """Return a reply's mean negative log-likelihood per token."""
        return cross_entropy(*reply_logits(self.backbone, prompt, reply, voice))

    def learn(self, prompt: Prompt, lesson: Lesson) -> None:
        """Take one step of cross-entropy on the teacher's reply, as OnlineAL does in Algorithm 1.

        A reaction's step is smaller: it is reward-based imitation for praise, and REINFORCE for a rejection.
        """
        if lesson.reward:
            self.reinforce(prompt, lesson.reply, lesson.reward)
        else:
            self.step(self.loss(prompt, lesson.reply, None))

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

    def reinforce(self, prompt: Prompt, reply: str, reward: int) -> None:
        """Make a praised reply (reward 1) more likely, or a rejected reply (reward -1) less likely.

        The step bypasses Adam, whose momentum could point the other way.
        """
        tensors = list(self.tensors.values())
        updates = self._reaction_updates(self.loss(prompt, reply, None), tensors, reward)
        for tensor, update in zip(tensors, updates, strict=True):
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


class WholeModel(Weights):
    """A persona's own copy of the backbone, in which every weight is trained, as in the paper's Algorithm 1."""

    default_rate = 1e-3
    save_every = 50

    def __init__(self, backbone: TrainableBackbone, rate: float | None) -> None:
        own = copy.deepcopy(backbone)
        super().__init__(own, dict(own.network.requires_grad_(True).named_parameters()), rate)
