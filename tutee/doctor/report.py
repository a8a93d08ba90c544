"""Runs the checks and prints what they find, with no secret in it."""

import logging
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.text import Text

from bots.registry import PLATFORMS
from bots.text import printable
from core.domain.text.plain import counted
from core.errors import TuteeError
from core.findings import Finding
from core.settings import load_settings
from tutee.doctor.basics import RedisCheck, check_python, check_settings

STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}
LEVEL_WIDTH, TOPIC_WIDTH = 9, 10


def run() -> bool:
    """Print the report, and say whether tutee would work."""
    logging.disable()  # A library's log can quote a token.
    report = Report()
    report.add("Python", check_python())
    try:
        settings = load_settings()
    except TuteeError as error:
        report.add("Settings", [Finding(str(error), "failed")])
        return report.end()
    # The hub's client reads its variables when it is imported, so that waits until the settings have been loaded.
    from tutee.doctor.models import ModelChecks, check_model_server

    report.secrets = settings.secrets()
    report.add("Settings", check_settings())
    report.add("Redis", (redis := RedisCheck(settings)).run())
    models = ModelChecks(settings, redis.size_in_use)
    report.add("Device", models.check_device())
    report.add("Encoders", models.check_encoders())
    report.add("Model", check_model_server(settings) if settings.model_url else models.check_model())
    report.add("Memory", models.check_memory())
    report.add("Disk", models.check_disk())
    for platform in PLATFORMS:
        if not platform.has_token(settings):
            report.add(platform.name.title(), [Finding("There is no token, so this bot is off.")])
        for token in platform.tokens() if platform.has_token(settings) else ():
            report.add(platform.name.title(), token.check(settings))
    return report.end()


def with_errors(check: Iterable[Finding]) -> Iterator[Finding]:
    """Yield a check's findings, and then any error that ended it as a failure."""
    try:
        yield from check
    except TuteeError as error:
        yield Finding(str(error), "failed")
    except Exception as error:  # Its message may quote a secret.
        yield Finding(f"This check ended with {type(error).__name__}: please report that as a bug.", "failed")


class Report:
    def __init__(self) -> None:
        self.secrets: Sequence[str] = ()
        self._console, self._failures = Console(soft_wrap=True), 0

    def add(self, topic: str, check: Iterable[Finding]) -> None:
        for finding in with_errors(check):
            self._failures += finding.level == "failed"
            text = printable(finding.text)
            for secret in self.secrets:
                text = text.replace(secret, "[secret]")
            if self._console.is_terminal:
                indent = LEVEL_WIDTH + TOPIC_WIDTH
                rows = textwrap.wrap(
                    text, max(self._console.width - indent, 20), break_long_words=False, break_on_hyphens=False
                )
                text = f"\n{'':<{indent}}".join(rows)
            level = f"{finding.level:<{LEVEL_WIDTH}}", STYLES[finding.level]
            self._console.print(Text.assemble(level, f"{topic:<{TOPIC_WIDTH}}", text))

    def end(self) -> bool:
        problems = counted(self._failures, "problem")
        print(f"\nFix {problems}, and run `tutee doctor` again." if self._failures else "\ntutee should work.")
        return not self._failures
