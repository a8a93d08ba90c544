"""Each architecture, compiled or not, against plain transformers. The models are tiny and random."""

import logging

import pytest
import torch

from core.domain.lessons import Turn
from core.model.backbones.compiled import packer
from core.model.backbones.compiled.backbone import CompiledBackbone
from core.model.backbones.loading import load_backbone
from core.model.backbones.protocol import Prompt, RowGroup
from core.model.voice.hooks import voiced
from tests.core.model.test_decoding import CPU, PROMPTS, reference_logits, voice_for, written_logits
from tests.support.tiny import save_tiny_architecture

LLAMA_3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
STRETCHED = {"rope_theta": 1000.0, "original_max_position_embeddings": 64}
COMPILED = {
    "SmolLM2": ("llama", {"tie_word_embeddings": True}),
    "Llama with biases": ("llama", {"attention_bias": True, "mlp_bias": True, "head_dim": 16}),
    "Llama 3": ("llama", {"head_dim": 128, "rope_parameters": LLAMA_3 | STRETCHED}),
    "SmolLM3": ("smollm3", {"no_rope_layers": [1, 0, 1]}),
    "Qwen 2.5": ("qwen2", {"rope_parameters": {"rope_type": "yarn", "factor": 16.0} | STRETCHED}),
    "Qwen 3": ("qwen3", {"head_dim": 80}),
}
NOT_COMPILED = {
    "type is gpt2": ("gpt2", {}),
    "type is gemma3_text": ("gemma3_text", {"head_dim": 32, "sliding_window": 16}),
    "sliding window": ("qwen2", {"use_sliding_window": True, "sliding_window": 16, "max_window_layers": 1}),
    "multiples of 64": ("llama", {"intermediate_size": 100}),
}


def assert_decodes_like(backbone, exact, tolerance):
    groups = [RowGroup(prompt, voice_for(backbone, index), 2 + index) for index, prompt in enumerate(PROMPTS)]
    replies = torch.randint(1, 400, (5, 10), generator=torch.Generator().manual_seed(0))
    for row, logits in enumerate(written_logits(backbone.start_decoding(groups, 11), replies, stop_first_after=2)):
        group = groups[row >= 2]
        expected = reference_logits(exact, group.prompt, group.voice, replies[row].tolist())[: len(logits)]
        assert (logits - expected).norm() < tolerance * expected.norm()


def gradient_of(backbone):
    """Return a gradient by a voice. The reply is long, so that much of it passes through the reply's own keys."""
    voice, continuation = voice_for(backbone, 0).requires_grad_(), backbone.prefill(PROMPTS[0])
    tokens = torch.arange(300, 370)[None]
    with voiced(backbone.layers, voice):
        continuation.feed(tokens)[0].log_softmax(-1)[:, 310].sum().backward()
    return voice.grad


@pytest.mark.parametrize("name", COMPILED)
def test_the_compiled_model_has_the_logits_gradients_and_layer_outputs_of_transformers(name, tmp_path, monkeypatch):
    for bits in ("LAYER_BITS", "HEAD_BITS"):  # so that rounding cannot hide a mistake
        monkeypatch.setattr(packer, bits, 8)
    folder = save_tiny_architecture(tmp_path, COMPILED[name][0], **COMPILED[name][1])
    compiled, exact = (load_backbone(folder, CPU, torch.float32, 8, compiled=each) for each in (True, False))
    assert isinstance(compiled, CompiledBackbone)
    assert_decodes_like(compiled, exact, 0.04)
    expected = gradient_of(exact)
    assert ((gradient_of(compiled) - expected).norm(dim=1) < 0.03 * expected.norm(dim=1)).all()

    start, texts = [300, 301, 302], [[310, 311, 312, 313], [320], [330, 331]]
    alone = [exact.layer_outputs([], [start + text], 1)[0][len(start) :] for text in texts]
    for backbone in (compiled, exact):
        for output, expected in zip(backbone.layer_outputs(start, texts, 1), alone, strict=True):
            assert (output - expected).norm() < 0.03 * expected.norm()


@pytest.mark.parametrize("reason", NOT_COMPILED)
def test_another_model_says_why_it_is_slower_and_still_reads_only_what_is_new(reason, tmp_path, caplog):
    folder = save_tiny_architecture(tmp_path, NOT_COMPILED[reason][0], **NOT_COMPILED[reason][1])
    with caplog.at_level(logging.WARNING, "core"):
        backbone = load_backbone(folder, CPU, torch.float32, 8)
    (line,) = caplog.messages
    assert reason in line
    assert_decodes_like(backbone, backbone, 1e-4)

    read, context = [], (Turn("Tea?", "yes"),)
    backbone.prepare(Prompt("", context))
    backbone.network.get_input_embeddings().register_forward_hook(lambda _, inputs, __: read.append(inputs[0].numel()))
    backbone.start_decoding([RowGroup(Prompt("when is lunch", context), None, 3)], 4)
    assert sum(read) < 8


def test_steps_through_transformers_keep_their_shapes_memory_and_hooks(tmp_path):
    backbone = load_backbone(save_tiny_architecture(tmp_path, "llama"), CPU, torch.float32, 8, compiled=False)
    seen = set()

    def note(_network, _arguments, inputs):
        keys, hooks = inputs["cache"].layers[0].keys, tuple(backbone.layers[-1]._forward_hooks)
        seen.add((inputs["input_ids"].shape, inputs["attention_mask"].shape, keys.shape, keys.data_ptr(), hooks))

    backbone.network.register_forward_pre_hook(note, with_kwargs=True)
    for seed, (message, rows) in enumerate([("tea", 7), ("tea or coffee", 5), ("why not", 3)]):
        assert list(backbone.generate([RowGroup(Prompt(message), voice_for(backbone, seed), rows)], 4))
    assert len(seen) == 1


def test_a_model_that_is_being_trained_keeps_no_prompt(tmp_path):
    backbone = load_backbone(save_tiny_architecture(tmp_path, "llama"), CPU, torch.float32, 8, compiled=False)
    backbone.prepare(PROMPTS[0])
    backbone.network.requires_grad_(True)
    with torch.no_grad():
        backbone.layers[0].self_attn.v_proj.weight.mul_(2)
        assert_decodes_like(backbone, backbone, 1e-4)
