"""A persona's voice: one learned vector for each of the backbone's top layers, added at a reply's positions.

Shapes: L layers, D width.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from core.domain.lessons import Lesson
from core.model.backbones.protocol import Prompt
from core.model.voice.hooks import reply_logits
from core.model.voice.plain_turns import PLAIN_TURNS
from core.model.voice.strength import Strength
from core.model.voice.weights import Weights

PLAIN_WEIGHT = 0.7  # of the plain turn that each step moves away from, beside the lesson's weight of 1
MAX_GAIN = 2.0  # the most by which the running average is amplified
MAX_DIVERGENCE = 2.0  # A stronger voice takes replies off the message's subject.
REACTION_DECAY = 0.95  # the share of the reactions' steps that is left after each lesson that trains through Adam


class Voice(Weights):
    """The vectors that Adam trains, and what offers use of them.

    After a step, the vectors favour that step's lesson. Offers therefore use their running average, which keeps what
    the lessons have in common. Weight decay bounds the vectors, however many lessons come.

    The steps of reactions are summed in a separate tensor of bounded norm. A reaction is about one of the model's own
    likeliest replies, so unbounded steps would compound: a hundred thumbs down would leave gibberish, and a hundred
    thumbs up would leave single words. The same holds for a pick of the first candidate, so that counts as praise.
    """

    default_rate = 0.03  # At this rate, a step has the size that `Strength` finds for the backbone.
    weight_decay = 2.0
    save_every = 1

    def __init__(self, strength: Strength, rate: float | None) -> None:
        self._strength, scale = strength, strength.step_size / self.default_rate
        self.weight_decay /= scale
        zeros = torch.zeros(strength.shape, device=strength.backbone.ends.device)
        tensors = {name: zeros.clone() for name in ("voice", "average", "reactions")}  # [L, D] each
        tensors["gain"] = zeros.new_tensor(MAX_GAIN)
        parameters = {name: nn.Parameter(tensor, name == "voice") for name, tensor in tensors.items()}
        super().__init__(strength.backbone, parameters, scale * (rate or self.default_rate))

    @property
    def voice(self) -> Tensor:
        """The amplified running average, plus the sum of the reactions' steps."""
        return self.tensors["average"] * self.tensors["gain"] + self.tensors["reactions"]

    @property
    def _steps(self) -> int:
        """The number of Adam steps taken so far."""
        return int(self._adam.state.get(self.tensors["voice"], {}).get("step", 0))

    def learn(self, prompt: Prompt, lesson: Lesson) -> None:
        """Take one step towards the teacher's reply and away from another, or else the step of a reaction.

        For a pick, the other reply is a candidate that was passed over, so that the voice learns the teacher's
        preference and not the model's own habits. For a reply that a person wrote, it is a plain one.
        """
        if lesson.rejected or lesson.is_agreement:
            self.reinforce(prompt, lesson.reply, lesson.reward or 1)
            return
        if lesson.is_bots_own:
            passed_over = [each for each in lesson.candidates if each != lesson.reply]
            other = self._wording_loss(prompt, passed_over[self._steps % len(passed_over)])
        else:
            plain = PLAIN_TURNS[self._steps % len(PLAIN_TURNS)]
            other = PLAIN_WEIGHT * self._wording_loss(Prompt(plain.message), plain.reply)
        self.step(self._wording_loss(prompt, lesson.reply) - other)

    def step(self, loss: Tensor) -> bool:
        """Take an Adam step, move the running average towards the result, and let earlier reactions decay.

        The gain is then lowered if the voice has become too strong, and raised again if it no longer is.
        """
        if taken := super().step(loss):
            average, gain = self.tensors["average"], self.tensors["gain"]
            average.lerp_(self.tensors["voice"].detach(), 2 / min(self._steps + 20, 100))
            gain.mul_(self._strength.factor(average * gain, MAX_DIVERGENCE)).clamp_(max=MAX_GAIN)
            self.tensors["reactions"].mul_(REACTION_DECAY)
        return taken

    def reinforce(self, prompt: Prompt, reply: str, reward: int) -> None:
        """Add a reaction's step to the sum of such steps, and scale that sum down if it exceeds its bound."""
        voice, reactions = self.voice.requires_grad_(), self.tensors["reactions"]
        reactions.add_(*self._reaction_updates(self.loss(prompt, reply, voice), [voice], reward))
        reactions.mul_((self._max_reaction_norm([voice]) / reactions.norm()).clamp(max=1))

    def _wording_loss(self, prompt: Prompt, reply: str) -> Tensor:
        """Return a reply's mean loss without its end token, from which a voice would learn to end every reply early."""
        logits, tokens = reply_logits(self.backbone, prompt, reply, self.tensors["voice"])
        return cross_entropy(logits[:-1], tokens[:-1], reduction="sum") / max(len(tokens) - 1, 1)
