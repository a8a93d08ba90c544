"""Groups training pairs into batches with almost no padding, and computes their loss.

Shapes: B rows, S message tokens, T reply tokens, N reply tokens that are not padding, D width.
"""

import math
import random
from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor
from torch.nn.functional import pad

from core.model.seq2seq.corpus import Pair
from core.model.seq2seq.lstm import LstmBackbone
from core.model.seq2seq.softmax import OutputLoss

PADDING = -1
DROPOUT = 0.1


def batches(pairs: Sequence[Pair], size: int, rng: random.Random) -> list[list[Pair]]:
    """Divide the pairs into shuffled batches of at most `size`.

    The messages of a batch have one length, so the encoder needs no mask, and its replies have similar lengths.
    """
    ordered = sorted(rng.sample(pairs, len(pairs)), key=lambda pair: (len(pair[0]), len(pair[1])))
    groups = [list(group) for _, group in groupby(ordered, key=lambda pair: len(pair[0]))]
    cut = [group[first : first + size] for group in groups for first in range(0, len(group), size)]
    return rng.sample(cut, len(cut))


def reply_tokens(pairs: Sequence[Pair]) -> int:
    """Count the tokens in the pairs' replies."""
    return sum(len(reply) for _, reply in pairs)


def summed_loss(
    backbone: LstmBackbone, batch: Sequence[Pair], dtype: torch.dtype, noise: torch.Generator | None = None
) -> Tensor:
    """Return the summed negative log-likelihood of a batch's replies. Dropout applies if `noise` is given."""
    network, device = backbone.seq2seq, backbone.ends.device
    longest = max(len(reply) for _, reply in batch)
    messages = torch.tensor([message for message, _ in batch], device=device)  # [B, S]
    replies = torch.tensor([reply + [PADDING] * (longest - len(reply)) for _, reply in batch], device=device)  # [B, T]
    inputs = pad(replies[:, :-1].clamp(min=0), (1, 0), value=backbone.end)  # [B, T]
    real = replies != PADDING  # [B, T]
    # On a GPU, autocast would run the LSTMs in fp16 whatever it is asked for, and small gradients would become zero.
    with torch.autocast("cpu", dtype, enabled=device.type == "cpu" and dtype != torch.float32):
        _, state = network.encoder(_drop(network.embedding(messages), noise))
        outputs, _ = network.decoder(_drop(network.embedding(inputs), noise), state)  # [B, T, D]
    outputs = _drop(outputs.to(dtype), noise)[real]  # [N, D]
    loss: Tensor = OutputLoss.apply(outputs, network.embedding.weight, network.bias, replies[real])  # type: ignore[no-untyped-call]
    return loss


def _drop(values: Tensor, noise: torch.Generator | None) -> Tensor:
    """Apply dropout with one mask for all tokens of a row, which is far cheaper to draw than one for each token."""
    if noise is None:
        return values
    kept = torch.rand(len(values), 1, values.shape[-1], generator=noise) >= DROPOUT  # [B, 1, D]
    return values * (kept / (1 - DROPOUT)).to(values)


@torch.no_grad()
def perplexity(backbone: LstmBackbone, pairs: Sequence[Pair]) -> float:
    """Return the model's perplexity per reply token, with the end token included."""
    total = sum(float(summed_loss(backbone, batch, torch.float32)) for batch in batches(pairs, 128, random.Random(0)))
    return math.exp(total / reply_tokens(pairs))
