"""Automatic stand-ins for the paper's human judges."""

import math
from collections.abc import Sequence
from statistics import fmean

import torch

from core.domain.lessons import Turn
from core.domain.text.plain import normalized
from core.model.persona_model import PersonaModel
from core.model.shared_models import SharedModels


def offer(persona_model: PersonaModel, message: str) -> list[str]:
    """Return the five candidates for a message, or none if a high rate has so damaged the model that it has fewer."""
    candidates = persona_model.propose(message)
    return [candidate.text for candidate in candidates if len(candidates) == 5]


def share_within(places: int, turns: Sequence[Turn], offers: Sequence[Sequence[str]]) -> float:
    """Return the share of the turns whose reply is among the first `places` candidates of their offer."""
    return fmean(
        normalized(turn.reply) in map(normalized, shown[:places]) for turn, shown in zip(turns, offers, strict=True)
    )


@torch.no_grad()
def perplexity(models: SharedModels, persona_model: PersonaModel, turns: Sequence[Turn]) -> float:
    """Return the perplexity per token of the turns' replies, each after the prompt that its offer would have."""
    total, tokens = 0.0, 0
    for turn in turns:
        length = len(models.backbone.encode(turn.reply))
        total += length * float(persona_model.loss(persona_model.plan(turn.message).order.prompt, turn.reply))
        tokens += length
    return math.exp(total / tokens)
