"""Measures of a persona's generated replies, by public models."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from statistics import mean

import torch
from transformers import pipeline

from core.domain.lessons import Turn
from core.model.hub import locate
from core.model.memory.encoder import Encoder
from core.model.persona_model import PersonaModel
from core.model.plan import generate_offers
from core.settings import Settings

Pairs = Sequence[tuple[str, str]]
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
RELEVANCE = "sentence-transformers/all-mpnet-base-v2"


@torch.no_grad()
def perplexity(persona_model: PersonaModel, turns: Sequence[Turn]) -> float:
    """Return the perplexity per token of the turns' replies, each after the prompt that its offer would have."""
    lengths = [len(persona_model.weights.backbone.encode(turn.reply)) for turn in turns]
    losses = [persona_model.loss(persona_model.plan(turn.message).order.prompt, turn.reply).item() for turn in turns]
    return math.exp(sum(loss * length for loss, length in zip(losses, lengths, strict=True)) / sum(lengths))


def generated(persona_model: PersonaModel, messages: Sequence[str]) -> list[list[str]]:
    """Return the generated candidates of each message's offer, without the taught replies."""
    plans = [persona_model.plan(message) for message in messages]
    for first in range(0, len(plans), 8):
        list(generate_offers(plans[first : first + 8], Settings().max_tokens))
    return [plan.generated for plan in plans]


def positive_share(offers: list[list[str]]) -> float:
    """Return the share of the candidates that a sentiment model calls positive."""
    return mean(
        verdict["label"] == "POSITIVE"
        for verdict in _sentiment()([text for offer in offers for text in offer], batch_size=32)
    )


def distinct_2(offers: list[list[str]]) -> float:
    """Return the share of the candidates' word pairs that are distinct."""
    words = [text.lower().split() for offer in offers for text in offer]
    pairs = [pair for each in words for pair in pairwise(each)]
    return len(set(pairs)) / len(pairs)


def relevance(messages: Sequence[str], offers: list[list[str]]) -> float:
    """Return how much higher a candidate's cosine is to its own message than to all messages, on average."""
    asked = _judge()(messages).float()
    similarity = torch.stack([(_judge()(offer).float() @ asked.T).mean(0) for offer in offers])
    return (similarity.diagonal().mean() - similarity.mean()).item()


@cache
def _sentiment():
    return pipeline("text-classification", SENTIMENT, device="cpu")


@cache
def _judge() -> Encoder:
    return Encoder([locate(RELEVANCE, "the relevance judge")], torch.device("cpu"))
