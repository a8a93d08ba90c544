"""Finds which column of a table, or field of a record, holds the message and which holds the reply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.errors import TuteeError
from core.formats.files.source import Source
from core.formats.text import clean_text, join_names

USUAL = (
    ("message", "reply"),
    ("question", "answer"),
    ("prompt", "response"),
    ("prompt", "completion"),
    ("input", "output"),
    ("instruction", "output"),
)
MESSAGES, REPLIES = (frozenset(names) for names in zip(*USUAL, strict=True))
# "prompts" is left out, because QnA Maker has a column of that name for something else.
SINGULAR = {"replies": "reply"} | {
    f"{name}s": name for name in ("message", "question", "answer", "response", "pattern")
}
# These name the question and the answer only as a pair, and only where no usual name does. "a" alone could be anything.
OTHER_NAMES = (("q", "a"), ("pattern", "response"), ("问题", "答案"), ("問題", "答案"), ("質問", "回答"))
REMEDY = "name them with --message-column and --reply-column"


@dataclass(frozen=True, slots=True)
class Columns:
    """The indices of the columns that a lesson is read from."""

    message: tuple[int, ...]  # an Alpaca instruction comes with its input
    reply: int
    label: int | None = None  # the column in which "false" marks a reply as what not to say
    wordings: tuple[int, ...] = ()  # further wordings of the message, such as "question 2"


def key(name: str) -> str:
    """Return a column's name without case, spacing or a plural, so that " Questions:" becomes "question"."""
    bare = re.sub(r"[\s_:*-]", "", clean_text(name[:100]).casefold())
    return SINGULAR.get(bare, bare)


def find(names: Sequence[str], source: Source) -> Columns | None:
    """Find the message and reply columns among some names, or return None if the names are not a header.

    Names that could be read in several ways are refused.
    """
    keys = [key(name) for name in names]
    message_name, reply_name = key(source.options.message_column), key(source.options.reply_column)
    stems = [_without_number(name) for name in keys]
    keys = _with_usual_names(keys, stems, kept={message_name, reply_name})
    # Alpaca's input, which Dolly calls its context, belongs to the instruction.
    inputs = [name for name in ("input", "context") if name in keys and "instruction" in keys and not message_name]
    wanted = {message_name} if message_name else MESSAGES - {reply_name, *inputs}
    messages = [index for index, name in enumerate(keys) if name in wanted]
    wanted = {reply_name} if reply_name else REPLIES - {message_name}
    pairs = [(message, reply) for reply, name in enumerate(keys) if name in wanted for message in messages[:10]]
    usual = [(message, reply) for message, reply in pairs if (keys[message], keys[reply]) in USUAL]
    if usual and keys[usual[0][0]] != "input":  # beside a prompt, an input may be only a part of the message
        pairs = usual
    if len(pairs) > 1:
        rivals = join_names(names[index] for index in sorted({index for pair in pairs for index in pair}))
        raise TuteeError(f"{source.name} has several columns that could be the message or reply ({rivals}): {REMEDY}.")
    if not pairs or pairs[0][0] == pairs[0][1]:
        return None
    message, reply = pairs[0]
    parts = (message, *map(keys.index, inputs[:1])) if keys[message] == "instruction" else (message,)
    label = keys.index("label") if "label" in keys and keys[reply] == "completion" else None
    # Beside "answer 1", "question 2" would have an answer of its own. And "input 2" is no wording of "input".
    has_wordings = stems[reply] == key(names[reply]) and stems[message] not in ("", "input", "instruction")
    wordings = (at for at, stem in enumerate(stems) if has_wordings and stem == stems[message] and at != message)
    return Columns(parts, reply, label, tuple(wordings))


def _without_number(name: str) -> str:
    return name.rstrip("0123456789").rstrip(".#")


def _with_usual_names(keys: list[str], stems: list[str], kept: set[str]) -> list[str]:
    """Rename the columns that hold the question and answer under another name, such as "question1" or "q" and "a".

    The names in `kept` were given as options, and stay as they are.
    """
    if not MESSAGES.isdisjoint(keys):
        return keys
    others = [(question, answer) for question, answer in OTHER_NAMES if question in stems and answer in keys]
    question, answer = others[0] if others else ("message" if "message" in stems else "question", "answer")
    if question not in stems:
        return keys
    renamed = {keys[stems.index(question)]: "question", answer: "answer"}
    return [name if name in kept else renamed.get(name, name) for name in keys]


def join(parts: Sequence[str]) -> str:
    """Join the parts of a message, such as an instruction and its input, with empty lines between them."""
    return "\n\n".join(filter(None, map(clean_text, parts)))


def missing(where: str, names: Sequence[str]) -> TuteeError:
    """Make the error for a table or record that lacks a message or a reply column."""
    return TuteeError(
        f"{where} lacks a message or a reply column (it has: {join_names(filter(str.strip, names)) or 'nothing'}): "
        f"call them question and answer, or {REMEDY}."
    )
