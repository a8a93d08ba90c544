"""Following each tutorial word for word gives what it shows, with the real models and the fake platforms."""

import re

import pytest

from tests.fakes import slack, telegram
from tests.fakes.server import wait_for
from tests.support.transcripts import Conversation, as_lines, as_pattern, blocks_of, matches, steps_of
from tests.support.world import World

pytestmark = pytest.mark.slow
TOKENS = {"xapp-...": slack.APP_TOKEN, "xoxb-...": slack.BOT_TOKEN, "123456:ABC...": telegram.TOKEN}


@pytest.fixture
def laptop(folder):
    """A machine on which only `.env` can name a token."""
    unset = dict.fromkeys(("telegram_token", "telegram_allowed_users", "slack_bot_token", "slack_app_token"), "")
    with World(folder, private=True, model="small", **unset) as world:
        yield world


def start(laptop, page):
    """Write the page's `.env`, run `tutee up`, and return the lines that the page says it prints."""
    settings = blocks_of(page, "dotenv")
    for placeholder, token in TOKENS.items():
        settings = settings.replace(placeholder, token)
    (laptop.folder / ".env").write_text(settings)
    up = laptop.spawn("up")

    def printed(pattern):
        assert up.poll() is None, up.log.read_text()
        return re.search(pattern, up.log.read_text())

    wait_for(lambda: printed("is ready"), 500, pause=0.05)
    return wait_for(lambda: printed(as_pattern(blocks_of(page, "log")) + ".*\n"), pause=0.05)[0]


def follow(page, **people):
    conversation, steps = Conversation(**people), steps_of(page)
    played = [(line, shown, "".join(map(as_lines, conversation.play(line)))) for line, shown in steps]
    wrong = [f"{line}\n{actual}" for line, shown, actual in played if not matches(shown, actual)]
    assert steps and not wrong, "".join(wrong)


def test_a_teams_help_desk(laptop):
    page = "docs/guide/help-desk.md"
    ada = laptop.slack_user(channel="C1", real_name="Ada", is_admin=True)
    start(laptop, page)
    follow(page, Ada=ada, Bob=laptop.slack_user(channel="C1", real_name="Bob"))


def test_a_character_on_telegram(laptop):
    page, ada = "docs/guide/character.md", laptop.telegram_user()
    code = start(laptop, page).strip().rpartition("=")[2]
    assert "You own this bot now" in ada.command(f"start {code}")
    follow(page, Ada=ada)
