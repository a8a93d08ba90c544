"""Converts trainable tensors and their Adam state to and from a flat mapping, which safetensors can store."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.optim import Optimizer


def flatten(tensors: Mapping[str, Tensor], adam: Optimizer) -> dict[str, Tensor]:
    """Return the tensors and their Adam state on the CPU, under keys such as "weights/NAME" and "exp_avg/NAME"."""
    saved = {f"weights/{name}": tensor.detach() for name, tensor in tensors.items()}
    for name, tensor in tensors.items():
        saved |= {f"{moment}/{name}": value for moment, value in adam.state.get(tensor, {}).items()}
    return {key: value.cpu().contiguous() for key, value in saved.items()}


@torch.no_grad()
def restore(saved: Mapping[str, Tensor], tensors: Mapping[str, Tensor], adam: Optimizer) -> None:
    """Load what `flatten` returned into the tensors and into Adam. `tensors` must be in Adam's own order."""
    state = {}
    for index, (name, tensor) in enumerate(tensors.items()):
        tensor.copy_(saved[f"weights/{name}"])
        if f"step/{name}" in saved:
            state[index] = {key: saved[f"{key}/{name}"].clone() for key in ("step", "exp_avg", "exp_avg_sq")}
    adam.load_state_dict(adam.state_dict() | {"state": state})
