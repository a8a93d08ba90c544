"""Decodes with any backbone that can prefill a prompt and fork it. Each group takes its own forward pass.

Shapes: B rows, V vocabulary.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from core.model.backbones.protocol import RowGroup, TrainableBackbone
from core.model.voice.hooks import voiced


class ForkedRows:
    """The rows of some groups, with one forked continuation for each group."""

    def __init__(self, backbone: TrainableBackbone, groups: Sequence[RowGroup]) -> None:
        self._layers, self._groups = backbone.layers, groups
        self._forks = [backbone.prefill(group.prompt).fork(group.rows) for group in groups]
        starts = [fork.start for fork, group in zip(self._forks, groups, strict=True) for _ in range(group.rows)]
        self.start = torch.tensor(starts, device=backbone.ends.device)

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        """Feed a token to every row, finished ones included, and return the logits [B, V] of the rows asked for."""
        all_tokens = self.start.index_copy(0, rows, tokens).split([group.rows for group in self._groups])
        logits = []
        for fork, group, own in zip(self._forks, self._groups, all_tokens, strict=True):
            with voiced(self._layers, group.voice):
                logits.append(fork.feed(own[:, None])[:, -1])
        return torch.cat(logits)[rows]  # [B, V]
