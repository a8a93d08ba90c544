"""The `tutee` command as a person runs it, mostly on its private Redis."""

import json
import re
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from core.settings import Settings
from tests.fakes.server import wait_for
from tests.support.terminal import Terminal
from tests.support.world import ROOT, TUTEE, World, free_port


@pytest.fixture
def laptop(folder, tiny):
    with World(folder, private=True, **tiny) as world:
        yield world
        for process in running_in(folder):
            process.kill()


def running_in(folder):
    """The processes that this test's commands started: they all work in its folder."""
    return [each for each in psutil.process_iter(["cwd"]) if (each.info["cwd"] or "").startswith(str(folder))]


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def first_candidates(output):
    return [json.loads(line)["candidates"][0] for line in output.splitlines()]


def chatting(world):
    terminal = Terminal(world, "chat")
    terminal.sees("you:")
    return terminal


@pytest.mark.parametrize("ending", ["ctrl-c", "kill the command", "kill everything"])
def test_a_lesson_outlives_any_ending_and_no_process_does(laptop, ending):
    terminal = chatting(laptop)
    terminal.types("When is standup?\r")
    terminal.sees("Reply 1-5")
    terminal.types("9:30 on weekdays\r")
    terminal.sees("(learned)")
    assert (laptop.folder / "data").stat().st_mode & 0o077 == 0

    if ending == "ctrl-c":
        terminal.types("\x03")
    for process in {"kill the command": [terminal.process], "kill everything": running_in(laptop.folder)}.get(
        ending, []
    ):
        process.kill()
    terminal.process.wait(60)
    wait_for(lambda: not running_in(laptop.folder))

    again = laptop.run("chat", input="when is standup\n")
    assert again.stdout.startswith("tutee: 1. 9:30 on weekdays   (taught)\n")
    assert running_in(laptop.folder) == []


def test_a_command_whose_worker_goes_away_starts_another(laptop):
    first, second = chatting(laptop), chatting(laptop)
    assert len(laptop.store.workers()) == 1
    first.types("\x04")
    assert first.process.wait(60) == 0
    second.types("Hello\r")
    second.sees("Reply 1-5")
    second.types("\x04")
    second.process.wait(60)
    assert running_in(laptop.folder) == []


def test_up_restarts_what_dies_and_stops_it_all_on_ctrl_c(laptop):
    up = laptop.spawn("up")
    ada = laptop.telegram_user()
    wait_for(lambda: all(words in up.log.read_text() for words in ("is ready", "is running", "is connected")))
    ada.teaches("Hello", "Hi there")
    for child in psutil.Process(up.pid).children():
        child.kill()
    wait_for(lambda: up.log.read_text().count("is ready") == 2)
    assert ada.says("Hello").taught == ["Hi there"]
    up.send_signal(signal.SIGINT)
    up.wait(60)
    assert running_in(laptop.folder) == [] and "Traceback" not in up.log.read_text()


def test_import_ask_and_export(live, folder):
    name = f"faq{live.new_id()}"
    faq = write_lines(
        folder / "faq.jsonl", {"message": "Wifi?", "reply": "hunter2\n🔑"}, {"Message": "Price?", "Reply": 1.50}
    )
    assert live.run("import", faq, "--persona", name).stdout.startswith(f'"{name}" learned 2 lessons.\n')
    assert "learned 0 lessons" in live.run("import", faq, "--persona", name).stdout

    asked = live.run("ask", "--persona", name, "--json", input="wifi\n\n/undo\n2\nPRICE\n").stdout
    assert [json.loads(line)["message"] for line in asked.splitlines()] == ["wifi", "/undo", "2", "PRICE"]
    assert first_candidates(asked)[::3] == [{"text": "hunter2\n🔑", "taught": True}, {"text": "1.5", "taught": True}]
    assert live.run("ask", "--persona", name, "price").stdout.startswith("1. 1.5   (taught)\n2. ")

    (folder / "out.jsonl").write_text(live.run("export", "--persona", name).stdout)
    live.run("import", folder / "out.jsonl", "--persona", f"copy{name}")
    assert live.lessons(f"copy{name}") == live.lessons(name) and len(live.lessons(name)) == 2

    (folder / "all.jsonl").write_text(live.run("export").stdout)
    assert "several personas" in live.run("import", folder / "all.jsonl", "--persona", "merged").stderr


def test_an_import_says_what_it_skipped_and_is_undone_as_one(live, folder):
    name = f"faq{live.new_id()}"
    first = write_lines(folder / "first.jsonl", {"persona": "a", "description": "Dry.", "message": "Hi", "reply": "Yo"})
    live.run("import", first, "--persona", name)
    (folder / "faq.csv").write_text("q;a\nSum?;=1+1\nWifi?;\nAgent?;007\n")
    done = live.run("import", "--persona", name, "--message-column", "q", "--reply-column", "a", folder / "faq.csv")
    assert done.stdout.splitlines() == [
        f'"{name}" learned 2 lessons.',
        "Skipped 1. No reply: 1 (row 3).",
        f"To take this import back: tutee import --undo --persona {name}",
    ]
    assert f""""{name}","Sum?","'=1+1",""" in live.run("export", "--persona", name, "--format", "csv").stdout

    assert "forgot the 2 lessons" in live.run("import", "--undo", "--persona", name).stdout
    left = json.loads(live.run("export", "--persona", name).stdout)
    assert (left["reply"], left["description"]) == ("Yo", "Dry.")


def test_a_sheet_is_tried_and_then_synced(live, folder):
    name, sheet = f"faq{live.new_id()}", folder / "faq.csv"
    sheet.write_text("question,answer\nWifi?,hunter2\nFax?,Room 3\n")
    assert "would become a helpdesk" in live.run("import", sheet, "--persona", name, "--dry-run").stdout
    assert "helpdesk" not in live.run("import", sheet, "--persona", name, "--kind", "character").stdout
    sheet.write_text("question,answer\nWifi?,swordfish\n")
    assert live.run("import", sheet, "--persona", name, "--sync").stdout.splitlines()[:-1] == [
        f'"{name}" learned 1 lesson.',
        "Changed the answer to 1 question:",
        "• Wifi? → swordfish",
        "Retired 1 answer that the file no longer holds:",
        "• Fax? → Room 3",
    ]


def test_a_chat_exports_secrets_are_counted_and_kept_only_on_request(live, folder):
    talk = ["Eve: Tea?", "Ada: Yes", "Eve: Number?", "Ada: 07700 900456"]
    (folder / "chat.txt").write_text("".join(f"09/03/2024, 08:15 - {line}\n" for line in talk))
    command, persona = ("import", folder / "chat.txt", "--speaker", "Ada"), ("--persona", f"ada{live.new_id()}")
    for more in (["--dry-run"], persona):
        assert "--keep-secrets keeps them): 1." in live.run(*command, *more).stdout
    assert "learned 1 lesson. It had the other 1" in live.run(*command, *persona, "--keep-secrets").stdout


def test_a_dry_run_starts_nothing_and_a_file_cannot_drive_the_terminal(laptop):
    (laptop.folder / "faq.csv").write_text("question,answer\nHi,\x1b[2JYo\n")
    assert laptop.run("import", "faq.csv", "--dry-run").stdout == "CSV: 1 lesson.\nHi\n  → \ufffd[2JYo\n"
    (laptop.folder / "faq.csv").write_text("\x1b[2Ja,b\n")
    assert "it has: \ufffd[2Ja, b" in laptop.run("import", "faq.csv", "--dry-run").stderr
    assert not (laptop.folder / "data").exists()


def test_the_command_line_reaches_other_owners_by_the_name_that_status_lists(live):
    ada = live.telegram_user()
    ada.teaches("Hello", "Hi there")
    status = live.run("status", "--json")
    report = json.loads(status.stdout)
    assert status.returncode == 0 and {"name": ada.persona_name, "lessons": 1} in report["personas"]
    assert [(each["device"], each["model"]) for each in report["workers"]] == [("cpu", "backbone")]
    assert json.loads(live.run("export", "--persona", ada.persona_name).stdout)["reply"] == "Hi there"


def test_status_starts_nothing(laptop):
    result = laptop.run("status")
    assert result.returncode == 1 and "not running" in result.stdout
    assert not (laptop.folder / "data").exists()


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["chat"], {"candidates": "many"}, "TUTEE_CANDIDATES"),
        (["telegram"], {"telegram_allowed_users": "@ada"}, "TUTEE_TELEGRAM_ALLOWED_USERS"),
        (["telegram"], {"telegram_token": ""}, "TUTEE_TELEGRAM_TOKEN"),
        (["up"], {"telegram_token": "", "slack_bot_token": "", "slack_app_token": ""}, "No bot has a token"),
        (["chat"], {"redis_url": "redis://:secret-password@127.0.0.1:{port}"}, "TUTEE_REDIS_URL"),
        (["chat"], {"redis_url": "secret-password"}, "TUTEE_REDIS_URL"),
        (["chat"], {"model": "/no/such/folder"}, "TUTEE_MODEL"),
        (["chat"], {"device": "cuda:99"}, "TUTEE_DEVICE"),
        (["ask", "--persona", "nobody", "Hello"], {}, 'no persona "nobody"'),
        (["import", "missing.jsonl", "--persona", "faq"], {}, "missing.jsonl cannot be read"),
        (["import", "faq.csv"], {}, "--persona"),
        (["import", "faq.csv", "--undo", "--persona", "faq"], {}, "no file"),
    ],
)
def test_bad_input_ends_in_one_sentence(laptop, arguments, settings, cause):
    settings = {name: value.format(port=free_port()) for name, value in settings.items()}
    result = laptop.run(*arguments, input="Hello\n", **settings)
    (sentence,) = result.stderr.splitlines()
    assert result.returncode == 2 and cause in sentence and "secret" not in sentence
    assert running_in(laptop.folder) == []


def test_taught_text_cannot_drive_the_terminal(live):
    output = live.run("chat", "--persona", f"p{live.new_id()}", input="Hello\n\x1b[2J[bold]Hi\n").stdout
    assert "[2J[bold]Hi   (learned)" in output and "\x1b" not in output


def test_only_a_worker_at_work_imports_torch():
    modules = "tutee.cli, bots.telegram.bot, bots.slack.bot, "
    modules += "tutee.commands.serving, tutee.commands.talking, tutee.commands.transfer"
    assert (
        subprocess.run(
            [sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)"], cwd=ROOT
        ).returncode
        == 0
    )


def test_the_example_file_has_every_setting_and_gives_the_defaults():
    example = ROOT / ".env.example"
    assert {name.lower() for name in re.findall(r"(?m)^TUTEE_(\w+)=", example.read_text())} == set(
        Settings.model_fields
    )
    assert Settings(_env_file=example) == Settings(_env_file=None)


def test_a_worker_that_keeps_dying_as_it_loads_ends_the_command(laptop):
    chat = subprocess.Popen(
        [*TUTEE, "chat"],
        env=laptop.environment(),
        cwd=laptop.folder,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )

    def kill_workers():
        with suppress(psutil.Error):
            for child in psutil.Process(chat.pid).children():
                if "worker" in child.cmdline():
                    child.kill()
        return chat.poll() is not None

    wait_for(kill_workers, pause=0.05)
    assert chat.returncode == 2 and "keeps ending with code -9" in chat.stderr.read()


def test_an_interrupted_command_does_not_report_success(world):
    write_lines(world.folder / "faq.jsonl", {"message": "Hello", "reply": "Hi"})
    command = world.spawn("import", [*TUTEE, "import", "faq.jsonl", "--persona", "faq"])
    wait_for(world.store.personas)
    command.terminate()
    assert command.wait(60) == 128 + signal.SIGTERM
