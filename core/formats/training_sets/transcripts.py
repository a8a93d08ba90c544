"""Conversations as lists of messages with roles: OpenAI's `messages`, ShareGPT, and preference pairs for TRL."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from typing import Any

from core.domain.lessons import CONTEXT_TURNS, Lesson, Turn
from core.domain.personas import Persona
from core.formats.text import excerpt, flaw

USER, ASSISTANT = "user", "assistant"
ASSISTANTS = (ASSISTANT, "gpt", "chatgpt", "bing", "bard", "bot", "model", "ai")
ROLES = dict.fromkeys([USER, "human"], USER) | dict.fromkeys(ASSISTANTS, ASSISTANT)
# Not what anybody said.
ASIDES = {"system", "developer", "tool", "ipython", "function", "function_call", "function_response", "observation"}
_HEADING = re.compile(r"(?:^|\n\n)(Human|Assistant): ?")  # a whole conversation in one string


@dataclass(frozen=True, slots=True)
class Utterance:
    role: str
    text: str
    is_example: bool = True  # OpenAI's "weight": 0 marks a reply that is there only as context


def fields(record: dict[str, Any]) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in record.items()}


def parse(value: Any, role: str) -> list[Utterance]:
    """From a list of messages, one message, or text that `role` said. Raises ValueError for anything else."""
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
        message = fields(message)
        name = str(message.get("role") or message.get("from") or "").strip().lower()
        if name not in ROLES and name not in ASIDES:
            raise ValueError(f'a message whose role is "{excerpt(name)}", not user, assistant, human, gpt or system')
        if name in ROLES:
            text = _text(message.get("content") or message.get("value") or message.get("text"))
            utterances.append(Utterance(ROLES[name], text, message.get("weight") not in ("0", "0.0", False)))
    return utterances


def _text(content: Any) -> str:
    if isinstance(content, list):  # parts, some of which may be pictures
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict):
        content = content.get("text")
    return content if isinstance(content, str) else ""


def lessons(utterances: Sequence[Utterance]) -> Iterator[Lesson]:
    """One for each of the assistant's turns."""
    context: tuple[Turn, ...] = ()
    message = ""
    for role, group in groupby(utterances, lambda utterance: utterance.role):
        run = list(group)
        text = "\n".join(utterance.text for utterance in run if utterance.text)
        if role == USER:
            message = text
            continue
        if examples := [utterance.text for utterance in run if utterance.is_example]:
            yield Lesson(message, "\n".join(filter(None, examples)), context)
        context = () if flaw(message, text) else (*context, Turn(message, text))[-CONTEXT_TURNS:]


def last_lesson(prompt: list[Utterance], completion: Any) -> Lesson:
    """The turn that a completion ends with. Some sets repeat the prompt in it."""
    ending = parse(completion, ASSISTANT)
    whole = ending if any(utterance.role == USER for utterance in ending) else prompt + ending
    if not ending or ending[-1].role != ASSISTANT:
        return Lesson(whole[-1].text if whole else "", "")
    return list(lessons([*whole[:-1], replace(whole[-1], is_example=True)]))[-1]


def example(persona: Persona, lesson: Lesson) -> dict[str, object]:
    """As OpenAI fine-tunes on it. Nobody chose the replies in the context, so they have no weight."""
    earlier = [
        message | {"weight": 0} if message["role"] == ASSISTANT else message for message in _prompt(persona, lesson)
    ]
    return {"messages": [*earlier, _message(ASSISTANT, lesson.reply)]}


def preference(persona: Persona, lesson: Lesson, rejected: str) -> dict[str, object]:
    """As TRL's DPO trainer reads it: conversational, with an explicit prompt."""
    return {
        "prompt": _prompt(persona, lesson),
        "chosen": [_message(ASSISTANT, lesson.reply)],
        "rejected": [_message(ASSISTANT, rejected)],
    }


def _prompt(persona: Persona, lesson: Lesson) -> list[dict[str, object]]:
    """Chat templates need roles that alternate, so the context starts after its last turn with a side missing."""
    messages = [_message("system", persona.description)] if persona.description else []
    whole = takewhile(lambda turn: turn.message and turn.reply, reversed(lesson.context))
    for turn in reversed(list(whole)):
        messages += [_message(USER, turn.message), _message(ASSISTANT, turn.reply)]
    return [*messages, _message(USER, lesson.message)]


def _message(role: str, content: str) -> dict[str, object]:
    return {"role": role, "content": content}
