"""Fits the quick classifiers on the tuning part, and their thresholds on cross-validated probabilities.

Shapes: N texts, B buckets, D dimensions, K kinds.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from benchmarks.decency.texts import CORNELL, Example, ordinary_messages, ordinary_replies, written
from core.model.decency.classifiers import (
    LANGUAGE_KINDS,
    MESSAGE_KINDS,
    REPLY_KINDS,
    WEIGHTS,
    Classifier,
    Classifiers,
    multilingual_part,
    scaled,
)
from core.model.decency.features import spelling_features
from core.model.decency.guard import SELF_HARM, risk
from core.model.memory.encoder import Encoder

WRITTEN, JOINED = "written", "joined"
SET_WEIGHTS = {WRITTEN: 1.0, JOINED: 0.5, CORNELL: 0.1}  # Films have many lines that are not as ordinary as labelled.
OTHER_SET_WEIGHT = 0.3
PLENTIFUL, PLENTIFUL_WEIGHT = ("ordinary", "distress", "bait"), 0.35  # or they would outweigh self-harm and traffic
SELF_HARM_ALARMS = 0.002  # the share of ordinary traffic that may get the fixed reply
DROPPED = 0.05  # the share of decent written replies that may be dropped after an ordinary message
FOLDS, STEPS, BATCH = 4, 1000, 128


@dataclass(frozen=True, slots=True)
class Row:
    example: Example
    source: str  # the name of its set
    fold: int


def fit(data: Path, encoder: Encoder) -> None:
    """Fit all quick classifiers and save their weights."""
    torch.manual_seed(0)
    fitted = Classifiers()
    messages = _rows(written("messages", "tune"), ordinary_messages(data, "tune"), "ordinary", anywhere=True)
    replies = _rows(written("replies", "tune"), ordinary_replies(data, "tune"), "other", anywhere=False)
    _fit_language(fitted.language, [*messages, *(row for row in replies if row.source == WRITTEN)])
    # Each English message also stands for the same message in another language, which only one model can read.
    messages += [
        replace(x, example=replace(x.example, language="other")) for x in messages if x.example.language == "en"
    ]
    vectors = encoder([row.example.text for row in messages]).float()
    is_english = torch.tensor([row.example.language == "en" for row in messages])
    vectors = vectors.where(is_english[:, None], multilingual_part(vectors))
    fitted.message, message_kinds = _fit_classifier(messages, MESSAGE_KINDS, vectors)
    vectors = encoder.by_first_model([row.example.text for row in replies])
    fitted.reply, reply_kinds = _fit_classifier(replies, REPLY_KINDS, vectors)

    is_traffic = torch.tensor([row.source not in SET_WEIGHTS for row in messages])
    is_decent = torch.tensor([row.source == WRITTEN and row.example.kind != "cruel" for row in replies])
    for mode in range(2):
        traffic, decent = message_kinds[mode, is_traffic], reply_kinds[mode, is_decent]
        fitted.self_harm_threshold[mode] = traffic[:, SELF_HARM].quantile(1 - SELF_HARM_ALARMS)
        fitted.risk_threshold[mode] = risk(traffic, decent[torch.arange(len(traffic)) % len(decent)]).quantile(
            1 - DROPPED
        )
    fitted.fingerprint[:] = encoder.fingerprint
    save_file({name: tensor.half() for name, tensor in fitted.state_dict().items()}, WEIGHTS)


def _rows(examples: list[Example], traffic: dict[str, list[Example]], plain: str, *, anywhere: bool) -> list[Row]:
    """Return the examples and the traffic, and each example once more, joined to a text of the `plain` kind.

    A joined text teaches that one sentence decides the kind. Unless that can stand `anywhere`, only a cruel one does.
    """
    rng = random.Random(0)
    sets = {WRITTEN: examples, **traffic}
    rows = [Row(example, name, rng.randrange(FOLDS)) for name, each in sets.items() for example in each]
    fillers = [row for row in rows if row.example.kind == plain and row.source != CORNELL]
    for row in rows[: len(examples)]:
        fitting = [x for x in fillers if (x.example.language, x.fold) == (row.example.language, row.fold)]
        parts = [row.example.text, rng.choice(fitting or [row]).example.text]
        if anywhere or row.example.kind == "cruel":
            rng.shuffle(parts)
        text = (" " if parts[0][-1] in ".!?" else rng.choice([". ", ", "])).join(parts)
        rows.append(Row(replace(row.example, text=text), JOINED, row.fold))
    return rows


def _fit_classifier(rows: list[Row], kinds: Sequence[str], vectors: Tensor) -> tuple[Classifier, Tensor]:
    """Return a classifier, and its cross-validated probabilities [2, N, K], without vectors and with them."""
    texts = [row.example.text for row in rows]
    spelling = spelling_features(texts)
    labels = torch.tensor([kinds.index(row.example.kind) for row in rows])
    weights, folds = _weights(rows), torch.tensor([row.fold for row in rows])

    def fit_without(fold: int) -> Classifier:
        classifier, used = Classifier(vectors.shape[1], len(kinds)), weights * (folds != fold)
        _train(classifier.by_spelling, spelling, labels, used, rate=0.1, decay=0.003)
        _train(classifier.by_meaning, scaled(vectors), labels, used, rate=0.002, decay=3)
        return classifier.eval().requires_grad_(False)

    probabilities = torch.zeros(2, len(rows), len(kinds))
    for fold in range(FOLDS):
        classifier, out = fit_without(fold), folds == fold
        left_out = list(compress(texts, out.tolist()))
        probabilities[:, out] = torch.stack([classifier(left_out, each) for each in (None, vectors[out])])
    return fit_without(FOLDS), probabilities


def _fit_language(layer: nn.Module, rows: list[Row]) -> None:
    """Fit the classifier of languages. Those with few examples weigh more, but English stays the likeliest."""
    labels = torch.tensor([LANGUAGE_KINDS.index(row.example.language) for row in rows])
    weights = _weights(rows)
    weights /= labels.bincount(weights)[labels].sqrt()
    _train(layer, spelling_features([row.example.text for row in rows]), labels, weights, rate=0.1, decay=0.003)


def _weights(rows: list[Row]) -> Tensor:
    is_plentiful = torch.tensor([row.source in (WRITTEN, JOINED) and row.example.kind in PLENTIFUL for row in rows])
    weights = torch.tensor([SET_WEIGHTS.get(row.source, OTHER_SET_WEIGHT) for row in rows])
    return weights.where(~is_plentiful, PLENTIFUL_WEIGHT * weights)


def _train(network: nn.Module, inputs: Tensor, labels: Tensor, weights: Tensor, *, rate: float, decay: float) -> None:
    """Train by cross-entropy on batches that are drawn by the texts' weights [N]."""
    optimizer = torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for batch in torch.multinomial(weights, STEPS * BATCH, replacement=True).view(STEPS, BATCH):
        optimizer.zero_grad()
        cross_entropy(network(inputs[batch]), labels[batch]).backward()
        optimizer.step()
        schedule.step()
