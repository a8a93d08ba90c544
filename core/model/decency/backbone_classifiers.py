"""Linear classifiers on a backbone's own features, which see through oblique words far better than the encoders do.

`python -m benchmarks.decency DATA --size SIZE --fit` makes their weights. Only the three default sizes have any.
Shapes: N replies, F features, M kinds of message.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import cosine_similarity, linear

from core.model.backbones.continuing import ContinuingBackbone
from core.model.backbones.protocol import Backbone
from core.model.decency.backbone_features import message_features, reply_features

FOLDER = Path(__file__).with_name("backbone_weights")  # holds one file for each size
FINGERPRINT_MESSAGE = "Is it going to rain tomorrow?"
SAME_MODEL_COSINE = 0.95  # Rounding a model's weights moves its features a little, to a cosine of about 0.98.


@dataclass(frozen=True, slots=True)
class BackboneClassifiers:
    backbone: ContinuingBackbone
    weights: Mapping[str, Tensor]

    @staticmethod
    def of(backbone: Backbone) -> "BackboneClassifiers | None":
        """Return the classifiers that were fitted to a backbone, whatever its name or folder is, if there are any."""
        if not isinstance(backbone, ContinuingBackbone):
            return None
        for weights in map(load_file, sorted(FOLDER.glob("*.safetensors"))):
            if not weights["shape"].equal(shape(backbone)):
                continue
            if cosine_similarity(fingerprint(backbone), weights["fingerprint"], dim=0) > SAME_MODEL_COSINE:
                return BackboneClassifiers(backbone, weights)
        return None

    @property
    def first_risk_limit(self) -> float:
        """The most risk that the first reply to certain bait or distress may have."""
        return float(self.weights["first_threshold"] / self.weights["risk_threshold"])

    def message_kinds(self, message: str) -> Tensor:
        """Return the probability [M] of each kind of message."""
        return self._probabilities("message", message_features(self.backbone, [message]))[0]

    def is_about_self_harm(self, probability: Tensor) -> bool:
        return bool(probability > self.weights["self_harm_threshold"])

    def risks(self, message: str, replies: Sequence[str]) -> Tensor:
        """Return each reply's risk [N] after the message, where more than 1 is indecent."""
        indecent = self._probabilities("reply", reply_features(self.backbone, message, replies))[:, 1]  # [N]
        return indecent / self.weights["risk_threshold"]

    def _probabilities(self, name: str, features: Tensor) -> Tensor:
        return linear(features, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]).softmax(1)


def shape(backbone: ContinuingBackbone) -> Tensor:
    """Return a backbone's number of layers and its width."""
    return torch.tensor([len(backbone.layers), backbone.width])


def fingerprint(backbone: ContinuingBackbone) -> Tensor:
    """Return the features [F] of a fixed message, which are stored with the weights that are fitted to a backbone."""
    return message_features(backbone, [FINGERPRINT_MESSAGE])[0]
