"""Questions to the person at the terminal. They go to standard error, which leaves a command's output clean."""

import sys
from collections.abc import Sequence
from getpass import getpass


def has_person() -> bool:
    """Say whether a question would be seen, and its answer typed. Piped input is never taken for an answer."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def say(text: str = "") -> None:
    print(text, file=sys.stderr)


def ask_choice(question: str, choices: Sequence[str], default: str) -> str:
    from rich.console import Console  # A bot imports this module too, and never asks.
    from rich.prompt import Prompt

    return Prompt.ask(question, console=Console(stderr=True), choices=[*choices], default=default, case_sensitive=False)


def ask_secret(question: str) -> str:
    return getpass(f"{question}: ", sys.stderr)
