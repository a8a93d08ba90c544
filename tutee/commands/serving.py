"""The commands that run until they are stopped, and `tutee invite`."""

import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from bots.adapter import Platform
from bots.registry import PLATFORMS
from core.app.application import Application
from core.errors import TuteeError
from core.settings import Settings, load_settings
from tutee.processes.children import follow_parent
from tutee.processes.runtime import running, serve_metrics, with_settled_model
from tutee.questions import has_person

# Under `tutee up`, each role serves its metrics on the port after that of the role before it.
ROLES = ("worker", *(platform.name for platform in PLATFORMS))


def up() -> None:
    settings = load_settings()
    if has_person() and not _has_all_tokens_of_a_bot(settings):
        from tutee.commands.first_run import ask_for_tokens

        ask_for_tokens(settings)
        settings = load_settings()
    if not (bots := [platform.name for platform in PLATFORMS if platform.has_token(settings)]):
        raise TuteeError(
            "No bot has a token: set TUTEE_TELEGRAM_TOKEN (from @BotFather) or the two Slack tokens in .env, "
            "or try `tutee chat`."
        )
    _end_well_on_sigterm()
    with running(settings, ["worker", *bots]):
        threading.Event().wait()


def _has_all_tokens_of_a_bot(settings: Settings) -> bool:
    started = (platform for platform in PLATFORMS if platform.has_token(settings))
    return any(all(getattr(settings, token.setting) for token in platform.tokens()) for platform in started)


def _end_well_on_sigterm() -> None:
    """Exit with 0 on SIGTERM, since being stopped is no failure for a service."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


@contextmanager
def _role(name: str, settings: Settings, child: bool) -> Iterator[Application]:
    _end_well_on_sigterm()
    if child:
        follow_parent()
    with running(settings, only_reads=child and name == "worker") as app:  # Its parent knows whether lessons come.
        serve_metrics(settings, ROLES.index(name) if child else 0)
        yield app


def worker(child: bool, worker_id: str) -> None:
    from workers.worker import describe, run

    settings = load_settings()
    with _role("worker", settings, child) as app:
        settings = with_settled_model(app, settings)
        app.work.roster.check_agreement(describe(settings))
        app.set_learning(settings.learning)
        run(app.work, settings, worker_id)


def bot(platform: Platform, child: bool) -> None:
    settings, module = load_settings(), platform.load()
    module.check_settings(settings)
    with _role(platform.name, settings, child) as app:
        module.run(app, settings, prints_to_log=not (child or sys.stdout.isatty()))


def invite() -> None:
    from bots.telegram.bot import invitation

    settings = load_settings()
    with running(settings) as app:
        print(invitation(app, settings))


def assign(name: str, team: str, undo: bool) -> None:
    if not re.fullmatch(rf"({'|'.join(platform.name for platform in PLATFORMS)}):[\w-]+", team):
        raise TuteeError(f"--to takes an id such as slack:T0123. Send `/persona {name}` there, and the bot names it.")
    with running(load_settings()) as app:
        app.operator.assign(name, team, undo=undo)
    print(f'{team} no longer has "{name}".' if undo else f'The chats of {team} now use "{name}", unless they switch.')
