"""Turns a sentence's key and values into text."""

import tomllib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from core.domain.places import Capabilities
from core.domain.sentences import Sentence, Value
from core.domain.text import shorten


@cache
def templates() -> dict[str, str]:
    """Return every template by its dotted key. A plural's forms end in `.one` and `.other`."""
    return dict(_flatten(tomllib.loads(files(__package__).joinpath("en.toml").read_text(encoding="utf-8"))))


def _flatten(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", str(value)


def render(sentence: Sentence, capabilities: Capabilities = Capabilities()) -> str:
    """Return the sentence as a person on a platform with these capabilities reads it."""

    def show(value: Value) -> str | int:
        if isinstance(value, tuple):
            return ", ".join(str(show(item)) for item in value)
        return render(value, capabilities) if isinstance(value, Sentence) else value

    plural = "one" if sentence.values.get("count") == 1 else "other"
    template = templates().get(sentence.key) or templates()[f"{sentence.key}.{plural}"]
    slash = capabilities.command_prefix
    ask = templates()["command.ask_after_prefix" if capabilities.has_one_command else "command.ask_by_name"]
    values = {name: show(value) for name, value in sentence.values.items()}
    if isinstance(quoted := values.get("quoted"), str):
        values["quoted"] = shorten(quoted) or templates()["text.forgotten"]
    if isinstance(date := values.get("date"), int):
        values["date"] = datetime.fromtimestamp(date, UTC).date().isoformat()
    return template.format(slash=slash, ask=ask.format(slash=slash), **values)
