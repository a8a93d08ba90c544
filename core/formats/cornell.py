"""The Cornell Movie-Dialogs Corpus (Danescu-Niculescu-Mizil and Lee, 2011), as its zip or as a folder."""

import html
import re
import zipfile
import zlib
from collections.abc import Iterator
from http.client import HTTPException
from itertools import pairwise
from pathlib import Path
from urllib.request import urlopen

from core.errors import TuteeError
from core.lessons import Turn

URL = "https://www.cs.cornell.edu/~cristian/data/cornell_movie_dialogs_corpus.zip"
FOLDER, LINES, CONVERSATIONS = "cornell movie-dialogs corpus", "movie_lines.txt", "movie_conversations.txt"
SEPARATOR = re.escape(" +++$+++")
ROWS = {
    LINES: re.compile(rf"(L\d+){SEPARATOR} u\d+{SEPARATOR} m\d+{SEPARATOR}.*?{SEPARATOR}(.*)"),
    CONVERSATIONS: re.compile(rf"u\d+{SEPARATOR} u\d+{SEPARATOR} m\d+{SEPARATOR} \[('L\d+'(?:, 'L\d+')*)\]"),
}
MARKUP = re.compile(r"</?(?:u|i|b|pre|html)>", re.IGNORECASE)
REMEDY = "get a whole copy of the Cornell corpus"


def download(path: Path) -> None:
    """Saves the official zip at `path`, whole or not at all."""
    partial = path.with_suffix(".part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with urlopen(URL, timeout=30) as response:
            partial.write_bytes(response.read())
        zipfile.ZipFile(partial).close()
        partial.replace(path)
    except (OSError, HTTPException, zipfile.BadZipFile) as error:
        raise TuteeError(
            f"The Cornell corpus could not be downloaded ({error}): fetch {URL} on a machine that is online, "
            "then run `tutee train` with that file."
        ) from None


def read(path: Path) -> list[list[Turn]]:
    """Each conversation, as its pairs of consecutive lines."""
    try:
        if path.is_dir():
            return _conversations(path)
        with zipfile.ZipFile(path) as archive:
            return _conversations(zipfile.Path(archive))
    except OSError as error:
        raise TuteeError(f"{path} cannot be read ({error.strerror}): check the path.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise TuteeError(f"{path} is cut short or is not a zip file: {REMEDY}.") from None


def _conversations(root: Path | zipfile.Path) -> list[list[Turn]]:
    folder = root / FOLDER if (root / FOLDER / LINES).exists() else root
    texts = {row[1]: " ".join(html.unescape(MARKUP.sub("", row[2])).split()) for _, row in _rows(folder / LINES)}
    conversations = []
    for number, row in _rows(folder / CONVERSATIONS):
        try:
            lines = [texts[name] for name in re.findall(r"L\d+", row[1])]
        except KeyError as missing:
            raise TuteeError(
                f"{folder / CONVERSATIONS}, line {number} names {missing}, which {LINES} lacks: {REMEDY}."
            ) from None
        if turns := [Turn(message, reply) for message, reply in pairwise(lines) if message and reply]:
            conversations.append(turns)
    return conversations


def _rows(file: Path | zipfile.Path) -> Iterator[tuple[int, re.Match[str]]]:
    if not file.is_file():
        raise TuteeError(f"{file} is missing: name the Cornell corpus's zip or folder, or a file of lessons.")
    text = file.read_bytes().decode("cp1252", errors="replace").rstrip()
    if not text:
        raise TuteeError(f"{file} is empty: {REMEDY}.")
    for number, line in enumerate(text.split("\n"), 1):
        if not (row := ROWS[file.name].fullmatch(line.rstrip())):
            raise TuteeError(f"{file}, line {number} is cut short or not in the corpus's layout: {REMEDY}.")
        yield number, row
