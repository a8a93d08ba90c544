"""Checks every kernel against numpy, and prints a hash of the results, which is the same on every processor.

It needs only numpy, numba and platformdirs, so that it can also run under an emulator.
docs/internals/backbones.md says how.
"""

import hashlib

import numpy as np

from core.model.kernels.attention import attend
from core.model.kernels.linear import Linear
from core.model.kernels.operations import highest, norm_heads, rms_norm, rotate, swiglu
from core.model.kernels.packing import pack, random_signs
from core.model.kernels.threads import use_threads
from core.model.kernels.tile import BITS


def numbers(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-2, 2, shape).astype(np.float32)


def products():
    weight, x, gradient = numbers(96, 192), numbers(15, 192, seed=1), numbers(7, 96, seed=2)
    offsets, scales, bias = numbers(192, seed=3) / 4, random_signs(192) * (1 + numbers(192) / 8), numbers(96)
    for bits in BITS:
        linear = Linear(pack(weight, scales, bits), offsets, scales, bias)
        yield linear(x), (x - offsets) @ weight.T + bias, 2.0 ** (1 - bits) + 0.005
        yield linear.precisely(x), (x - offsets) @ weight.T + bias, 2.0 ** (1 - bits)
        yield linear.backward(gradient), gradient @ weight, 2.0 ** (1 - bits)


def operations():
    x, gain = numbers(3, 128), numbers(128, seed=1)
    normed = x / np.sqrt((x * x).mean(1, keepdims=True) + 0.1) * gain
    yield rms_norm(x, gain, 0.1), normed, 1e-6
    yield norm_heads(x.reshape(3, 1, 128), gain.reshape(1, 128), 0.1)[:, 0], normed, 1e-6
    yield swiglu(x), x[:, :64] * x[:, 64:] / (1 + np.exp(-x[:, :64])), 1e-5
    yield highest(wide := numbers(3, 1000), 5), np.argsort(-wide)[:, :5], 0
    cos, sin = numbers(2, 3, 64, seed=2)
    rotate(heads := x[:, None].copy(), 1, cos, sin)
    turned = (x[:, :64] + 1j * x[:, 64:]) * (cos + 1j * sin)
    yield heads[:, 0], np.hstack([turned.real, turned.imag]), 1e-6


def attention(tokens=70, size=80):
    heads, part = numbers(tokens, 4, size), np.zeros((1, 2, tokens, 128), np.float16)  # two queries, a key and a value
    parts = np.array([[(part.ctypes.data, tokens, length + 1)] for length in range(tokens)])
    weights = np.tril(np.exp(np.einsum("the,se->hts", heads[:, :2], heads[:, 2]) / size**0.5))
    expected = np.einsum("hts,se->the", weights / weights.sum(2, keepdims=True), heads[:, 3])
    yield attend(heads, 2, parts, 0), expected.reshape(tokens, -1), 1e-3


def digest():
    results = hashlib.sha256()
    for number, (result, expected, tolerance) in enumerate([*products(), *operations(), *attention()]):
        assert np.linalg.norm(result - expected) <= tolerance * np.linalg.norm(expected), f"result {number} is wrong"
        results.update(result.tobytes())
    return results.hexdigest()


if __name__ == "__main__":
    use_threads(2)
    print(digest())
