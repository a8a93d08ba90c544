"""Finds which column of a table, or field of a record, holds the message and which holds the reply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.domain.text.plain import fold_case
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
# Each has its plural after it. They count only in a table that lacks one of the usual names.
_TRANSLATIONS = {
    "question": (
        "frage fragen, nachricht nachrichten, pregunta preguntas, mensaje mensajes, pergunta perguntas, "
        "mensagem mensagens, вопрос вопросы, сообщение сообщения, "
        "问题, 問題, 提问, 提問, 问, 問, 标准问题, 標準問題, 質問"
    ),
    "answer": (
        "antwort antworten, respuesta respuestas, réponse réponses, reponse reponses, resposta respostas, "
        "ответ ответы, 答案, 回答, 回复, 回覆, 答复, 答覆, 解答, 答, 标准答案, 標準答案"
    ),
}
_FORMS = {usual: [forms.split() for forms in names.split(",")] for usual, names in _TRANSLATIONS.items()}
IN_ENGLISH = {forms[0]: usual for usual, names in _FORMS.items() for forms in names}
SINGULAR = (
    {"replies": "reply"}
    # "prompts" is left out, because QnA Maker has a column of that name for something else.
    | {f"{name}s": name for name in ("message", "question", "answer", "response", "pattern")}
    | {plural: name for names in _FORMS.values() for name, *plurals in names for plural in plurals}
)
# These name the question and the answer only as a pair, and only where no usual name does. "a" alone could be anything.
PAIRS = (("q", "a"), ("q", "r"), ("pattern", "response"))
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
    bare = re.sub(r"[\s_:*-]", "", fold_case(clean_text(name[:100])))
    return SINGULAR.get(bare, bare)


def find(names: Sequence[str], source: Source) -> Columns | None:
    """Find the message and reply columns among some names, or return None if the names are not a header.

    Names that could be read in several ways are refused.
    """
    keys = [key(name) for name in names]
    message_name, reply_name = key(source.options.message_column), key(source.options.reply_column)
    stems = [_without_number(name) for name in keys]
    keys = _with_usual_names(keys, stems, message_name, reply_name)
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


def _with_usual_names(keys: list[str], stems: list[str], message_name: str, reply_name: str) -> list[str]:
    """Rename the columns that hold the question and answer under another name, such as "question1", "q" or "frage".

    The two names are those that the options give, and they stay as they are.
    """
    has_message = not MESSAGES.isdisjoint(keys)
    if has_message and not REPLIES.isdisjoint(keys):
        return keys
    renamed = dict(IN_ENGLISH)
    pair = next(((question, answer) for question, answer in PAIRS if question in stems and answer in keys), None)
    if pair and not has_message:
        renamed |= {keys[stems.index(pair[0])]: "question", pair[1]: "answer"}
    elif not has_message:
        questions = ("message", "question", *(name for name, usual in IN_ENGLISH.items() if usual == "question"))
        if (stem := next((name for name in questions if name in stems), None)) and stem not in keys:
            renamed[keys[stems.index(stem)]] = "question"
    return [name if name in (message_name, reply_name) else renamed.get(name, name) for name in keys]


def join(parts: Sequence[str]) -> str:
    """Join the parts of a message, such as an instruction and its input, with empty lines between them."""
    return "\n\n".join(filter(None, map(clean_text, parts)))


def missing(where: str, names: Sequence[str]) -> TuteeError:
    """Make the error for a table or record that lacks a message or a reply column."""
    return TuteeError(
        f"{where} lacks a message or a reply column (it has: {join_names(filter(str.strip, names)) or 'nothing'}): "
        f"call them question and answer, or {REMEDY}, by number if there is no header."
    )
