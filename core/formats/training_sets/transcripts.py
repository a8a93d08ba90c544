"""Reads and writes conversations as messages with roles: OpenAI's `messages`, ShareGPT and TRL's preference pairs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from core.domain.lessons import CONTEXT_TURNS, Lesson, Turn
from core.domain.personas import Persona
from core.formats.files.json_stream import Json, Record
from core.formats.text import excerpt, reason_to_skip

USER, ASSISTANT = "user", "assistant"
ASSISTANTS = (ASSISTANT, "gpt", "chatgpt", "bing", "bard", "bot", "model", "ai")
ROLES = dict.fromkeys([USER, "human"], USER) | dict.fromkeys(ASSISTANTS, ASSISTANT)
# The messages of these roles are not part of the conversation, and are left out.
IGNORED_ROLES = {
    "system",
    "developer",
    "tool",
    "ipython",
    "function",
    "function_call",
    "function_response",
    "observation",
}
_HEADING = re.compile(r"(?:^|\n\n)(Human|Assistant): ?")  # a whole conversation in one string


@dataclass(frozen=True, slots=True)
class Utterance:
    role: str
    text: str
    is_example: bool = True  # OpenAI's "weight": 0 marks a reply that is there only as context


def normalize_keys(record: Record) -> Record:
    return {name.strip().lower(): value for name, value in record.items()}


def parse(value: Json, role: str) -> list[Utterance]:
    """Read utterances from a list of messages, from one message, or from text that `role` said.

    Raise ValueError for any other value.
    """
    if value is None:
        return []
    if isinstance(value, str):
        _, *parts = _HEADING.split(value) if _HEADING.match(value) else ("", role, value)
        return [
            Utterance(ROLES[name.lower()], text.strip()) for name, text in zip(parts[::2], parts[1::2], strict=True)
        ]
    utterances = []
    for message in value if isinstance(value, list) else [value]:
        if not isinstance(message, dict):
            raise ValueError("a message that is not an object")
        message = normalize_keys(message)
        name = str(message.get("role") or message.get("from") or "").strip().lower()
        if name not in ROLES and name not in IGNORED_ROLES:
            raise ValueError(f'a message whose role is "{excerpt(name)}", not user, assistant, human, gpt or system')
        if name in ROLES:
            text = _text(message.get("content") or message.get("value") or message.get("text"))
            utterances.append(Utterance(ROLES[name], text, message.get("weight") not in ("0", "0.0", False)))
    return utterances


def _text(content: Json) -> str:
    """Return the text in a message's content, without any pictures."""
    if isinstance(content, list):  # parts, some of which may be pictures
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict):
        content = content.get("text")
    return content if isinstance(content, str) else ""


def lessons(utterances: Sequence[Utterance]) -> Iterator[Lesson]:
    """Yield a lesson for each of the assistant's turns, with the turns before it as its context."""
    context: tuple[Turn, ...] = ()
    message = ""
    for role, group in groupby(utterances, lambda utterance: utterance.role):
        run = list(group)
        text = "\n".join(utterance.text for utterance in run if utterance.text)
        if role == USER:
            message = text
            continue
        if examples := [utterance.text for utterance in run if utterance.is_example]:
            yield Lesson(message, "\n".join(filter(None, examples)), context, source="file")
        context = () if reason_to_skip(message, text) else (*context, Turn(message, text))[-CONTEXT_TURNS:]


def last_lesson(prompt: list[Utterance], completion: Json) -> Lesson:
    """Return the lesson for the turn that a completion ends with.

    Some data sets repeat the prompt in the completion.
    """
    ending = parse(completion, ASSISTANT)
    whole = ending if any(utterance.role == USER for utterance in ending) else prompt + ending
    if not ending or ending[-1].role != ASSISTANT:
        return Lesson(whole[-1].text if whole else "", "", source="file")
    return list(lessons([*whole[:-1], replace(whole[-1], is_example=True)]))[-1]


def example(persona: Persona, lesson: Lesson) -> dict[str, object]:
    """Return a lesson as an example for OpenAI's fine-tuning.

    Nobody chose the replies in the context, so they get no weight.
    """
    earlier = [
        message | {"weight": 0} if message["role"] == ASSISTANT else message for message in _prompt(persona, lesson)
    ]
    return {"messages": [*earlier, _message(ASSISTANT, lesson.reply)]}


def preference(persona: Persona, lesson: Lesson, rejected: str) -> dict[str, object]:
    """Return a lesson and a worse reply as a pair for TRL's DPO trainer: conversational, with an explicit prompt."""
    return {
        "prompt": _prompt(persona, lesson),
        "chosen": [_message(ASSISTANT, lesson.reply)],
        "rejected": [_message(ASSISTANT, rejected)],
    }


def _prompt(persona: Persona, lesson: Lesson) -> list[dict[str, object]]:
    """Return the messages that lead up to a lesson's reply.

    Chat templates need roles that alternate, so the context starts after its last turn that lacks a side.
    """
    messages = [_message("system", persona.description)] if persona.description else []
    whole = takewhile(lambda turn: turn.message and turn.reply, reversed(lesson.context))
    for turn in reversed(list(whole)):
        messages += [_message(USER, turn.message), _message(ASSISTANT, turn.reply)]
    return [*messages, _message(USER, lesson.message)]


def _message(role: str, content: str) -> dict[str, object]:
    return {"role": role, "content": content}
