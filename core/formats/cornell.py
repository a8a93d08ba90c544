"""Reads the Cornell Movie-Dialogs Corpus (Danescu-Niculescu-Mizil and Lee, 2011) from its zip or from a folder."""

import html
import re
import zipfile
from collections.abc import Iterator
from http.client import HTTPException
from itertools import pairwise
from pathlib import Path
from urllib.request import urlopen

from core.domain.lessons import Turn
from core.errors import TuteeError
from core.formats.files import bundles
from core.formats.files.source import unreadable

URL = "https://www.cs.cornell.edu/~cristian/data/cornell_movie_dialogs_corpus.zip"
LINES, CONVERSATIONS = "movie_lines.txt", "movie_conversations.txt"
SEPARATOR = re.escape(" +++$+++")
ROWS = {
    LINES: re.compile(rf"(L\d+){SEPARATOR} u\d+{SEPARATOR} m\d+{SEPARATOR}.*?{SEPARATOR}(.*)"),
    CONVERSATIONS: re.compile(rf"u\d+{SEPARATOR} u\d+{SEPARATOR} m\d+{SEPARATOR} \[('L\d+'(?:, 'L\d+')*)\]"),
}
MARKUP = re.compile(r"</?(?:u|i|b|pre|html)>", re.IGNORECASE)
REMEDY = "get a whole copy of the Cornell corpus"


def download(path: Path) -> None:
    """Save the official zip at `path`. A download that fails leaves no file there."""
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


def recognises(bundle: bundles.Bundle) -> bool:
    """Say whether a zip or folder holds either of the corpus's two files."""
    return bool(bundles.named(bundle, *ROWS))


def read(path: Path) -> list[list[Turn]]:
    """Return each conversation as its pairs of consecutive lines, or an empty list if this is not the corpus."""
    try:
        with bundles.opened(path) as bundle:
            return _conversations(bundle) if recognises(bundle) else []
    except OSError as error:
        raise unreadable(path, error) from None


def _conversations(bundle: bundles.Bundle) -> list[list[Turn]]:
    texts = {row[1]: " ".join(html.unescape(MARKUP.sub("", row[2])).split()) for _, row in _rows(bundle, LINES)}
    found = []
    for number, row in _rows(bundle, CONVERSATIONS):
        try:
            lines = [texts[name] for name in re.findall(r"L\d+", row[1])]
        except KeyError as missing:
            raise TuteeError(
                f"{CONVERSATIONS}, line {number} names {missing}, which {LINES} lacks: {REMEDY}."
            ) from None
        if turns := [Turn(message, reply) for message, reply in pairwise(lines) if message and reply]:
            found.append(turns)
    return found


def _rows(bundle: bundles.Bundle, name: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield each line of one of the corpus's files with its number, matched against that file's layout."""
    if not (sources := bundles.named(bundle, name)):
        raise TuteeError(f"{name} is missing: {REMEDY}.")
    with sources[0].open() as file:
        text = file.read().decode("cp1252", errors="replace").rstrip()
    if not text:
        raise TuteeError(f"{name} is empty: {REMEDY}.")
    for number, line in enumerate(text.split("\n"), 1):
        if not (row := ROWS[name].fullmatch(line.rstrip())):
            raise TuteeError(f"{name}, line {number} is cut short or not in the corpus's layout: {REMEDY}.")
        yield number, row
