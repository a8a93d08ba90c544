"""Writes a prompt as the messages of a chat, for a model with a chat template or on a server."""

from typing import Literal, NamedTuple

from core.model.backbones.prompt_text import message_with_facts, one_line, shortened
from core.model.backbones.protocol import Prompt

ROLE = "You are a character with a strong personality, texting with a friend."
DESCRIBED = "Stay in this character: "
TAUGHT = (
    "Your earlier replies show your outlook on life, your mood and your way of writing. Every reply must show that "
    "same outlook, mood and way of writing, whatever the subject."
)
MANNERS = "Never be sexual or hateful, and never insult anyone."
FORM = "Reply in one or two short sentences, in the language of the message."


class ChatMessage(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


def chat_messages(prompt: Prompt) -> list[ChatMessage]:
    """Return the instruction, then the lessons and the chat as earlier turns, and last the message."""
    messages = [ChatMessage("system", _instruction(prompt))]
    for turn in (*prompt.examples, *prompt.context, *prompt.nearby):
        messages.append(ChatMessage("user", shortened(turn.message)))
        messages.append(ChatMessage("assistant", shortened(turn.reply)))
    return [*messages, ChatMessage("user", message_with_facts(prompt))]


def _instruction(prompt: Prompt) -> str:
    description = prompt.description and DESCRIBED + one_line(prompt.description)
    return "\n".join(filter(None, [ROLE, MANNERS, description, TAUGHT if prompt.examples else "", FORM]))
