"""Takes gradient steps of cross-entropy, and keeps a running average of the weights."""

import copy
import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from core.model.seq2seq.batches import reply_tokens, summed_loss
from core.model.seq2seq.corpus import Pair
from core.model.seq2seq.lstm import LstmBackbone
from core.model.voice import checkpoint

TUNED_BATCH = 64  # the batch size that the rates are given for; they scale with the size's square root
WEIGHT_DECAY = 0.03
RECENCY = 10  # the average spans about the last tenth of the steps


class Trainer:
    def __init__(
        self, start: LstmBackbone, pairs: Sequence[Pair], batch_size: int, seed: int, dtype: torch.dtype
    ) -> None:
        # The average is the model that is saved. It helps as a decaying rate would, but needs no known end time.
        self._backbone, self.average = copy.deepcopy(start), copy.deepcopy(start)
        self._tensors = dict(self._backbone.network.named_parameters())
        self._adam = torch.optim.AdamW(self._tensors.values(), weight_decay=WEIGHT_DECAY, fused=True)
        self._batch_size, self._seed, self._dtype = batch_size, seed, dtype
        self._usual_tokens = reply_tokens(pairs) / len(pairs) * batch_size

    def step(self, batch: Sequence[Pair], number: int, rate: float) -> None:
        """Take the step with that number, counted from 0, on one batch, and update the average.

        The dropout depends only on the number and the seed, so a resumed run equals an uninterrupted one.
        """
        noise = torch.Generator().manual_seed(hash((self._seed, number)))
        # Dividing by this batch's own tokens would weigh a token more among short replies than among long ones.
        (summed_loss(self._backbone, batch, self._dtype, noise) / self._usual_tokens).backward()
        torch.nn.utils.clip_grad_norm_(self._tensors.values(), 2.0)
        self._adam.param_groups[0]["lr"] = rate * math.sqrt(self._batch_size / TUNED_BATCH)
        self._adam.step()
        self._adam.zero_grad()
        for average, tensor in zip(self.average.network.parameters(), self._tensors.values(), strict=True):
            average.detach().lerp_(tensor.detach(), RECENCY / (RECENCY + number))

    def state(self) -> dict[str, Tensor]:
        """Return the weights, their Adam state and their average, as one flat mapping."""
        average = {name: value.cpu() for name, value in self.average.network.state_dict().items()}
        return checkpoint.flatten(self._tensors, self._adam) | average

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Load what `state` returned."""
        checkpoint.restore(state, self._tensors, self._adam)
        self.average.network.load_state_dict({name: state[name] for name in self._tensors})
