"""Packs a model's weights while the model reads a sample chat, one matrix at a time.

Rounding a weight does harm in proportion to its input. So each matrix is packed when the forward pass first reaches it,
and its inputs are known. Their mean is multiplied exactly, and the inputs that vary most get the finest weights.

Shapes: M rows, K inputs, N outputs.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from torch import Tensor

from core.model.backbones.compiled.llama import EMBEDDINGS, HEAD, Llama, Product
from core.model.kernels.arrays import Floats
from core.model.kernels.linear import Linear
from core.model.kernels.packing import pack, random_signs

LAYER_BITS = 6
HEAD_BITS = 6
ROWS_AT_ONCE = 2048
DAMPING = 0.1  # the share of the usual variance that each input is granted, since other texts may use it more
Write = Callable[[str, NDArray[Any]], None]


def pack_model(folder: Path, network: Any, sample: list[int], write: Write) -> None:
    """Write the arrays of a packed file. The network is empty, and only gives the names and shapes of the weights."""
    packer = Packer(folder, write)
    for name, parameter in network.named_parameters():
        if name not in packer or packer.tensor(name).shape != parameter.shape:
            raise ValueError(f"it has no tensor {name} of the shape {list(parameter.shape)}")
        if parameter.dim() == 1:  # gains and biases
            write(name, packer[name])
        elif name in (EMBEDDINGS, HEAD):
            write(name, _as_table(packer.tensor(name)))
    llama = Llama(packer, network)
    llama.logits(llama.read([], sample)[1])


class Packer:
    """The weights in a model's safetensors files. A file is mapped only for as long as a tensor from it is in use."""

    def __init__(self, folder: Path, write: Write) -> None:
        files = {path: safe_open(path, "pt").keys() for path in folder.glob("model*.safetensors")}
        self._paths, self._write = {name: path for path, names in files.items() for name in names}, write

    def __contains__(self, name: str) -> bool:
        return name in self._paths

    def __getitem__(self, name: str) -> Floats:
        return self.tensor(name).float().numpy().copy()

    def tensor(self, name: str) -> Tensor:
        tensor: Tensor = safe_open(self._paths[name], "pt").get_tensor(name)
        return tensor

    def rows(self, name: str, indices: Iterable[int]) -> NDArray[Any]:
        return _as_table(self.tensor(name)[list(indices)])

    def product(self, modules: Sequence[str]) -> Product:
        """Return a function that packs and writes the modules' matrices as one, and then multiplies by them."""
        return partial(self._pack_and_multiply, modules)

    def _pack_and_multiply(self, modules: Sequence[str], x: Floats, plus: Floats | None = None) -> Floats:
        pieces = [piece for each in modules for piece in self.tensor(f"{each}.weight").split(ROWS_AT_ONCE)]
        mean, variance = _mean_and_variance(x)
        is_head = f"{modules[0]}.weight" in (EMBEDDINGS, HEAD)
        squares = sum(piece[::4].float().square().sum(0) for piece in pieces)
        scales = random_signs(len(mean)) * (_damped(np.asarray(squares)) / _damped(variance)) ** np.float32(0.25)
        blocks, biases = [], []
        for weight in (piece.float() for piece in pieces):
            blocks.append(pack(weight.numpy(), scales, HEAD_BITS if is_head else LAYER_BITS))
            biases.append((weight @ torch.from_numpy(mean)).numpy())
        bias = np.concatenate(biases)
        if f"{modules[0]}.bias" in self:
            bias += np.concatenate([self[f"{each}.bias"] for each in modules])
        linear = Linear(np.concatenate(blocks), mean, scales, bias)
        for field, array in vars(linear).items():
            self._write(f"{modules[0]}.packed.{field}", array)
        return linear(x, plus)


def _as_table(rows: Tensor) -> NDArray[Any]:
    """Return rows in bf16, which numpy can hold only as integers."""
    return rows.bfloat16().view(torch.uint16).numpy()


def _mean_and_variance(x: Floats) -> tuple[Floats, Floats]:
    """Describe the columns of x [M, K]. A row counts for less if it is larger than most, as a text's first one is."""
    sizes = np.square(x).sum(1)
    shares = 1 / np.maximum(sizes, np.median(sizes) + 1e-20)
    mean = np.average(x, axis=0, weights=shares)
    return mean, np.average(np.square(x - mean), axis=0, weights=shares)


def _damped(squares: Floats) -> Floats:
    """Return some squares as multiples of their median, and keep them away from zero."""
    return squares / (np.median(squares) + np.float32(1e-20)) + np.float32(DAMPING)
