"""What comes before the first start: the check of the platform, the installation, and getting a token."""

import os
import platform
import shutil
import subprocess
import sys

import pytest
from dotenv import dotenv_values

from tests.fakes import slack, telegram
from tests.support.terminal import Terminal
from tests.support.world import ROOT
from tutee import platform_check

NO_TOKENS = {"telegram_token": "", "slack_bot_token": "", "slack_app_token": ""}
PASTE = "stays hidden: "


def test_up_without_a_token_gets_one_checks_it_saves_it_and_starts(world):
    shutil.copy(ROOT / ".env.example", world.folder)
    terminal = Terminal(world, "up", env=world.environment(**NO_TOKENS))
    terminal.sees("Where is the bot to run")
    terminal.types("\r")
    assert "/newbot" in terminal.sees(PASTE)
    terminal.types("123456:secret-but-wrong\r")
    assert "rejected" in terminal.sees(PASTE) and not (world.folder / ".env").exists()
    terminal.types(f" {telegram.TOKEN} \r")
    shown = terminal.sees("https://t.me/tutee_bot?start=")
    assert "@tutee_bot" in shown and "secret" not in shown

    saved = world.folder / ".env"
    filled_in = (ROOT / ".env.example").read_text().replace("TELEGRAM_TOKEN=", f"TELEGRAM_TOKEN={telegram.TOKEN}")
    assert saved.read_text() == filled_in and saved.stat().st_mode & 0o777 == 0o600


def test_slacks_walk_keeps_the_file_and_goes_on_where_it_ended(world):
    (world.folder / ".env").write_text("\ufeffTUTEE_CANDIDATES=3\r\n# mine\r\nREDIS_PASSWORD=hunter2")
    terminal = Terminal(world, "up", env=world.environment(**NO_TOKENS))
    terminal.sees("Where is the bot to run")
    terminal.types("Slack\r")
    terminal.sees(PASTE)
    terminal.types(f"{slack.BOT_TOKEN}\r")
    assert "Slack needs TUTEE_SLACK_APP_TOKEN" in terminal.sees(PASTE)
    terminal.types(f"{slack.APP_TOKEN}\r")
    terminal.sees(PASTE)
    terminal.types("\r")
    terminal.sees("No token was given")
    assert terminal.process.wait(60) == 2

    terminal = Terminal(world, "up", env=world.environment(**NO_TOKENS))
    assert "xapp" not in terminal.sees(PASTE)
    terminal.types(f"{slack.BOT_TOKEN}\r")
    terminal.sees("Slack bot is connected")
    assert dotenv_values(world.folder / ".env", encoding="utf-8-sig") == {
        "TUTEE_CANDIDATES": "3",
        "REDIS_PASSWORD": "hunter2",
        "TUTEE_SLACK_APP_TOKEN": slack.APP_TOKEN,
        "TUTEE_SLACK_BOT_TOKEN": slack.BOT_TOKEN,
    }


@pytest.mark.parametrize(
    ("python", "system", "processor", "release", "words"),
    [
        ((3, 11), "Linux", "x86_64", "2.28", ""),
        ((3, 14), "Darwin", "arm64", "26", ""),
        ((3, 12), "Darwin", "arm64", "14.0", ""),
        ((3, 15), "Linux", "x86_64", "2.36", "PYTHON=python3."),
        ((3, 9), "Darwin", "arm64", "15.1", "PYTHON=python3."),
        ((3, 12), "Darwin", "x86_64", "15.1", "Intel Macs"),
        ((3, 12), "Darwin", "arm64", "13.6.1", "macOS 14 or newer"),
        ((3, 12), "Linux", "aarch64", "2.17", "glibc 2.28"),
        ((3, 12), "Linux", "x86_64", "", "glibc 2.28"),  # Alpine
        ((3, 12), "Linux", "armv7l", "2.36", "64-bit"),
        ((3, 12), "Windows", "AMD64", "", "WSL"),
    ],
)
def test_a_platform_without_torch_is_named(python, system, processor, release, words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "version_info", python)
        patch.setattr(platform, "system", lambda: system)
        patch.setattr(platform, "machine", lambda: processor)
        patch.setattr(platform, "mac_ver", lambda: (release,))
        patch.setattr(platform, "libc_ver", lambda: ("glibc" if release else "", release))
        problem = platform_check.problem()
    assert words in problem and bool(words) == bool(problem)


def test_make_installs_nothing_with_a_refused_python_and_a_retry_takes_the_new_one(tmp_path):
    def make(python):
        command = ["make", "-C", ROOT, f"{venv}/installed", f"VENV={venv}", f"PYTHON={python}", "PIP=true"]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"MAKEFLAGS": ""})

    venv, too_new = tmp_path / "venv", tmp_path / "python3.15"
    pretend = "import runpy, sys; sys.version_info = (3, 15); runpy.run_path(sys.argv[-1], run_name='__main__')"
    too_new.write_text(f'#!/bin/sh\nexec {sys.executable} -c "{pretend}" "$@"\n')
    too_new.chmod(0o700)
    refused = make(too_new)
    assert refused.returncode and "this is 3.15" in refused.stderr and not venv.exists()

    (venv / "bin").mkdir(parents=True)  # as an installation leaves it that failed later on
    for name in ("python", "python3"):
        (venv / "bin" / name).symlink_to(too_new)
    assert make(sys.executable).returncode == 0 and (venv / "bin/python").resolve() != too_new
