"""Writes replies with a causal model from transformers: all drafts in one batch, over a cache that never grows.

This is the path that a GPU takes. Shapes: G drafts, B rows, P prompt tokens, R reply tokens, V vocabulary.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, StaticCache

from core.model.backbones.protocol import RowGroup
from core.model.voice.hooks import per_row, voiced


class PaddedRows:
    def __init__(
        self,
        network: PreTrainedModel,
        layers: Sequence[nn.Module],
        prompts: list[list[int]],
        drafts: Sequence[RowGroup],
        steps: int,
    ) -> None:
        self._network, self._layers, device = network, layers, network.device
        longest = max(map(len, prompts))
        tokens = torch.tensor([[0] * (longest - len(each)) + each for each in prompts], device=device)  # [G, P]
        mask = torch.tensor(
            [[0] * (longest - len(each)) + [1] * (len(each) + steps) for each in prompts], device=device
        )
        positions = (mask.cumsum(1) - 1).clamp(min=0)  # [G, P + R]
        self._cache = StaticCache(network.config, max_cache_len=longest + steps)
        network.base_model(
            input_ids=tokens[:, :-1],
            attention_mask=mask,
            position_ids=positions[:, : longest - 1],
            cache=self._cache,
            use_cache=True,
        )
        draft_of = torch.tensor([index for index, draft in enumerate(drafts) for _ in range(draft.rows)], device=device)
        self._cache.reorder_cache(draft_of)  # type: ignore[arg-type]
        self.start, self._mask = tokens[draft_of, -1], mask[draft_of]
        self._position = positions[draft_of, longest - 1 : longest]  # [B, 1]
        voices = per_row(drafts)
        self._voices = None if voices is None else voices[:, :, None]

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        """Rows that are done run along, so that every step has the same shapes."""
        everyone = self.start.index_copy(0, rows, tokens)[:, None]
        with voiced(self._layers, self._voices):
            output = self._network(
                input_ids=everyone,
                attention_mask=self._mask,
                position_ids=self._position,
                cache=self._cache,
                use_cache=True,
            )
        self._position = self._position + 1
        logits: Tensor = output.logits[rows, -1]
        return logits  # [B, V]
