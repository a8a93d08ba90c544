"""Decodes all groups of a causal model from transformers in one batch, whose steps all have the same shapes.

A GPU takes this path, and so does a model that the compiled kernels cannot compute.

Shapes: B rows, L layers, J key heads, C places for tokens, E head size, D width, V vocabulary.
"""

import math
import weakref
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import Cache, PreTrainedModel, StaticLayer

from core.model.backbones.prompt_cache import Parts
from core.model.backbones.protocol import RowGroup
from core.model.voice.hooks import voiced, voices_per_row

# B and C are rounded up to multiples of these, so that a GPU meets the same few shapes again and again.
ROW_MULTIPLE, PLACE_MULTIPLE = 8, 64


class CacheMemory:
    """The memory for the keys and values of a batch, which the next batch uses again."""

    def __init__(self) -> None:
        self._free: list[Tensor] = []

    def lend(self, borrower: object, shape: Sequence[int], like: Tensor) -> Tensor:
        """Return zeros of some shape, which belong to the borrower for as long as it exists."""
        size = math.prod(shape)
        self._free[:] = [each for each in self._free if len(each) >= size]
        memory = self._free.pop() if self._free else like.new_empty(size)
        weakref.finalize(borrower, self._free.append, memory)
        return memory[:size].view(*shape).zero_()


class PaddedRows:
    def __init__(
        self,
        network: PreTrainedModel,
        layers: Sequence[nn.Module],
        memory: CacheMemory,
        prompts: list[Parts],
        start: list[int],
        groups: Sequence[RowGroup],
        steps: int,
    ) -> None:
        """Copy each prompt's keys and values to its rows, padded on the left. Spare rows belong to the last group."""
        self._network, self._layers, device = network, layers, network.device
        counts, lengths = [group.rows for group in groups], [sum(part.shape[2] for part in each) for each in prompts]
        rows, longest = sum(counts), max(lengths)
        counts[-1] += -rows % ROW_MULTIPLE
        places = longest + steps + -(longest + steps) % PLACE_MULTIPLE
        depth, heads, _, size = prompts[0][0].shape
        stored = memory.lend(self, (depth, 2, sum(counts), heads // 2, places, size), like=prompts[0][0])
        for target, parts, length in zip(stored.split(counts, dim=2), prompts, lengths, strict=True):
            target[..., longest - length : longest, :] = torch.cat(parts, dim=2).unflatten(1, (2, 1, -1))
        self._cache = Cache(layers=[_static_layer(keys, values, longest) for keys, values in stored])

        # These are the step's inputs. They keep their places in memory, and only their contents change.
        group_of = [index for index, count in enumerate(counts) for _ in range(count)]
        self._tokens = torch.tensor([[start[group]] for group in group_of], device=device)  # [B, 1]
        self._positions = torch.tensor([[lengths[group]] for group in group_of], device=device)  # [B, 1]
        self._mask = torch.arange(places, device=device) >= longest - self._positions  # [B, C]
        self._voices = None  # [the top layers, B, 1, D]
        if (voices := voices_per_row(groups)) is not None:
            self._voices = nn.functional.pad(voices, (0, 0, 0, len(group_of) - rows))[:, :, None].to(network.dtype)
        self.start = self._tokens[:rows, 0].clone()

    def step(self, tokens: Tensor, rows: Tensor) -> Tensor:
        """Feed a token to every row, finished and spare ones included, and return the logits of those asked for."""
        self._tokens.index_copy_(0, rows, tokens[:, None])
        with voiced(self._layers, self._voices):
            output = self._network(
                input_ids=self._tokens,
                attention_mask=self._mask,
                position_ids=self._positions,
                cache=self._cache,
                use_cache=True,
            )
        self._positions += 1
        logits: Tensor = output.logits[rows, -1]
        return logits


def _static_layer(keys: Tensor, values: Tensor, used: int) -> StaticLayer:
    """Wrap one layer's keys and values [B, J, C, E] for transformers, with their first `used` places filled."""
    layer = StaticLayer(max_cache_len=keys.shape[2])
    layer.lazy_initialization(keys[:0], values[:0])  # Without any row, this allocates nothing.
    layer.keys, layer.values, layer.batch_size = keys, values, len(keys)
    layer.cumulative_length.fill_(used)
    return layer
