"""The cache of prompts, and the file of packed weights."""

import shutil

import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.errors import TuteeError
from core.model import hub
from core.model.backbones import prompt_cache
from core.model.backbones.compiled import packed_file
from core.model.backbones.loading import load_backbone
from core.model.backbones.prompt_cache import PromptCache, shared_length
from tests.core.model.test_decoding import CPU, PROMPTS
from tests.support.tiny import save_tiny_architecture


@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=8), max_size=20), st.sampled_from([0, 100, 10_000]))
def test_a_prompt_gets_its_own_keys_whatever_was_read_or_dropped_before(prompts, room):
    counts = []

    def keys_of(parts):
        return [key for part in parts for key in part.flatten().tolist()]

    def read(known, tokens):
        """Like a real key, each of these depends on all the tokens so far."""
        keys = keys_of(known)[-1:] or [0]
        for token in tokens:
            keys.append(4 * keys[-1] + token)
        counts.append(len(tokens))
        return torch.tensor(keys[1:])[None, None, :, None]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prompt_cache, "CACHE_BYTES", room)
        cache = PromptCache()
        for index, prompt in enumerate(prompts):
            expected = keys_of([read([], prompt)])
            counts.clear()
            assert keys_of(cache.parts(prompt, read)) == expected
            kept = prompts[:index] if room == 10_000 else prompts[:index][-1:]
            assert sum(counts) <= len(prompt) - max((shared_length(prompt, each) for each in kept), default=0)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


def logits_of(folder):
    continuation = load_backbone(folder, CPU, torch.float32, 8).prefill(PROMPTS[0])
    return continuation.feed(torch.tensor([[continuation.start]]))


def packings(cache):
    return {path: path.stat().st_mtime_ns for path in cache.rglob("*.weights")}


def test_weights_are_packed_once_and_again_when_they_or_the_code_change(tmp_path, cache, monkeypatch):
    model = save_tiny_architecture(tmp_path / "model", "llama")
    first, written = logits_of(model), packings(cache)
    assert torch.equal(logits_of(model), first) and packings(cache) == written

    monkeypatch.setattr(packed_file, "CODE_VERSION", "the next release")
    assert torch.equal(logits_of(model), first)
    (newer,) = packings(cache)
    assert newer not in written

    newer.write_bytes(newer.read_bytes()[:5000])
    assert torch.equal(logits_of(model), first)

    assert not torch.allclose(logits_of(save_tiny_architecture(model, "llama", seed=1)), first)
    shutil.rmtree(model)
    logits_of(save_tiny_architecture(tmp_path / "other", "llama"))
    assert len(packings(cache)) == 1


def test_a_missing_tensor_or_an_unusable_cache_folder_is_named(tmp_path, cache):
    model = save_tiny_architecture(tmp_path / "model", "llama")
    cache.touch()
    with pytest.raises(TuteeError, match="XDG_CACHE_HOME"):
        logits_of(model)
    cache.unlink()
    tensors = safetensors.torch.load((model / "model.safetensors").read_bytes())
    del tensors["model.layers.1.mlp.up_proj.weight"]
    safetensors.torch.save_file(tensors, model / "model.safetensors")
    with pytest.raises(TuteeError, match=r"layers\.1\.mlp\.up_proj.*TUTEE_MODEL"):
        logits_of(model)
    assert not packings(cache)
