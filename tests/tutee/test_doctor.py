"""`tutee doctor` names each fault with its fix, and no secret."""

import json
import logging
import os
import shutil
from types import SimpleNamespace

import pytest

from core.model import hub
from core.model.setup import sizes
from core.model.setup.machine import Device
from tests.fakes.model_server import MODEL, FakeModelServer
from tests.support.tiny import save_compilable_backbone
from tests.support.world import ROOT, World, everything_in, free_port
from tutee.doctor import models, report

FAST = Device("cpu", "2.13", is_compiled=True)


@pytest.fixture
def doctor(world, monkeypatch, capsys):
    """Runs the doctor in this process, without its slow look at the device. Gives the lines of each level."""
    monkeypatch.chdir(world.folder)
    monkeypatch.setattr(models, "examine_device", lambda *_: FAST)

    def run(**settings):
        monkeypatch.setattr(os, "environ", world.environment(**settings))
        works = report.run()
        logging.disable(logging.NOTSET)
        output, errors = capsys.readouterr()
        assert "secret" not in output and not errors
        found = {level: [x for x in output.splitlines() if x.startswith(level)] for level in ("warning", "failed")}
        assert works == (not found["failed"])
        return SimpleNamespace(output=output, **found)

    return run


def test_a_new_laptop_passes_and_no_message_is_taken(folder, tiny):
    with World(folder, private=True, **tiny | {"model": save_compilable_backbone(folder / "model")}) as laptop:
        result = laptop.run("doctor")
        assert (result.returncode, result.stderr) == (0, "") and result.stdout.endswith("\ntutee should work.\n")
        assert all(words in result.stdout for words in ("private Redis", "fast path", "@tutee_bot", "workspace T1"))
        assert not laptop.telegram.called("getUpdates") and not laptop.slack.sockets


def test_a_missing_device_fails_and_the_other_checks_go_on(world):
    result = world.run("doctor", device="cuda:99")
    assert result.returncode == 1 and "set TUTEE_DEVICE" in result.stdout and "@tutee_bot" in result.stdout


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"candidates": "secret"}, "TUTEE_CANDIDATES"),
        ({"redis_url": "redis://:secret@127.0.0.1:{port}"}, "TUTEE_REDIS_URL"),
        ({"redis_url": "", "data_dir": "/dev/null/data"}, "TUTEE_DATA_DIR"),
        ({"model": "/no/such/folder"}, "TUTEE_MODEL"),
        ({"model": "auto", "learning": "paper"}, "tutee train"),
        ({"encoder": "."}, "TUTEE_ENCODER"),
        ({"model_url": "http://ada:secret@127.0.0.1:{port}/v1"}, "TUTEE_MODEL_URL"),
        ({"telegram_token": "1:secret-but-wrong"}, "@BotFather"),
        ({"telegram_token": "a secret"}, "@BotFather"),
        ({"telegram_api_url": "http://127.0.0.1:{port}"}, "TUTEE_TELEGRAM_API_URL"),
        ({"slack_bot_token": "xoxb-secret-but-wrong"}, "TUTEE_SLACK_BOT_TOKEN"),
        ({"slack_app_token": "xapp-secret-but-wrong"}, "TUTEE_SLACK_APP_TOKEN"),
        ({"slack_app_token": ""}, "TUTEE_SLACK_APP_TOKEN"),
    ],
)
def test_one_fault_is_one_line_with_its_fix(doctor, settings, fix):
    (line,) = doctor(**{name: value.format(port=free_port()) for name, value in settings.items()}).failed
    assert fix in line


def test_a_slack_that_is_down_is_not_taken_for_a_wrong_token(doctor, world):
    world.slack.fail("auth.test", 503)
    (line,) = doctor().failed
    assert "cannot be reached" in line


def test_a_webhook_and_missing_scopes_are_found(doctor, world):
    world.telegram.webhook = "https://example.org/secret"
    world.slack.scopes -= {"chat:write", "channels:read"}
    found = doctor()
    assert "deleteWebhook" in found.failed[0] and "chat:write" in found.failed[1] and len(found.failed) == 2
    assert "channels:read" in found.warning[0]


def test_no_token_is_no_fault_and_a_misspelt_setting_is_a_warning(doctor, world):
    (world.folder / ".env").write_text("TUTEE_TELEGRAM_TOKN=secret\n")
    found = doctor(telegram_token="", slack_bot_token="", slack_app_token="")
    assert not found.failed and found.warning[0].endswith("rename it to TUTEE_TELEGRAM_TOKEN.")


def test_a_model_server_is_asked_with_its_key(doctor):
    server = FakeModelServer()
    server.key = "secret-key"
    assert "TUTEE_MODEL_KEY" in doctor(model="", model_url=server.root, model_key="secret-but-wrong").failed[0]
    found = doctor(model="", model_url=server.root, model_key=server.key)
    assert not found.failed and MODEL in found.output
    server.close()


@pytest.fixture
def nothing_downloaded(monkeypatch, tmp_path):
    def inspect(settings):
        size = sizes.WEIGHT_BYTES[models.size_of(settings.model)]
        return hub.ModelFiles(tmp_path, size, SimpleNamespace(missing={"model.safetensors": size}))

    monkeypatch.setattr(models, "inspect_model", inspect)


@pytest.mark.usefixtures("nothing_downloaded")
def test_too_little_memory_or_disk_for_the_model_fails(doctor, monkeypatch):
    monkeypatch.setattr(models, "memory_bytes", lambda: 4e9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=6e9))
    memory, disk = doctor(model="large").failed
    assert "4.2 GB of the 4.0 GB" in memory and "6.0 GB free" in disk and "smaller model" in memory
    assert not doctor(model="small").failed


@pytest.mark.usefixtures("nothing_downloaded")
def test_a_slow_path_is_a_warning(doctor, monkeypatch):
    monkeypatch.setattr(models, "examine_device", lambda *_: Device("cpu", "2", why_slow="this processor has no AVX2"))
    found = doctor(model="auto")
    assert "small (SmolLM2-360M-Instruct), which the first start would choose" in found.output
    assert "no AVX2" in found.warning[0]


@pytest.mark.usefixtures("nothing_downloaded")
def test_data_of_the_first_release_is_looked_at_and_left_alone(doctor, world):
    for line in (ROOT / "tests/fixtures/format-1-store/redis.jsonl").read_text().splitlines():
        world.store.client.execute_command(*json.loads(line))
    before = sorted(everything_in(world.store.client).splitlines())
    assert "small (SmolLM2-360M-Instruct), which this installation keeps" in doctor(model="auto").output
    assert sorted(everything_in(world.store.client).splitlines()) == before
