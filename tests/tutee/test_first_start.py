"""The first start chooses a model, and later ones keep it. The hub is a fake, with tiny models under the real names."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import tutee
from core.app.work.roster import WorkerInfo
from core.errors import TuteeError
from core.model import shared_models
from core.model.setup.machine import Device
from core.settings import DEFAULT_ENCODERS, MODEL_SIZES, Settings
from tests.fakes.hub import TOKEN, FakeHub
from tests.fakes.server import wait_for
from tests.support.terminal import Terminal
from tests.support.world import ROOT, World
from tutee.processes import model_choice

FORMAT_1 = ROOT / "tests/fixtures/format-1-store"


@pytest.fixture
def fake_hub(tiny):
    hub = FakeHub()
    hub.models = dict.fromkeys(MODEL_SIZES.values(), Path(tiny["model"]))
    hub.models |= dict.fromkeys(DEFAULT_ENCODERS, Path(tiny["encoder"]))
    yield hub
    hub.close()


@pytest.fixture
def newcomer(folder, tiny, fake_hub, monkeypatch):
    """A machine with an empty cache of models, whose .env names the hub."""
    for name in ("HF_ENDPOINT", "HF_TOKEN", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.setenv(name, "")
    (folder / ".env").write_text(f"HF_ENDPOINT={fake_hub.url}\nHF_TOKEN={TOKEN}\nHF_HOME={folder}/hub\n")
    fake_hub.gated = set(fake_hub.models)
    with World(folder, **tiny | {"model": "", "encoder": ""}) as world:
        yield world


def test_a_piped_first_start_says_what_it_chose_and_keeps_its_input(newcomer, fake_hub):
    first = newcomer.run("chat", input="small\nHi there\nsmall\n")
    size, name = re.match(r"tutee chose the model (\w+) \((\S+)\) .* will download \d\.\d GB", first.stderr).groups()
    assert "set TUTEE_MODEL" in first.stderr and "small is enough" in first.stderr and first.stderr.count("\n") == 2
    assert "1. Hi there   (taught)" in first.stdout
    assert fake_hub.weights_downloaded() == [*DEFAULT_ENCODERS, MODEL_SIZES[size]] and MODEL_SIZES[size].endswith(name)
    assert newcomer.store.app.work.model_choice.stored() == size


def test_a_terminal_is_asked_and_sees_the_download(newcomer, fake_hub):
    download = fake_hub.hold(MODEL_SIZES["medium"])
    terminal = Terminal(newcomer, "chat")
    assert "Enough for a help desk" in terminal.sees("Which model") and not fake_hub.weights_downloaded()
    terminal.types("huge\r")
    terminal.sees("Which model")
    terminal.types("Medium\r")
    terminal.sees("Downloading SmolLM2-1.7B-Instruct")
    assert "downloading SmolLM2-1.7B-Instruct" in newcomer.run("status").stdout
    download.set()
    terminal.types("Hello\r")
    terminal.sees("Reply 1-5")
    assert newcomer.store.app.work.model_choice.stored() == "medium"


def test_a_helpdesk_is_imported_and_asked_while_the_backbone_downloads(newcomer, fake_hub):
    for name in MODEL_SIZES.values():
        fake_hub.hold(name)
    (newcomer.folder / "faq.csv").write_text("question,answer\nWifi?,hunter2\nFax?,Room 3\n")
    imported = newcomer.run("import", "faq.csv", "--persona", "faq", "--kind", "helpdesk")
    assert imported.returncode == 0 and "learned 2 lessons" in imported.stdout
    assert not list(newcomer.folder.rglob("*.incomplete"))

    newcomer.run("assign", "--persona", "faq", "--to", "slack:T1")
    up = newcomer.spawn("up", telegram_token="")
    wait_for(lambda: "is connected" in up.log.read_text() and "Downloading SmolLM" in up.log.read_text(), 300)
    assert "hunter2" in newcomer.slack_user().says("Wifi?")
    assert not any(words in up.log.read_text() for words in ("is ready", "chose the model", TOKEN, "unauthenticated"))
    up.terminate()
    assert up.wait(60) == 0


def test_a_terminal_is_not_asked_while_the_input_is_piped(newcomer, fake_hub):
    fake_hub.models = {DEFAULT_ENCODERS[1]: fake_hub.models[DEFAULT_ENCODERS[1]]}  # so that the command ends soon
    terminal = Terminal(newcomer, "chat", env=newcomer.environment(encoder=DEFAULT_ENCODERS[1]), stdin=subprocess.PIPE)
    shown = terminal.sees("neither a folder nor a model")
    assert "tutee chose the model" in shown and "Which model" not in shown


@pytest.fixture
def starts(store, tiny, monkeypatch):
    """Gives the size that a start on a large machine runs, with some settings."""
    monkeypatch.setattr(model_choice, "examine_device", lambda _: Device("cpu", "2", is_compiled=True))
    monkeypatch.setattr(model_choice.sizes, "largest_that_fits", lambda *_: "large")
    monkeypatch.setattr(model_choice.sizes, "memory_bytes", lambda: 16e9)

    def start(**settings):
        store.app.migrate()
        given = Settings(_env_file=None, **tiny | {"model": "auto"} | settings)
        model = model_choice.settle_model(store.app, given).model
        return model_choice.size_of(model) or model

    return start


def test_the_choice_is_made_once_and_a_named_model_only_overrides_it(starts, monkeypatch, capsys):
    assert starts() == "large" and "tutee chose" in capsys.readouterr().err
    monkeypatch.setattr(model_choice.sizes, "largest_that_fits", lambda *_: "small")
    assert [starts(model="AUTO"), starts(model="medium"), starts()] == ["large", "medium", "large"]
    assert capsys.readouterr() == ("", "")


def test_a_first_start_with_a_named_size_is_a_choice_too(starts, tiny):
    assert [starts(model=tiny["model"]), starts(model="medium"), starts()] == [tiny["model"], "medium", "medium"]


def test_a_named_size_that_cannot_fit_is_not_kept(starts, store, monkeypatch):
    monkeypatch.setattr(model_choice.sizes, "memory_bytes", lambda: 3e9)
    assert starts(model="large") == "large" and store.app.work.model_choice.stored() is None


def test_auto_joins_a_running_worker(starts, store):
    starts()
    store.app.work.roster.beat(WorkerInfo("1", "host", {"TUTEE_MODEL": "SmolLM2-1.7B-Instruct"}))
    assert starts() == "medium"


def test_of_two_first_starts_the_earlier_one_decides(store):
    store.app.migrate()
    assert [store.app.work.model_choice.settle(size) for size in ("small", "large")] == ["small", "small"]


def test_data_of_the_first_release_keeps_its_model(starts, store):
    for line in (FORMAT_1 / "redis.jsonl").read_text().splitlines():
        store.client.execute_command(*json.loads(line))
    assert starts() == "small"


def test_a_backup_brings_its_model_along(starts, store, tmp_path):
    starts(model="medium")
    store.app.backups.back_up(tmp_path / "backup")
    store.app.backups.restore(FORMAT_1 / "backup.tutee", overwrite=True)
    assert starts() == "small"
    store.app.backups.restore(tmp_path / "backup", overwrite=True)
    assert starts() == "medium"


def test_the_papers_learning_takes_the_trained_seq2seq(starts, store, tmp_path):
    with pytest.raises(TuteeError, match="tutee train"):
        starts(learning="paper", data_dir=tmp_path)
    (tmp_path / "seq2seq").mkdir()
    (tmp_path / "seq2seq/config.json").touch()
    assert starts(learning="paper", data_dir=tmp_path) == str(tmp_path / "seq2seq")
    assert store.app.work.model_choice.stored() is None


def test_a_model_server_leaves_the_choice_open(starts, store):
    assert starts(model_url="http://127.0.0.1:1/v1") == "auto" and store.app.work.model_choice.stored() is None


def test_from_python_auto_is_small(tiny, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    folders = {MODEL_SIZES["small"]: tiny["model"], tiny["encoder"]: tiny["encoder"]}
    monkeypatch.setattr(shared_models, "locate", lambda name, _: Path(folders.pop(name)))
    tutee.load(**tiny | {"model": "auto"})
    assert not folders
