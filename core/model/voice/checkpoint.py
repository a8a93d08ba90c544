"""Trainable tensors and Adam's state for them as one flat mapping, which is what safetensors holds."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.optim import Optimizer


def take(tensors: Mapping[str, Tensor], adam: Optimizer) -> dict[str, Tensor]:
    saved = {f"weights/{name}": tensor.detach() for name, tensor in tensors.items()}
    for name, tensor in tensors.items():
        saved |= {f"{moment}/{name}": value for moment, value in adam.state.get(tensor, {}).items()}
    return {key: value.cpu().contiguous() for key, value in saved.items()}


@torch.no_grad()
def restore(saved: Mapping[str, Tensor], tensors: Mapping[str, Tensor], adam: Optimizer) -> None:
    """`tensors` are in the order in which `adam` was given them."""
    state = {}
    for index, (name, tensor) in enumerate(tensors.items()):
        tensor.copy_(saved[f"weights/{name}"])
        if f"step/{name}" in saved:
            state[index] = {key: saved[f"{key}/{name}"].clone() for key in ("step", "exp_avg", "exp_avg_sq")}
    adam.load_state_dict(adam.state_dict() | {"state": state})
