"""Reads a server's answers, and parts a reasoning model's reply from its thinking."""

import re
from dataclasses import dataclass

from pydantic import BaseModel, Field

# These are the ways in which models mark their thinking, when a server leaves it in the text.
_TAG = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
THINKING_START = re.compile(rf"<{_TAG}>|\[THINK\]|◁think▷|<\|channel\|?>|<\|START_THINKING\|>", re.IGNORECASE)
THINKING_END = re.compile(
    rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|<channel\|>|<\|END_THINKING\|>", re.IGNORECASE
)
LEFTOVER_TOKEN = re.compile(r"<[|｜][^<>]*[|｜]>|</?(?:s|answer|end_of_turn)>")


@dataclass(frozen=True, slots=True)
class Completion:
    text: str  # without any thinking that is marked as such
    ended: bool  # false if the token limit cut it off
    has_thought: bool


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning: object = None
    reasoning_content: object = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Answer(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _Model(BaseModel):
    id: str


class _ModelList(BaseModel):
    data: list[_Model] | None  # Ollama has null for no models.


def read_model_names(answer: bytes) -> list[str]:
    return [model.id for model in _ModelList.model_validate_json(answer).data or ()]


def read_completions(answer: bytes) -> list[Completion]:
    """Return the completions in a server's answer, or raise pydantic's `ValidationError`."""
    return [_read_choice(choice) for choice in _Answer.model_validate_json(answer).choices]


def _read_choice(choice: _Choice) -> Completion:
    message, ended = choice.message, choice.finish_reason not in ("length", "content_filter")
    parts = message.content if isinstance(message.content, list) else [_Part(type="text", text=message.content or "")]
    text, thinking = split_thinking("".join(part.text for part in parts if part.type == "text"))
    has_thinking_apart = message.reasoning or message.reasoning_content or any(part.type != "text" for part in parts)
    has_hidden_thinking = choice.finish_reason == "length" and not text  # It used up its tokens and shows none.
    return Completion(text, ended, bool(thinking or has_thinking_apart or has_hidden_thinking))


def split_thinking(content: str) -> tuple[str, str]:
    """Return the reply and the thinking in a text.

    The thinking may lack its opening mark, which a chat template can put into the prompt, or be cut off before its end.
    """
    *before, rest = THINKING_END.split(content)
    reply, *after = THINKING_START.split(rest)
    return LEFTOVER_TOKEN.sub("", reply).strip(), THINKING_START.sub("", " ".join([*before, *after])).strip()
