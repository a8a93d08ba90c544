"""Writes replies with any backbone that can read a prompt and fork it, one draft after another.

Shapes: B rows, V vocabulary.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from core.model.backbones.protocol import Backbone, RowGroup
from core.model.voice.hooks import voiced


class ForkedRows:
    def __init__(self, backbone: Backbone, drafts: Sequence[RowGroup]) -> None:
        self._layers, self._drafts = backbone.layers, drafts
        self._forks = [backbone.prefill(draft.prompt).fork(draft.rows) for draft in drafts]
        starts = [fork.start for fork, draft in zip(self._forks, drafts, strict=True) for _ in range(draft.rows)]
        self.start = torch.tensor(starts, device=backbone.ends.device)

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        everyone = self.start.index_copy(0, rows, tokens).split([draft.rows for draft in self._drafts])
        logits = []
        for fork, draft, own in zip(self._forks, self._drafts, everyone, strict=True):
            with voiced(self._layers, draft.voice):
                logits.append(fork.feed(own[:, None])[:, -1])
        return torch.cat(logits)[rows]  # [B, V]
