"""Writes a prompt as the messages of a chat, for a model with a chat template or on a server."""

from typing import Literal, NamedTuple

from core.model.backbones.prompt_text import message_with_facts, one_line, shortened
from core.model.backbones.protocol import Prompt

INSTRUCTION = "You are texting with a friend. Reply in one or two short sentences, in the language of their message."


class ChatMessage(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


def chat_messages(prompt: Prompt) -> list[ChatMessage]:
    """Return the instruction, then the lessons and the chat as earlier turns, and last the message."""
    messages = [ChatMessage("system", one_line(f"{INSTRUCTION} {prompt.description}"))]
    for turn in (*prompt.examples, *prompt.context, *prompt.nearby):
        messages.append(ChatMessage("user", shortened(turn.message)))
        messages.append(ChatMessage("assistant", shortened(turn.reply)))
    return [*messages, ChatMessage("user", message_with_facts(prompt))]
