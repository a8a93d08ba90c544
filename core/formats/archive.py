"""A backup file: gzip around two lines of JSON, a header with the format's version and then the snapshot."""

import gzip
import json
import os
import tempfile
import zlib
from itertools import pairwise
from pathlib import Path

from pydantic import TypeAdapter

from core.errors import TuteeError
from core.snapshot import FORMAT_VERSION, Snapshot

MAX_BYTES = 4 * 2**30  # unpacked
_SNAPSHOT = TypeAdapter(Snapshot)


def write(path: Path, snapshot: Snapshot) -> None:
    """Readable by its user alone, and in place only once it is whole, so a failure spares an earlier backup."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "backup")
            draft.touch(0o600)
            with draft.open("wb") as file:
                with gzip.GzipFile("", "wb", 3, file) as packed:
                    packed.write(json.dumps({"tutee_backup": FORMAT_VERSION}).encode() + b"\n")
                    packed.write(_SNAPSHOT.dump_json(snapshot, exclude_defaults=True) + b"\n")
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise TuteeError(f"{path} cannot be written ({error.strerror}): choose another place.") from None


def read(path: Path) -> Snapshot:
    """All of it is checked: gzip's checksum, every record, and that the records fit together."""
    try:
        with gzip.open(path) as packed:
            if (version := json.loads(packed.readline(100))["tutee_backup"]) > FORMAT_VERSION:
                raise TuteeError(f"{path} is in format {version}, which is from a newer tutee: upgrade tutee.")
            data = bytearray()
            while chunk := packed.read(2**24):
                data += chunk
                if len(data) > MAX_BYTES:
                    raise TuteeError(f"{path} unpacks to more than {MAX_BYTES // 2**30} GB, which is too much.")
        snapshot = _SNAPSHOT.validate_json(data)
        _check(snapshot)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, LookupError, TypeError):
        raise TuteeError(f"{path} is damaged, or not from `tutee backup`: use another copy.") from None
    except OSError as error:
        raise TuteeError(f"{path} cannot be read ({error.strerror}): check the path.") from None
    return snapshot


def _check(snapshot: Snapshot) -> None:
    if sorted(snapshot.logs) != sorted(persona.id for persona in snapshot.personas):
        raise ValueError("logs and personas differ")
    for persona in snapshot.personas:
        numbers = [0, *(lesson.number for lesson in snapshot.logs[persona.id]), persona.last + 1]
        if any(earlier >= later for earlier, later in pairwise(numbers)):
            raise ValueError("a log is out of order")
