"""What the reference of version 0.1.0 shows still works. `test_migration.py` covers the data that it stored."""

import json

import pytest
import typer

import tutee
from core.settings import Settings
from tests.support.world import ROOT
from tutee.cli import app

SEQ2SEQ = ROOT / "tests/fixtures/released-seq2seq"
READING = "--speaker --message-column --reply-column --sheet --encoding"
OPTIONS = {
    "chat": "--persona",
    "ask": "--persona --json",
    "import": f"--persona --dry-run --undo {READING}",
    "export": "--persona --format",
    "train": f"--chat --out --minutes --batch-size --units --seed {READING}",
    "status": "--json --role",
    "restore": "--overwrite",
} | dict.fromkeys(("up", "telegram", "slack", "worker", "invite", "backup"), "")
SETTINGS = """telegram_token telegram_allowed_users telegram_api_url slack_bot_token slack_app_token slack_api_url model
encoder learning learning_rate device threads candidates shuffle max_tokens data_dir redis_url log_level metrics_port
metrics_host pacing"""

# Each chat command, or a message that prepares for one, with words from the bot's answer.
# The commands for teams, files and invitations are in test_roles.py and test_migration.py.
CONVERSATION = [
    ("/start", "I learn from you"),
    ("/help", "undo"),
    ("/persona new NAME-a", "Made"),
    ("/persona create NAME-b", "Made"),
    ("/persona list", "NAME-a"),
    ("/persona use NAME-a", 'now uses "NAME-a"'),
    ("/persona switch NAME-b", 'now uses "NAME-b"'),
    ("/persona NAME-a", 'now uses "NAME-a"'),
    ("/persona rename NAME-b NAME-c", 'is now "NAME-c"'),
    ("/persona rename NAME-d", 'is now "NAME-d"'),
    ("/persona delete NAME-c", "cannot be undone"),
    ("/persona describe A pirate.", "new description"),
    ("/persona describe -", "no description"),
    ("/persona lock", "is locked"),
    ("/persona unlock", "Unlocked"),
    ("/persona share use", "/persona join"),
    ("/persona unshare", "Revoked 1 code"),
    ("/teach", "I will offer"),
    ("when is lunch", "5. "),
    ("At noon.", "At noon.   (learned)"),
    ("where is the cat", "5. "),
    ("３", "(learned)"),
    ("/undo", "Forgot lesson 2"),
    ("who has the book", "5. "),
    ("/ask how is the film", "5. "),
    ("/skip", "Skipped"),
    ("how is the music", "5. "),
    ("what about rain", "(learned)"),
    ("/next", "5. "),
    ("0", "Skipped"),
    ("/auto", "when sure"),
    ("when is lunch", "At noon."),
    ("/talk", "just answer"),
    ("why the train", ""),
    ("/good", "Kept as lesson"),
    ("/improve", "5. "),
    ("/skip", "Skipped"),
    ("what about pizza", ""),
    ("/bad", "5. "),
    ("/skip", "Skipped"),
    ("/drill", "Someone says"),
    ("/drill stop", "drill is over"),
    ("/lessons lunch page 1", "when is lunch → At noon."),
    ("/stats", "first candidate"),
    ("/import", "--"),
    ("/undo import", "no import to undo"),
    ("/forget 1", "Forgot lesson 1"),
    ("/forget all", "cannot be undone"),
    ("/erase", "Erase everything of yours"),
]


def test_the_command_line_keeps_its_commands_and_options():
    commands = typer.main.get_command(app).commands
    for name, options in OPTIONS.items():
        assert set(options.split()) <= {each for parameter in commands[name].params for each in parameter.opts}


def test_the_settings_keep_their_names():
    assert set(SETTINGS.split()) <= Settings.model_fields.keys()


def test_the_chat_commands_do_what_they_did(ada):
    name = f"old{ada.world.new_id()}"
    for line, words in CONVERSATION:
        typed = line.replace("NAME", name)
        screen = ada.command(typed[1:]) if typed.startswith("/") else ada.says(typed)
        assert screen.text and words.replace("NAME", name) in screen, (line, screen.text)


@pytest.mark.parametrize("learning", ["paper", "voice"])
def test_a_trained_seq2seq_gives_the_same_candidates_and_goes_on_learning(tiny, learning):
    persona = tutee.load(model=str(SEQ2SEQ), encoder=tiny["encoder"], learning=learning, device="cpu")
    for message, candidates in json.loads((SEQ2SEQ / "offers.json").read_text()).items():
        assert [each.text for each in persona.propose(message)] == candidates
    for _ in range(60):
        persona.teach("Do you like tea?", "Today rain forever!")
    assert persona.propose("Do you like tea?")[0].text == "Today rain forever!"
