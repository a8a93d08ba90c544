"""Checks Python, the names of the settings, and Redis."""

import os
import platform
from collections.abc import Iterator
from contextlib import nullcontext
from difflib import get_close_matches
from importlib.metadata import version
from pathlib import Path

from dotenv import dotenv_values

from core.app.server import Server
from core.findings import Finding
from core.settings import ENV_FILE, Settings
from tutee import platform_check
from tutee.commands.health import SHORTAGES
from tutee.processes.private_redis import PrivateRedis
from tutee.processes.runtime import connect


def check_python() -> Iterator[Finding]:
    yield Finding(f"tutee {version('tutee')}, Python {platform.python_version()}, {platform.platform()}.")
    if problem := platform_check.problem():  # Whether the installed torch works all the same is checked later.
        yield Finding(problem, "warning")


def check_settings() -> Iterator[Finding]:
    """List the settings that are set, by their names alone, and point out names that tutee does not know."""
    known = [f"TUTEE_{name.upper()}" for name in Settings.model_fields]
    variables = (*dotenv_values(ENV_FILE, encoding="utf-8-sig").items(), *os.environ.items())
    given = sorted({name.upper() for name, value in variables if value and name.upper().startswith("TUTEE_")})
    source = f"The file {ENV_FILE} was read" if Path(ENV_FILE).is_file() else f"This folder has no {ENV_FILE}"
    names = ", ".join(name for name in given if name in known)
    yield Finding(f"{source}. " + (f"These are set: {names}." if names else "All settings are at their defaults."))
    for name in (name for name in given if name not in known):
        similar = get_close_matches(name, known, 1, cutoff=0.8)
        fix = f"rename it to {similar[0]}" if similar else "remove it"
        yield Finding(f"{name} is not a setting, so it does nothing: {fix}.", "warning")


class RedisCheck:
    """Starts the private Redis for a moment, if that is the one to check. No data is converted or changed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.size_in_use: str | None = None  # the size of model that `auto` means here, if that is known

    def run(self) -> Iterator[Finding]:
        from tutee.processes.model_choice import size_in_use

        settings = self._settings
        with nullcontext() if settings.redis_url else PrivateRedis(settings.data_dir):
            app = connect(settings)
            server, self.size_in_use = Server(app.url), size_in_use(app)
            whose = "Your Redis" if settings.redis_url else f"The private Redis in {settings.data_dir}"
            yield Finding(f"{whose} answers, and is version {server.version()}.")
            if warning := server.preview_preparing(may_lose_lessons=settings.redis_may_lose_lessons):
                yield Finding(warning, "warning")
            if lacks := server.shortage():
                yield Finding(SHORTAGES[lacks], "failed")
