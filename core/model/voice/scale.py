"""Fits the size of a voice to its backbone.

The same vectors change the loss of SmolLM3-3B about 45 times as much as that of SmolLM2-360M, whose layers have far
larger outputs. At the smaller model's learning rate, a few dozen lessons would leave the larger one single words.
"""

import torch
from torch.nn.functional import cross_entropy

from core.model.backbones.protocol import Prompt, TrainableBackbone
from core.model.voice.hooks import voiced

VOICED_LAYERS = 24
MESSAGE, REPLY = "Hello", "Oh, good to see you! I was just thinking about lunch."
MAX_SENSITIVITY = 25.0  # SmolLM2-360M, on which the voice's rates were tuned, has about 20


def silent_voice(backbone: TrainableBackbone) -> torch.Tensor:
    """Return zeros for each layer that a voice adds to."""
    return torch.zeros(min(len(backbone.layers), VOICED_LAYERS), backbone.width, device=backbone.ends.device)


@torch.enable_grad()
def voice_scale(backbone: TrainableBackbone) -> float:
    """Return the factor, at most 1, by which a voice's steps are shortened for this backbone.

    Adam first moves every number by the learning rate, so the loss changes by that times the sum of the gradient's
    magnitudes. This sum is the backbone's sensitivity, and is measured on one fixed reply.
    """
    voice, continuation = silent_voice(backbone).requires_grad_(), backbone.prefill(Prompt(MESSAGE))
    tokens = torch.tensor([continuation.start, *backbone.encode(REPLY)], device=voice.device)
    with voiced(backbone.layers, voice):
        loss = cross_entropy(continuation.feed(tokens[None, :-1])[0].float(), tokens[1:])
    sensitivity = float(torch.autograd.grad(loss, voice)[0].abs().sum())
    return MAX_SENSITIVITY / sensitivity if sensitivity > MAX_SENSITIVITY else 1.0
