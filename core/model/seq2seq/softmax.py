"""The output layer and its cross-entropy as one operation, a few rows at a time.

Autograd would hold several [N, V] tensors, and spend longer writing them to memory than multiplying.

Shapes: N tokens, C tokens in a chunk, D width, V vocabulary.
"""

from typing import Any

import torch
from torch import Tensor

CPU_CHUNK = 256


class OutputLoss(torch.autograd.Function):
    """The summed cross-entropy of `linear(outputs, weight, bias)`, multiplied in the number format of `outputs`."""

    @staticmethod
    def forward(ctx: Any, outputs: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
        """Compute the loss and its gradients together, chunk by chunk, and keep only the gradients for `backward`."""
        loss = weight.new_zeros(())
        by_outputs, by_weight, by_bias = [], torch.zeros_like(weight), torch.zeros_like(bias)
        weight, bias = weight.to(outputs.dtype), bias.to(outputs.dtype)
        size = CPU_CHUNK if outputs.is_cpu else len(outputs)
        for chunk, wanted in zip(outputs.split(size), targets[:, None].split(size), strict=True):  # [C, D], [C, 1]
            probs = torch.addmm(bias, chunk, weight.T).softmax(-1)  # [C, V]
            right = probs.gather(1, wanted)  # [C, 1]
            loss -= right.float().log().sum()
            by_logits = probs.scatter_(1, wanted, right - 1)  # [C, V]
            by_outputs.append(by_logits @ weight)
            by_weight += by_logits.T @ chunk
            by_bias += by_logits.sum(0)
        ctx.save_for_backward(torch.cat(by_outputs), by_weight, by_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * scale for gradient in ctx.saved_tensors), None
