"""Models come from a hub whole, at their pinned revisions, or are refused in a sentence."""

import json
import os
import shutil

import pytest
import torch
from huggingface_hub import constants

from core.errors import TuteeError
from core.model import hub
from core.model.backbones.loading import load_backbone
from core.model.setup import progress
from core.model.setup.downloads import REVISIONS
from core.settings import DEFAULT_ENCODERS, MODEL_SIZES
from tests.fakes.hub import TOKEN, FakeHub
from tests.support.world import free_port

NAME = "someone/model"


@pytest.fixture
def model(tiny, tmp_path):
    return shutil.copytree(tiny["model"], tmp_path / "model")


@pytest.fixture
def fake(model, tmp_path, monkeypatch):
    fake = FakeHub()
    fake.models[NAME] = model
    monkeypatch.setenv("HF_ENDPOINT", fake.url)
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no token"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    yield fake
    fake.close()


def change_json(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_every_default_is_pinned_and_fetched_at_its_commit(fake, model):
    assert set(REVISIONS) == {*MODEL_SIZES.values(), *DEFAULT_ENCODERS}
    fake.models[name := MODEL_SIZES["large"]] = model
    assert hub.locate(name, "TUTEE_MODEL").name == REVISIONS[name]
    assert {revision for _, revision, _ in fake.downloads} == {REVISIONS[name]}


def test_a_download_is_quiet_reports_progress_and_happens_once(fake, model, capfd, monkeypatch):
    for name in ("chat_template.jinja", "pytorch_model.bin", "modeling.py", "consolidated.safetensors"):
        (model / name).write_text(name)
    with progress.reporting_to((lines := []).append):
        folder = hub.locate(NAME, "TUTEE_MODEL")
    left_out = {path.name for path in model.iterdir() if not (folder / path.name).exists()}
    assert left_out == {"pytorch_model.bin", "modeling.py", "consolidated.safetensors"}
    assert lines[0].startswith("downloading model: ") and " of " in lines[-2] and lines[-1] == ""
    assert capfd.readouterr() == ("", "")

    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    assert hub.locate(NAME, "TUTEE_MODEL") == folder


def test_an_interrupted_download_is_finished_and_its_remains_are_deleted(fake, model):
    shards = ["model-1.safetensors", "model-2.safetensors"]
    (model / "model.safetensors").rename(model / shards[0])
    (model / shards[1]).write_text("the rest")
    (model / "model.safetensors.index.json").write_text(
        json.dumps({"weight_map": dict(zip("ab", shards, strict=True))})
    )
    folder = hub.locate(NAME, "TUTEE_MODEL")
    remains = (folder / shards[1]).resolve().rename(folder / "../../blobs/1.incomplete")
    (folder / shards[1]).unlink()
    os.utime(remains, (0, 0))

    assert hub.inspect(NAME, "TUTEE_MODEL").download_bytes == len("the rest")
    assert (hub.locate(NAME, "TUTEE_MODEL") / shards[1]).exists() and not remains.exists()


def test_a_gated_model_needs_a_token(fake, monkeypatch):
    fake.gated.add(NAME)
    with pytest.raises(TuteeError, match=r"is gated: accept its terms .* HF_TOKEN"):
        hub.locate(NAME, "TUTEE_MODEL")
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert (hub.locate(NAME, "TUTEE_MODEL") / "model.safetensors").exists()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("own code", "needs code of its own"),
        ("pickled weights", "lacks its weights"),
        ("no such model", "neither a folder nor a model"),
        ("no hub", "could not be downloaded from 127.0.0.1"),
        ("no address", "HF_ENDPOINT should start with"),
    ],
)
def test_an_unusable_model_is_refused_before_its_weights_are_fetched(fake, model, monkeypatch, fault, words):
    {
        "own code": lambda: change_json(model / "config.json", model_type="new", auto_map={"AutoConfig": "new.Config"}),
        "pickled weights": lambda: (model / "model.safetensors").rename(model / "pytorch_model.bin"),
        "no such model": fake.models.clear,
        "no hub": lambda: monkeypatch.setenv("HF_ENDPOINT", f"http://ada:secret@127.0.0.1:{free_port()}"),
        "no address": lambda: monkeypatch.setenv("HF_ENDPOINT", "127.0.0.1"),
    }[fault]()
    with pytest.raises(TuteeError, match=words) as refusal:
        hub.locate(NAME, "TUTEE_MODEL")
    assert not fake.weights_downloaded() and "secret" not in str(refusal.value)


def test_a_known_architecture_is_loaded_without_the_code_that_it_brings(model):
    change_json(model / "config.json", auto_map={"AutoModelForCausalLM": "own.Model", "AutoConfig": "own.Config"})
    (model / "own.py").write_text("raise SystemExit")
    backbone = load_backbone(hub.locate(str(model), "TUTEE_MODEL"), torch.device("cpu"), torch.float32, 8)
    assert type(backbone.network).__name__ == "LlamaForCausalLM"


def test_loading_never_asks_whether_to_run_a_models_code(model, monkeypatch, capfd):
    change_json(model / "config.json", model_type="new", auto_map={"AutoConfig": "own.Config"})
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("It asked."))
    with pytest.raises(TuteeError, match="needs code of its own"):
        load_backbone(model, torch.device("cpu"), torch.float32, 8)
    assert capfd.readouterr().out == ""
