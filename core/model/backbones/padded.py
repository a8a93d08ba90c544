"""Decodes all groups of a causal model from transformers in one batch, over a cache of fixed size.

A GPU takes this path.

Shapes: G groups, B rows, P prompt tokens, R reply tokens, V vocabulary.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, StaticCache

from core.model.backbones.protocol import RowGroup
from core.model.voice.hooks import voiced, voices_per_row


class PaddedRows:
    def __init__(
        self,
        network: PreTrainedModel,
        layers: Sequence[nn.Module],
        prompts: list[list[int]],
        groups: Sequence[RowGroup],
        steps: int,
    ) -> None:
        """Pad the prompts on the left, run the model over them once, and copy each one's cache to its rows."""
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
        group_of = torch.tensor([index for index, group in enumerate(groups) for _ in range(group.rows)], device=device)
        self._cache.reorder_cache(group_of)  # type: ignore[arg-type]
        self.start, self._mask = tokens[group_of, -1], mask[group_of]
        self._position = positions[group_of, longest - 1 : longest]  # [B, 1]
        voices = voices_per_row(groups)
        self._voices = None if voices is None else voices[:, :, None]

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        """Feed a token to every row, and return the logits [B, V] of the rows asked for.

        Finished rows are computed too, so that every step has the same shapes.
        """
        all_tokens = self.start.index_copy(0, rows, tokens)[:, None]
        with voiced(self._layers, self._voices):
            output = self._network(
                input_ids=all_tokens,
                attention_mask=self._mask,
                position_ids=self._position,
                cache=self._cache,
                use_cache=True,
            )
        self._position = self._position + 1
        logits: Tensor = output.logits[rows, -1]
        return logits  # [B, V]
