"""Reads the options of `tutee import` from the caption of a file that was sent in a chat."""

import re
from dataclasses import dataclass, fields

from core.domain.sentences import Refusal
from core.domain.text.plain import unquoted
from core.formats.options import Options

_FLAGS = ("dry-run", "sync", "keep-secrets")
_OPTIONS = {field.name.replace("_", "-"): field.name for field in fields(Options) if field.type is str}
# Phones turn two hyphens into a dash. Before any other word than an option's name, a dash is just a dash.
_OPTION = re.compile(rf"(?:^|\s)(?:--|[—–](?=(?:{'|'.join((*_FLAGS, *_OPTIONS))})\b))([a-z][a-z-]*)=?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Caption:
    options: Options  # for reading the file
    dry_run: bool = False
    sync: bool = False


def read(caption: str) -> Caption:
    """Return what a caption asks for. A value runs up to the next option."""
    _, *parts = _OPTION.split(caption)
    given = {name.lower(): value.strip() for name, value in zip(parts[::2], parts[1::2], strict=True)}
    dry_run, sync, keep_secrets = (given.pop(flag, None) is not None for flag in _FLAGS)
    for name, value in given.items():
        if name not in _OPTIONS:
            raise Refusal("files.unknown_option", name=name, options=tuple(f"--{x}" for x in (*_FLAGS, *_OPTIONS)))
        if not value:
            raise Refusal("files.option_needs_value", name=name)
    values = {_OPTIONS[name]: unquoted(value) or value for name, value in given.items()}
    return Caption(Options(**values, keep_secrets=keep_secrets), dry_run, sync)
