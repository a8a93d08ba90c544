"""Takes a gradient back through the compiled Llama to its voice, over the same packed weights as the forward pass.

Shapes: T tokens, L layers that the voice adds to, D width, V vocabulary.
"""

from typing import cast

import numpy as np

from core.model.backbones.compiled.llama import Layer, Llama, Trace
from core.model.interruptions import allow_interruption
from core.model.kernels.arrays import Floats
from core.model.kernels.gradients import attend_backward, rms_norm_backward, swiglu_backward
from core.model.kernels.linear import Linear
from core.model.kernels.operations import rotate


def voice_gradient(llama: Llama, traces: list[Trace], output: Floats, by_logits: Floats) -> Floats:
    """Turn the gradient by the logits [T, V] of some consecutive tokens into the gradient by the voice [L, D].

    `traces` are those of the layers that the voice adds to, and `output` [T, D] is the last layer's.
    """
    gradient = rms_norm_backward(_back(llama.head, by_logits), output, llama.gain, llama.epsilon)  # [T, D]
    by_voice = [gradient.sum(0)]
    for trace in traces[:0:-1]:  # The lowest of the layers comes before the voice's first vector.
        allow_interruption()
        gradient = _through_layer(llama, llama.layers[trace.layer], trace, gradient)
        by_voice.append(gradient.sum(0))
    return np.stack(by_voice[::-1])


def _through_layer(llama: Llama, layer: Layer, trace: Trace, gradient: Floats) -> Floats:
    """Undo the steps of one layer in `Llama.run`, from the last to the first."""
    by_normed = _back(layer.gate_and_up, swiglu_backward(_back(layer.down, gradient), trace.gate_and_up))
    gradient = gradient + rms_norm_backward(by_normed, trace.mlp_input, layer.mlp_gain, llama.epsilon)
    by_heads = attend_backward(_back(layer.out, gradient), trace.heads, trace.parts, trace.layer)
    if layer.has_positions:
        rotate(by_heads, llama.queries + llama.keys, trace.cos, -trace.sin)
    if (gains := layer.head_gains) is not None:
        normed = np.s_[:, : len(gains)]
        by_heads[normed] = rms_norm_backward(by_heads[normed], trace.raw_heads[normed], gains, llama.epsilon)
    by_normed = _back(layer.qkv, by_heads.reshape(len(gradient), -1))
    return gradient + rms_norm_backward(by_normed, trace.layer_input, layer.attention_gain, llama.epsilon)


def _back(product: object, gradient: Floats) -> Floats:
    return cast(Linear, product).backward(gradient)  # Only while a model is being packed is a product anything else.
