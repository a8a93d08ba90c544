"""Turns a sentence's key and values into text."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from core.domain.places import Capabilities, Person, Place
from core.domain.sentences import QUOTE_LENGTHS, Sentence, Value
from core.domain.text.plain import shorten

LANGUAGES = ("en", "de", "es", "fr", "pt", "ru")  # each but the first has only the sentences that askers see


@cache
def templates(language: str = "en") -> dict[str, str]:
    """Return a language's templates by their dotted keys. A plural's forms end in `.one` and `.other`."""
    return dict(_flatten(tomllib.loads(files(__package__).joinpath(f"{language}.toml").read_text(encoding="utf-8"))))


@cache
def _with_english(language: str) -> dict[str, str]:
    return templates() | templates(language)


def _flatten(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", str(value)


def render(sentence: Sentence, capabilities: Capabilities = Capabilities(), language: str = "en") -> str:
    """Return the sentence as a person on a platform with these capabilities reads it."""

    def show(value: Value) -> str | int:
        if isinstance(value, tuple):
            return ", ".join(str(show(item)) for item in value)
        return render(value, capabilities, language) if isinstance(value, Sentence) else value

    known, plural = _with_english(language), "one" if sentence.values.get("count") == 1 else "other"
    template = known.get(sentence.key) or known[f"{sentence.key}.{plural}"]
    slash = capabilities.command_prefix
    ask = known["command.ask_after_prefix" if capabilities.has_one_command else "command.ask_by_name"]
    values = {name: show(value) for name, value in sentence.values.items()}
    for name, length in QUOTE_LENGTHS.items():
        if isinstance(quoted := values.get(name), str):
            values[name] = shorten(quoted, length) or known["text.forgotten"]
    if isinstance(date := values.get("date"), int):
        values["date"] = datetime.fromtimestamp(date, UTC).date().isoformat()
    return template.format(slash=slash, ask=ask.format(slash=slash), **values)


def render_for(sentence: Sentence, place: Place, person: Person) -> str:
    """Return the sentence as this person reads it, in their language if the catalogue has it in that."""
    return render(sentence, place.capabilities, known_language(person.language))


def known_language(name: str) -> str:
    """Return the catalogue's language for a platform's name of one, such as "pt-BR", or else English."""
    language = re.split("[-_]", name.lower())[0]
    return language if language in LANGUAGES else "en"
