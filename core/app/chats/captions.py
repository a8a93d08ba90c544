"""Reads the options of `tutee import` from the caption of a file that was sent in a chat."""

import re
from dataclasses import fields

from core.domain.sentences import Refusal
from core.domain.text import unquoted
from core.formats.options import Options

_OPTIONS = {field.name.replace("_", "-"): field.name for field in fields(Options)}
# Phones turn two hyphens into a dash. Before any other word than an option's name, a dash is just a dash.
_OPTION = re.compile(rf"(?:^|\s)(?:--|[—–](?=dry-run|{'|'.join(_OPTIONS)}))([a-z][a-z-]*)=?", re.IGNORECASE)


def read(caption: str) -> tuple[Options, bool]:
    """Return the options, and whether this is a dry run. A value runs up to the next option."""
    _, *parts = _OPTION.split(caption)
    given = {name.lower(): value.strip() for name, value in zip(parts[::2], parts[1::2], strict=True)}
    dry_run = given.pop("dry-run", None) is not None
    for name, value in given.items():
        if name not in _OPTIONS:
            raise Refusal("files.unknown_option", name=name, options=tuple(f"--{x}" for x in ("dry-run", *_OPTIONS)))
        if not value:
            raise Refusal("files.option_needs_value", name=name)
    return Options(**{_OPTIONS[name]: unquoted(value) or value for name, value in given.items()}), dry_run
