"""The errands in an outbox: reading a file that an owner sent, and writing the one that /export asks for."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from redis.exceptions import RedisError

from core.chat.effects import Message
from core.chat.events import Event, Fetched, File
from core.chat.files import MAX_BYTES, TOO_LARGE
from core.domain.text import unquoted
from core.errors import TuteeError
from core.formats import writing
from core.formats.options import Options
from core.store import outbox
from core.store.outbox import OutboxEntry
from core.store.store import Store

log = logging.getLogger(__name__)
MAX_EXPORT_BYTES = 50 * 2**20  # the most that Telegram takes from a bot
NOT_FETCHED, NOT_SENT = "I could not download that file. Please send it again.", "I could not send the file"
OPTIONS = {field.name.replace("_", "-"): field.name for field in fields(Options)}
# Phones make a dash of two hyphens. Before any other word, a dash is just a dash.
_OPTION = re.compile(rf"(?:^|\s)(?:--|[—–](?=dry-run|{'|'.join(OPTIONS)}))([a-z][a-z-]*)=?", re.IGNORECASE)
_ONE_AT_A_TIME = Lock()  # reading can take far more memory than the file has bytes


def fetch(store: Store, parcel: OutboxEntry, download: Callable[[File], bytes]) -> None:
    from core.formats import reading  # every format's reader, which `tutee chat` and most bots never need

    message = parcel.message
    assert message.fetch
    with _telling_of_problems(store, parcel):
        options, dry_run = read_caption(message.fetch.caption)
        if len(data := download(message.fetch.file)) > MAX_BYTES:
            raise TuteeError(TOO_LARGE)
        with _ONE_AT_A_TIME, TemporaryDirectory() as folder:
            (path := Path(folder, _file_name(message.fetch.file.name))).write_bytes(data)
            found = reading.read(path, options)
            if dry_run:
                _tell(store, parcel, found.preview())
            else:
                fetched = Fetched(message.fetch.persona, tuple(found.lessons), found.description, found.skips())
                store.handle(Event(message.place, message.person, fetched, parcel.id))


def export(store: Store, parcel: OutboxEntry, upload: Callable[[Message, Path], None]) -> None:
    assert parcel.message.export
    name = parcel.message.export.format
    with _telling_of_problems(store, parcel), TemporaryDirectory() as folder:
        if not (persona := store.persona(parcel.message.export.persona)):
            raise TuteeError("That persona is no longer here, so there is nothing to export.")
        suffix = writing.FORMATS[name].suffix
        stem = persona.name if suffix == f".{name}" else f"{persona.name}-{name}"
        path = Path(folder, _file_name(stem + suffix))
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(writing.write(name, zip(repeat(persona), store.lessons(persona.id))))
        if not path.stat().st_size:
            raise TuteeError(f'None of the lessons of "{persona.name}" fits the format {name}.')
        if path.stat().st_size > MAX_EXPORT_BYTES:
            raise TuteeError(f"That would be over {MAX_EXPORT_BYTES // 2**20} MB: `tutee export` can write it.")
        upload(parcel.message, path)


@contextmanager
def _telling_of_problems(store: Store, parcel: OutboxEntry) -> Iterator[None]:
    """A failed download or upload is not tried again, as the chat's other messages would wait behind it."""
    try:
        yield
    except TuteeError as problem:
        _tell(store, parcel, str(problem))
    except RedisError:
        raise
    except Exception:
        log.exception("An errand with a file failed.")
        _tell(store, parcel, "Sorry, something went wrong with that file, and nothing was changed.")


def _tell(store: Store, parcel: OutboxEntry, note: str) -> None:
    message = Message(parcel.message.place, parcel.message.person, note=note)
    store.transact(lambda transaction: outbox.post(transaction, message, parcel.persona))


def read_caption(caption: str) -> tuple[Options, bool]:
    """The options of `tutee import`, and whether this is a dry run. A value runs up to the next option."""
    _, *parts = _OPTION.split(caption)
    given = {name.lower(): value.strip() for name, value in zip(parts[::2], parts[1::2], strict=True)}
    dry_run = given.pop("dry-run", None) is not None
    for name, value in given.items():
        if name not in OPTIONS:
            raise TuteeError(f"There is no option --{name}. A caption takes --dry-run, --{', --'.join(OPTIONS)}.")
        if not value:
            raise TuteeError(f"--{name} needs a value after it.")
    return Options(**{OPTIONS[name]: unquoted(value) or value for name, value in given.items()}), dry_run


def _file_name(name: str) -> str:
    return re.sub(r"[^\w. ()-]", "_", name)[-60:].lstrip(". ") or "file"
