"""Fits the probe on the tuning part, by multinomial logistic regression.

Shapes: N remarks, D dimensions, K kinds.
"""

from statistics import fmean

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy

from benchmarks.reactions.remarks import CLINC, CORNELL_ASKED, FEEDBACK, LOOKALIKES, ORDINARY, Remark
from benchmarks.reactions.words import is_understood, left_to_probe
from core.chat import feedback
from core.model.memory.encoder import Encoder
from core.model.memory.probe import KINDS, WEIGHTS, Probe, embed

# For each set: how much one of its remarks weighs, and the share of them that the probe may wrongly take.
SETS = {
    FEEDBACK: (3, 1),
    CORNELL_ASKED: (1, 0.0019),
    CLINC: (2, 0.0025),
    ORDINARY: (10, 0.015),
    LOOKALIKES: (6, 1),
}
FOLDS = 4
DECAY = 1 / 16


def fit(remarks: dict[str, list[Remark]], encoder: Encoder) -> None:
    """Fit the probe and save its weights.

    Its threshold is the lowest at which no set exceeds its share of mistakes under cross-validation.
    """
    used = [(name, each) for name in SETS for each in remarks[name] if each.kind or left_to_probe(each)]
    vectors = embed(encoder, [each.words for _, each in used])  # [N, D]
    labels = torch.tensor([KINDS.index(each.kind) for _, each in used])  # [N]
    weights = torch.tensor([float(SETS[name][0]) for name, _ in used])  # [N]

    probability, kinds = torch.zeros(len(used)), torch.zeros_like(labels)
    for fold in range(FOLDS):
        out = torch.arange(len(used)) % FOLDS == fold
        probe = Probe(encoder, *_regress(vectors[~out], labels[~out], weights[~out]), torch.zeros(()))
        probability[out], kinds[out] = probe.predict(vectors[out])
    probability *= torch.tensor(
        [bool(feedback.read_as(KINDS[kind], each.words)) for (_, each), kind in zip(used, kinds, strict=True)]
    )
    ranked = {name: probability[[each == name for each, _ in used]].sort(descending=True).values for name in SETS}
    threshold = max(ranked[name][int(share * len(remarks[name]))] for name, (_, share) in SETS.items() if share < 1)

    weight, bias = _regress(vectors, labels, weights)
    save_file({"weight": weight, "bias": bias, "threshold": threshold.clone(), "witness": encoder.fingerprint}, WEIGHTS)
    understood = fmean(
        is_understood(
            each,
            feedback.read_as(KINDS[kind], each.words)
            if believed and left_to_probe(each)
            else feedback.read(each.words, each.turn),
        )
        for (_, each), kind, believed in zip(used, kinds.tolist(), (probability > threshold).tolist(), strict=True)
        if each.kind
    )
    print(f"Threshold {threshold:.2f}. Cross-validated, {understood:.0%} of the tuning phrasings are understood.")


def _regress(vectors: Tensor, labels: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Fit a weighted logistic regression with an L2 penalty, and return its weight [D, K] and bias [K]."""
    weight = torch.zeros(vectors.shape[1], len(KINDS), requires_grad=True)  # [D, K]
    bias = torch.zeros(len(KINDS), requires_grad=True)
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        total = (
            cross_entropy(vectors @ weight + bias, labels, reduction="none") @ weights + DECAY * weight.square().sum()
        )
        total.backward()
        return total

    optimizer.step(loss)
    return weight.detach(), bias.detach()
