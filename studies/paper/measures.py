"""Automatic stand-ins for the paper's human judges."""

import math
from collections.abc import Sequence
from statistics import fmean

import torch

from core.domain.lessons import Turn
from core.domain.text import normalized
from core.model.persona_model import PersonaModel
from core.model.shared_models import SharedModels


def offer(student: PersonaModel, message: str) -> list[str]:
    """Empty where a high rate has so damaged the model that it has no five replies fit to show."""
    candidates = student.propose(message)
    return [candidate.text for candidate in candidates if len(candidates) == 5]


def share_within(places: int, turns: Sequence[Turn], offers: Sequence[Sequence[str]]) -> float:
    """How often the wanted reply is among an offer's first `places`."""
    return fmean(
        normalized(turn.reply) in map(normalized, shown[:places]) for turn, shown in zip(turns, offers, strict=True)
    )


@torch.no_grad()
def perplexity(learner: SharedModels, student: PersonaModel, turns: Sequence[Turn]) -> float:
    """Per token of the replies, each after the prompt that an offer would have."""
    total, tokens = 0.0, 0
    for turn in turns:
        length = len(learner.backbone.encode(turn.reply))
        total += length * float(student.loss(student.plan(turn.message).order.prompt, turn.reply))
        tokens += length
    return math.exp(total / tokens)
