"""Measures of a persona's generated replies, by public models that tutee does not use."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from statistics import mean

import torch
from transformers import pipeline

from core.model.hub import locate
from core.model.memory.encoder import Encoder
from core.model.persona_model import PersonaModel
from core.model.plan import generate_offers

Pairs = Sequence[tuple[str, str]]
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
RELEVANCE = "sentence-transformers/all-mpnet-base-v2"  # not one of memory's encoders


@torch.no_grad()
def perplexity(student: PersonaModel, pairs: Pairs) -> float:
    lengths = [len(student.weights.backbone.encode(reply)) for _, reply in pairs]
    losses = [student.loss(student.plan(message).order.prompt, reply).item() for message, reply in pairs]
    return math.exp(sum(loss * length for loss, length in zip(losses, lengths, strict=True)) / sum(lengths))


def generated(student: PersonaModel, messages: Sequence[str]) -> list[list[str]]:
    """The candidates of each offer that are not taught replies."""
    plans = [student.plan(message) for message in messages]
    for first in range(0, len(plans), 8):
        list(generate_offers(plans[first : first + 8], 40))
    return [plan.generated for plan in plans]


def positive_share(offers: list[list[str]]) -> float:
    return mean(
        verdict["label"] == "POSITIVE"
        for verdict in _sentiment()([text for offer in offers for text in offer], batch_size=32)
    )


def distinct_2(offers: list[list[str]]) -> float:
    words = [text.lower().split() for offer in offers for text in offer]
    pairs = [pair for each in words for pair in pairwise(each)]
    return len(set(pairs)) / len(pairs)


def relevance(messages: Sequence[str], offers: list[list[str]]) -> float:
    """How much closer a candidate is to its own message than to the others."""
    asked = _judge()(messages).float()
    similarity = torch.stack([(_judge()(offer).float() @ asked.T).mean(0) for offer in offers])
    return (similarity.diagonal().mean() - similarity.mean()).item()


@cache
def _sentiment():
    return pipeline("text-classification", SENTIMENT, device="cpu")


@cache
def _judge() -> Encoder:
    return Encoder([locate(RELEVANCE, "the relevance judge")], torch.device("cpu"))
