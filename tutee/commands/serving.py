"""The commands that run until they are stopped, and `tutee invite`."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from core.app.work.services import WorkerServices
from core.errors import TuteeError
from core.settings import Settings, load_settings
from core.store.store import Store
from tutee.processes.children import follow_parent
from tutee.processes.runtime import running, serve_metrics

ROLES = ("worker", "telegram", "slack")  # under `tutee up`, each serves metrics on the port after the one before


def up() -> None:
    settings = load_settings()
    tokens = {"telegram": settings.telegram_token, "slack": settings.slack_bot_token or settings.slack_app_token}
    if not (bots := [role for role, token in tokens.items() if token]):
        raise TuteeError(
            "No bot has a token: set TUTEE_TELEGRAM_TOKEN (from @BotFather) or the two Slack tokens in .env, "
            "or try `tutee chat`."
        )
    _end_well_on_sigterm()
    with running(settings, ["worker", *bots]):
        threading.Event().wait()


def _end_well_on_sigterm() -> None:
    """For a service, unlike a backup, being stopped is no failure."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


@contextmanager
def _role(name: str, settings: Settings, child: bool) -> Iterator[Store]:
    _end_well_on_sigterm()
    if child:
        follow_parent()
    with running(settings) as store:
        serve_metrics(settings, ROLES.index(name) if child else 0)
        yield store


def worker(child: bool, worker_id: str) -> None:
    from workers.worker import run

    settings = load_settings()
    with _role("worker", settings, child) as store:
        run(WorkerServices(store), settings, worker_id)


def telegram(child: bool) -> None:
    from bots.telegram import api, bot

    settings = load_settings()
    api.need_token(settings)
    with _role("telegram", settings, child) as store:
        bot.run(store, settings)


def slack(child: bool) -> None:
    from bots.slack.bot import need_tokens, run

    settings = load_settings()
    need_tokens(settings)
    with _role("slack", settings, child) as store:
        run(store, settings)


def invite() -> None:
    from bots.telegram import bot

    settings = load_settings()
    with running(settings) as store:
        print(bot.invitation(store, settings))
