"""A persona with weights of its own, which take one gradient step for each lesson."""

import safetensors.torch
import torch
from torch import Tensor

from core.domain.lessons import Lesson
from core.model.backbone_generator import BackboneGenerator
from core.model.backbones.protocol import Prompt
from core.model.decency.guard import Guard
from core.model.knowledge import is_about_a_reply
from core.model.memory.encoder import Encoder
from core.model.prompts.composing import compose
from core.model.protocols import DamagedCheckpoint, Trainable
from core.model.responder import Responder
from core.model.voice.weights import Weights
from core.settings import Settings


class PersonaModel(Responder, Trainable):
    """Without an encoder there is no memory, and only the gradient steps teach."""

    def __init__(
        self, weights: Weights, encoder: Encoder | None, settings: Settings, guard: Guard | None = None
    ) -> None:
        super().__init__(BackboneGenerator(weights.backbone), encoder, settings, guard)
        self.weights = weights

    @property
    def voice(self) -> Tensor | None:
        return self.weights.voice

    @property
    def save_every(self) -> int:
        return self.weights.save_every

    @property
    def weight_bytes(self) -> int:
        return 3 * sum(tensor.nbytes for tensor in self.weights.tensors.values())  # Adam keeps two moments of each.

    def learn(self, lesson: Lesson) -> Lesson:
        """Remember a lesson and take its step."""
        if is_about_a_reply(lesson := super().learn(lesson)):
            self.train(lesson)
        return lesson

    def train(self, lesson: Lesson) -> None:
        """Take a lesson's step.

        Its prompt shows no other lesson and no description. The step is thus the same whenever the log is replayed,
        and the weights learn all of a reply's manner, and not only what the examples in a prompt leave unexplained.
        """
        self.weights.learn(compose(None, lesson.message, None, lesson.context), lesson)

    def checkpoint(self) -> bytes:
        return self.weights.dump()

    def restore(self, checkpoint: bytes) -> None:
        try:
            saved = safetensors.torch.load(checkpoint)
        except (safetensors.SafetensorError, KeyError, ValueError):
            raise DamagedCheckpoint from None
        if not all(_holds_valid_state(saved, name, tensor) for name, tensor in self.weights.tensors.items()):
            raise DamagedCheckpoint
        self.weights.restore(checkpoint)

    def loss(self, prompt: Prompt, reply: str) -> Tensor:
        """Return a reply's mean negative log-likelihood per token, in the voice that offers use."""
        return self.weights.loss(prompt, reply, self.voice)


def _holds_valid_state(saved: dict[str, Tensor], name: str, tensor: Tensor) -> bool:
    """Say whether a checkpoint has finite values of the right shape for a tensor, and for any state of Adam."""
    shapes = {f"weights/{name}": tensor.shape}
    adam = {f"step/{name}": torch.Size(), f"exp_avg/{name}": tensor.shape, f"exp_avg_sq/{name}": tensor.shape}
    if adam.keys() & saved.keys():
        shapes |= adam
    if not all(key in saved and saved[key].shape == shape for key, shape in shapes.items()):
        return False
    is_finite = all(saved[key].is_floating_point() and saved[key].isfinite().all() for key in shapes)
    return is_finite and all(saved[key].min() >= 0 for key in (f"step/{name}", f"exp_avg_sq/{name}") if key in saved)
