"""Automatic stand-ins for the paper's human judges."""

from collections.abc import Sequence
from statistics import fmean

from core.domain.lessons import Turn
from core.domain.text.plain import normalized
from core.model.persona_model import PersonaModel


def offer(persona_model: PersonaModel, message: str) -> list[str]:
    """Return the five candidates for a message, or none if a high rate has so damaged the model that it has fewer."""
    candidates = persona_model.propose(message)
    return [candidate.text for candidate in candidates if len(candidates) == 5]


def share_within(places: int, turns: Sequence[Turn], offers: Sequence[Sequence[str]]) -> float:
    """Return the share of the turns whose reply is among the first `places` candidates of their offer."""
    return fmean(
        normalized(turn.reply) in map(normalized, shown[:places]) for turn, shown in zip(turns, offers, strict=True)
    )
