"""Reads ChatterBot's YAML corpora. `conversations` is a list of lists, where each line answers the one before."""

import re
from collections.abc import Iterator
from itertools import pairwise

import yaml

from core.domain.lessons import CONTEXT_TURNS, Lesson, Turn
from core.errors import TuteeError
from core.formats.collector import ImportCollector
from core.formats.files.source import MAX_DEPTH, MB, Source
from core.formats.text import clean_text

MAX_BYTES = 50 * MB
NOT_TEXT = 'is not a plain line of text: put it in quotes if it holds ": ", or starts with a bracket or "!"'
# Only the loader's parser is used. No value is constructed, so No and 9:30 stay text and no alias is expanded.
_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_HASH_TEXT = re.compile(r"[ \t]+#\w.*")


def read(source: Source, collector: ImportCollector) -> str:
    """Collect the lessons of a ChatterBot corpus, and return the name of its format."""
    source.check_size(MAX_BYTES)
    try:
        for conversation in _conversations(source):
            turns = [Turn(message, reply) for (_, message), (_, reply) in pairwise(conversation)]
            if not turns and conversation:
                collector.skip("no reply", conversation[0][0])
            for at, turn in enumerate(turns):
                context = turns[max(at % 2, at - 2 * CONTEXT_TURNS) : at : 2]  # the same speaker's earlier turns
                collector.add(Lesson(turn.message, turn.reply, tuple(context), source="file"), conversation[at + 1][0])
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{source.name}, line {mark.line + 1}" if mark else source.name
        raise TuteeError(f"{where} is not valid YAML: check its indents, quotes and control characters.") from None
    return "ChatterBot YAML"


def _conversations(source: Source) -> Iterator[list[tuple[int, str]]]:
    """Yield each conversation as a list of its texts, each with its line number."""
    nesting: list[bool] = []  # for each open collection, whether it is a list
    conversation: list[tuple[int, str]] = []
    anchors: dict[str | None, str] = {}
    key, inside, is_corpus = "", False, False
    document = "".join(source.pieces(by_line=False))
    lines = document.splitlines()
    for event in yaml.parse(document, _LOADER):
        line = event.start_mark.line + 1 if event.start_mark else 0
        where = f"{source.name}, line {line}"
        if isinstance(event, yaml.CollectionStartEvent):
            nesting.append(isinstance(event, yaml.SequenceStartEvent))
            inside = inside or (nesting == [False, True] and key == "conversations")
            is_corpus |= inside
            if len(nesting) > MAX_DEPTH:
                raise TuteeError(f"{where} is nested over {MAX_DEPTH} deep: flatten it.")
            if inside and (len(nesting) > 3 or not nesting[-1]):
                raise TuteeError(f"{where} {NOT_TEXT}.")
        elif isinstance(event, yaml.CollectionEndEvent):
            nesting.pop()
            if inside:
                yield conversation
            conversation, key, inside = [], "", inside and len(nesting) > 1
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = text = clean_text(event.value + (_hash_text(event, lines) if inside else ""))
            if not inside:
                key = text.lower()
            elif (event.tag or "").startswith("!"):  # YAML reads a first word with "!" as a type
                raise TuteeError(f"{where} {NOT_TEXT}.")
            elif len(nesting) == 2:
                yield [(line, text)]
            else:
                conversation.append((line, text))
        elif isinstance(event, yaml.AliasEvent) and inside:
            if event.anchor not in anchors or len(nesting) == 2:
                raise TuteeError(f"{where} has an alias of something other than a line of text: write it out.")
            conversation.append((line, anchors[event.anchor]))
    if not is_corpus:
        raise TuteeError(f'{source.name} is not a ChatterBot corpus: list its dialogues under "conversations:".')


def _hash_text(scalar: yaml.ScalarEvent, lines: list[str]) -> str:
    """Return the rest of an unquoted line from a "#" that starts a word, or else an empty string.

    YAML takes that rest for a comment, which would cut "Ask in #general" down to "Ask in".
    """
    end = scalar.end_mark
    if scalar.style or not end or end.line >= len(lines):
        return ""
    found = _HASH_TEXT.match(lines[end.line], end.column)
    return found[0] if found else ""
