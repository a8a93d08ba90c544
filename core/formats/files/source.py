"""Reads one file as text, piece by piece, and reports the progress."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import IO

from core.errors import TuteeError
from core.formats.options import Options

MB = 2**20
MAX_BYTES = 1024 * MB  # in a file, or unpacked from a zip
MAX_RECORD = 8 * MB  # characters in one line or JSON record
MAX_DEPTH = 50  # lists and objects within each other
PIECE = 2**16


@dataclass(frozen=True, slots=True)
class Source:
    """A file on disk or in a zip, with the options for reading it."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]
    options: Options = Options()  # noqa: RUF009 (it is frozen)
    progress: Callable[[float], None] | None = None

    @classmethod
    def at(cls, path: Path) -> "Source":
        """Make the source for a file on disk."""
        return cls(path.name, path.stat().st_size, lambda: path.open("rb"))

    def check_size(self, limit: int = MAX_BYTES) -> None:
        if self.size > limit:
            raise TuteeError(f"{self.name} is larger than {limit // MB:,} MB: split it into smaller files.")

    def pieces(self, *, by_line: bool, size: int = PIECE) -> Iterator[str]:
        """Yield the text in pieces of up to `size` characters, with its own line ends and no byte-order mark."""
        encoding = self.options.encoding or "UTF-8"
        try:
            with self.open() as binary, TextIOWrapper(binary, encoding, newline="") as text:
                read = partial(text.readline if by_line else text.read, size)
                first = read()
                if "\0" in first[:8]:  # UTF-16 without a byte-order mark is valid UTF-8
                    raise UnicodeError
                yield first.removeprefix("\ufeff")
                for number, piece in enumerate(iter(read, "")):
                    if self.progress and not (by_line and number % 1000):
                        self.progress(binary.tell() / self.size)
                    yield piece
        except UnicodeError:
            raise TuteeError(
                f"{self.name} is not {encoding} text: save it again as UTF-8, or name its encoding with --encoding, "
                "such as cp1252 (Excel's CSV in Western Europe and the Americas) or utf-16."
            ) from None
        except (LookupError, ValueError):
            raise TuteeError(f'There is no encoding "{encoding}": try --encoding cp1252 or utf-16.') from None

    def lines(self) -> Iterator[str]:
        """Yield the text line by line, and refuse a line that is over the limit."""
        for number, line in enumerate(self.pieces(by_line=True, size=MAX_RECORD + 1), 1):
            if len(line) > MAX_RECORD:
                raise TuteeError(f"{self.name}, line {number} is longer than {MAX_RECORD // MB} MB: remove it.")
            yield line


def unreadable(path: Path, error: OSError) -> TuteeError:
    """Make the error for a file that the system cannot open or read."""
    return TuteeError(f"{path.name or path} cannot be read ({error.strerror}): check the path.")
