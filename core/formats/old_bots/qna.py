"""Reads QnA Maker's .qna files: a heading "# ? question", a list of other wordings, and an answer in a code fence."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from core.errors import TuteeError
from core.formats.collector import ImportCollector
from core.formats.files.source import MB, Source
from core.formats.markup import detection
from core.formats.text import clean_text

MAX_BYTES = 50 * MB
FENCE = "```"
_HEADING = re.compile(r"#+\s*\?(.*)")
_WORDING = re.compile(r"[-*+](?!\*)(.*)")
_LIST_NAME = re.compile(r"\*\*\s*(filters|prompts)", re.IGNORECASE)
_REFERENCE = re.compile(r"\[[^\]]*\]\([^#)][^)]*\)")
_IGNORED_STARTS = (">", "<a ")  # comments, and the ids that prompts lead to
_LANGUAGE = re.compile(r"markdown\b|\w*[ \t]*(?=[\r\n])")

Lines = list[tuple[int, str]]  # each line with its number


@dataclass(frozen=True, slots=True)
class Group:
    """One answer with all the wordings of its question."""

    wordings: tuple[str, ...]
    reply: str
    line: int = field(default=0, compare=False)


def read(source: Source, collector: ImportCollector) -> str:
    """Collect a lesson for each wording in a .qna file, and return the name of its format."""
    source.check_size(MAX_BYTES)
    for group in groups(source, collector.skip):
        collector.add_answer(group.wordings, [detection.parse(group.reply)], group.line)
    return "QnA Maker"


def groups(source: Source, skip: Callable[[str, int], None] = lambda reason, line: None) -> Iterator[Group]:
    """Yield each answer with its wordings. `skip` gets the reason and the number of each line that is left out."""
    for section in _sections(source):
        fences = [at for at, (_, line) in enumerate(section) if FENCE in line]
        start = next((at for at in fences if section[at][1].lstrip().startswith(FENCE)), len(section))
        end = max([start, *fences]) + 1
        wordings = tuple(_wordings(section[:start], skip))
        reply = _answer(section[start:end], source.name) if section[start:end] else ""
        if wordings or reply:
            yield Group(wordings or ("",), reply, section[0][0])
        for number, line in section[end:]:
            if _REFERENCE.fullmatch(line.strip()):
                skip("a link to another file", number)


def _sections(source: Source) -> Iterator[Lines]:
    """Split the file into sections, each from one question's heading to the next."""
    section: Lines = []
    for number, line in enumerate(source.lines(), 1):
        if section and _HEADING.match(line.lstrip()):
            yield section
            section = []
        section.append((number, line))
    yield section


def _wordings(lines: Lines, skip: Callable[[str, int], None]) -> Iterator[str]:
    """Yield the wordings in the lines above an answer, up to any list of filters or prompts."""
    is_asked = False
    for number, line in lines:
        if _LIST_NAME.match(text := line.strip()):
            return
        heading = _HEADING.match(text)
        found = heading or _WORDING.match(text)
        is_asked = bool(heading) or (is_asked and not text.startswith("#"))
        if _REFERENCE.fullmatch(found[1].strip() if found else text):
            skip("a link to another file", number)
        elif found and is_asked:
            yield clean_text(found[1])
        elif text and not text.startswith(_IGNORED_STARTS):
            skip("neither a question nor an answer", number)


def _answer(lines: Lines, name: str) -> str:
    """Return the text from the first code fence to the last, so that an answer may hold a block of code."""
    for number, line in lines[1:]:
        if line.strip() == f"{FENCE}markdown":
            raise TuteeError(f'{name}, line {number} opens an answer with no question: put "# ? " and one above it.')
    text = "".join(line for _, line in lines).strip()
    if text.count(FENCE) % 2:
        raise TuteeError(f"{name}, line {lines[0][0]} opens an answer that never ends: close it with {FENCE}.")
    inside = text[: text.rindex(FENCE)].strip("`")
    language = _LANGUAGE.match(inside)
    return clean_text(inside[language.end() if language else 0 :].replace("\\`" * 3, FENCE))
