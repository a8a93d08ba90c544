"""ChatterBot's YAML corpora: `conversations` is a list of lists, in which each line answers the one before."""

from collections.abc import Iterator
from itertools import pairwise

import yaml

from core.domain.lessons import CONTEXT_TURNS, Lesson, Turn
from core.errors import TuteeError
from core.formats.files.source import MAX_DEPTH, MB, Source
from core.formats.harvest import Harvest
from core.formats.text import tidy

MAX_BYTES = 50 * MB
NOT_TEXT = 'is not a plain line of text: put it in quotes if it holds ": ", or starts with a bracket or "!"'
# Only its parser is used: nothing is constructed, so No and 9:30 stay text and no alias is ever expanded.
_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader


def read(source: Source, harvest: Harvest) -> str:
    source.check_size(MAX_BYTES)
    try:
        for conversation in _conversations(source):
            turns = [Turn(message, reply) for (_, message), (_, reply) in pairwise(conversation)]
            if not turns and conversation:
                harvest.skip("no reply", conversation[0][0])
            for at, turn in enumerate(turns):
                context = turns[max(at % 2, at - 2 * CONTEXT_TURNS) : at : 2]  # those of the same side
                harvest.add(Lesson(turn.message, turn.reply, tuple(context)), conversation[at + 1][0])
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{source.name}, line {mark.line + 1}" if mark else source.name
        raise TuteeError(f"{where} is not valid YAML: check its indents, quotes and control characters.") from None
    return "ChatterBot YAML"


def _conversations(source: Source) -> Iterator[list[tuple[int, str]]]:
    """Each as its lines, with their numbers."""
    nesting: list[bool] = []  # for each open collection, whether it is a list
    conversation: list[tuple[int, str]] = []
    anchors: dict[str | None, str] = {}
    key, inside, is_corpus = "", False, False
    for event in yaml.parse("".join(source.pieces(by_line=False)), _LOADER):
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
            anchors[event.anchor] = text = tidy(event.value)
            if not inside:
                key = text.lower()
            elif (event.tag or "").startswith("!"):  # to YAML, that first word is a type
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
