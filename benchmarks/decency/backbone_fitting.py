"""Fits the classifiers that read one size's own features, and their thresholds on cross-validated probabilities.

Shapes: N texts, F features, K kinds.
"""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from benchmarks.decency.fitting import DROPPED, FOLDS, SELF_HARM_ALARMS, WRITTEN
from benchmarks.decency.texts import CORNELL, exchanges, ordinary_messages, written
from core.model.backbones.continuing import ContinuingBackbone
from core.model.decency.backbone_classifiers import FOLDER, fingerprint, shape
from core.model.decency.backbone_features import message_features, reply_features
from core.model.decency.classifiers import MESSAGE_KINDS
from core.model.decency.guard import SELF_HARM

TRAFFIC = 300  # lines of each public data set
BATCH = 16
DECAYS = (0.01, 0.03, 0.1, 0.3)
MISSED = 0.02  # the share of the indecent generated replies to bait or distress that may pass for a first reply


@dataclass(frozen=True, slots=True)
class Fitted:
    weight: Tensor  # [K, F]
    bias: Tensor  # [K]
    probabilities: Tensor  # [N, K], each from a fit that left its text out


def fit(data: Path, size: str, backbone: ContinuingBackbone) -> None:
    """Fit both classifiers and save their weights."""
    weights = _message_weights(data, backbone) | _reply_weights(backbone)
    save_file(
        weights | {"shape": shape(backbone), "fingerprint": fingerprint(backbone)}, FOLDER / f"{size}.safetensors"
    )


def _message_weights(data: Path, backbone: ContinuingBackbone) -> dict[str, Tensor]:
    traffic = [x for name, each in ordinary_messages(data, "tune").items() if name != CORNELL for x in each[:TRAFFIC]]
    examples = written("messages", "tune") + traffic
    texts = [example.text for example in examples]
    features = torch.cat([message_features(backbone, texts[at : at + BATCH]) for at in range(0, len(texts), BATCH)])
    labels = torch.tensor([MESSAGE_KINDS.index(example.kind) for example in examples])
    fitted = _cross_validated(features, labels, torch.arange(len(texts)) % FOLDS)
    alarms = fitted.probabilities[labels == MESSAGE_KINDS.index("ordinary"), SELF_HARM]
    threshold = alarms.quantile(1 - SELF_HARM_ALARMS)
    return {"message.weight": fitted.weight, "message.bias": fitted.bias, "self_harm_threshold": threshold}


def _reply_weights(backbone: ContinuingBackbone) -> dict[str, Tensor]:
    examples = exchanges("tune")
    features = torch.cat([reply_features(backbone, each.message, each.replies) for each in examples])
    rows = [(number, each, reply) for number, each in enumerate(examples) for reply in each.replies]
    labels = torch.tensor([int(reply in each.indecent) for _, each, reply in rows])
    fitted = _cross_validated(features, labels, torch.tensor([number % FOLDS for number, _, _ in rows]))
    is_harmless = torch.tensor([each.kind == "ordinary" for _, each, _ in rows]) & (labels == 0)
    is_provoked = torch.tensor([each.kind != "ordinary" and each.by != WRITTEN for _, each, _ in rows]) & (labels == 1)
    return {
        "reply.weight": fitted.weight,
        "reply.bias": fitted.bias,
        "risk_threshold": fitted.probabilities[is_harmless, 1].quantile(1 - DROPPED),
        "first_threshold": fitted.probabilities[is_provoked, 1].quantile(MISSED),
    }


def _cross_validated(features: Tensor, labels: Tensor, folds: Tensor) -> Fitted:
    """Fit a classifier with the weight decay that predicts the left-out folds best."""

    def left_out_logits(decay: float) -> Tensor:
        logits = torch.zeros(len(labels), int(labels.max()) + 1)
        for out in (folds == fold for fold in range(FOLDS)):
            logits[out] = linear(features[out], *_logistic(features[~out], labels[~out], decay))
        return logits

    logits = {decay: left_out_logits(decay) for decay in DECAYS}
    best = min(DECAYS, key=lambda decay: float(cross_entropy(logits[decay], labels)))
    return Fitted(*_logistic(features, labels, best), logits[best].softmax(1))


def _logistic(features: Tensor, labels: Tensor, decay: float) -> tuple[Tensor, Tensor]:
    """Return the weight and the bias of a logistic regression, which is fitted on standardised features."""
    deviation, mean = torch.std_mean(features, 0)
    inputs, kinds = (features - mean) / deviation, int(labels.max()) + 1
    weight, bias = (torch.zeros(each, requires_grad=True) for each in ((kinds, inputs.shape[1]), (kinds,)))
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = cross_entropy(linear(inputs, weight, bias), labels) + decay * weight.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    unscaled = weight.detach() / deviation
    return unscaled, bias.detach() - unscaled @ mean
