"""Opens a zip or a folder as a bundle, which is a list of the files in it."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from core.errors import TuteeError
from core.formats.files.source import MAX_BYTES, MB, Source

MAX_FILES = 500_000
MAX_RATIO = 200  # the unpacked size over the packed size, which is below 50 for chat exports and workbooks
SUFFIXES = (".json", ".txt")  # other files are media, and are not read

Bundle = list[Source]  # each file is named by its path inside the zip or folder


def is_bundle(path: Path) -> bool:
    return path.is_dir() or is_zip(path.name)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


@contextmanager
def opened(path: Path) -> Iterator[Bundle]:
    """Open a zip or a folder, and give its JSON and text files. A folder is searched three levels deep."""
    if path.is_dir():
        found = chain.from_iterable(path.glob("*/" * depth + "*") for depth in range(3))
        files = [file for file in islice(found, MAX_FILES + 1) if file.suffix.lower() in SUFFIXES and file.is_file()]
        bundle = [replace(Source.at(file), name=file.relative_to(path).as_posix()) for file in files]
        if next(found, None) or sum(source.size for source in bundle) > MAX_BYTES:
            raise _too_large_error(path.name, MAX_BYTES)
        yield bundle
    else:
        with opened_zip(Source.at(path)) as bundle:
            yield bundle


@contextmanager
def opened_zip(source: Source) -> Iterator[Bundle]:
    with unzipped(source, MAX_BYTES) as archive:
        yield [
            Source(member.filename.replace("\\", "/"), member.file_size, partial(archive.open, member))
            for member in archive.infolist()
            if member.filename.lower().endswith(SUFFIXES) and not member.filename.startswith("__MACOSX/")
        ]


def named(bundle: Bundle, *names: str) -> Bundle:
    """Return the files that have one of the names, in whichever folder they are."""
    return [source for source in bundle if source.name.rpartition("/")[2].lower() in names]


@contextmanager
def unzipped(source: Source, limit: int) -> Iterator[ZipFile]:
    """Open a zip, and refuse it if it would unpack to more than `limit` bytes or cannot be read.

    The sizes that a zip declares can be trusted, because zipfile unpacks no more than those.
    """
    source.check_size()
    try:
        with source.open() as file, ZipFile(file) as archive:
            members = archive.infolist()
            unpacked = sum(member.file_size for member in members)
            if len(members) > MAX_FILES or unpacked > limit:
                raise _too_large_error(source.name, limit)
            if unpacked > max(10 * MB, MAX_RATIO * source.size):
                raise TuteeError(f"{source.name} unpacks to over {MAX_RATIO} times its size: save or export it again.")
            if not all(map(_is_readable, members)):
                raise TuteeError(f"{source.name} has a password or an unusual compression: unpack it first.")
            yield archive
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError):
        raise TuteeError(
            f"{source.name} is cut short, has a password, or is not the kind of file that its name says: "
            "get a whole copy, or save it again."
        ) from None


def _is_readable(member: ZipInfo) -> bool:
    """Say whether a file in a zip has no password, and a compression that unpacks within bounds."""
    return member.compress_type in (ZIP_STORED, ZIP_DEFLATED) and not member.flag_bits & 1


def _too_large_error(name: str, limit: int) -> TuteeError:
    return TuteeError(f"{name} holds over {limit // MB:,} MB or {MAX_FILES:,} files: split it into smaller parts.")
