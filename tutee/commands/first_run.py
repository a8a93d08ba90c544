"""Walks a person through getting a bot's tokens, checks each one, and writes them to .env."""

import logging
import shutil
from pathlib import Path

from dotenv import set_key
from pydantic import SecretStr

from bots.adapter import Token
from bots.registry import PLATFORMS
from bots.text import printable
from core.errors import TuteeError
from core.settings import ENV_FILE, Settings
from tutee.doctor.report import with_errors
from tutee.questions import ask_choice, ask_secret, say

EXAMPLE_FILE = ".env.example"


def ask_for_tokens(settings: Settings) -> None:
    """Ask on the terminal for one platform's tokens, or for those that it still lacks, and save each that works."""
    platforms = {platform.name: platform for platform in PLATFORMS}
    if not (name := next((each.name for each in PLATFORMS if each.has_token(settings)), None)):
        say("No bot has a token yet. Getting one takes a few minutes, and `tutee chat` needs none.")
        name = ask_choice("Where is the bot to run", list(platforms), default=PLATFORMS[0].name)
    steps = 0
    for token in (each for each in platforms[name].tokens() if not getattr(settings, each.setting)):
        say()
        for step in token.steps:
            say(f"  {(steps := steps + 1)}. {step}")
        say()
        _save(token, _ask_until_it_works(token, settings))
        say(f"Saved it in {Path(ENV_FILE).absolute()}, which only you can read.")
    say()


def _ask_until_it_works(token: Token, settings: Settings) -> str:
    logging.disable()  # A library's log can quote a token.
    try:
        while typed := ask_secret("Paste the token, which stays hidden").strip(" \t'\""):
            findings = list(with_errors(token.check(settings.model_copy(update={token.setting: SecretStr(typed)}))))
            for finding in findings:
                say(printable(finding.text))
            if not any(finding.level == "failed" for finding in findings):
                return typed
    finally:
        logging.disable(logging.NOTSET)
    raise TuteeError(f"No token was given: run this again, or set {token.variable} in {ENV_FILE}.")


def _save(token: Token, value: str) -> None:
    """Set a token in .env, and keep all else that is in it. A new file starts as a copy of the example."""
    path = Path(ENV_FILE).resolve()
    try:
        if not path.exists() and Path(EXAMPLE_FILE).exists():
            shutil.copyfile(EXAMPLE_FILE, path)
        path.touch()
        path.chmod(0o600)
        set_key(path, token.variable, value, quote_mode="never")
    except OSError as error:
        raise TuteeError(f"{path} cannot be written ({error.strerror}): set {token.variable} yourself.") from None
