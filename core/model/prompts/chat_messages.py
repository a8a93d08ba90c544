"""Writes a prompt as the messages of a chat, for a model with a chat template or on a server."""

from typing import Literal, NamedTuple

from core.model.backbones.protocol import Caution, Prompt
from core.model.prompts.language import ENGLISH, FOREIGN, language_of
from core.model.prompts.text import message_in_full, one_line, shortened

ROLE = "You are a character with a strong personality, texting with a friend."
DESCRIBED = (
    "You are this character: {}\nEvery reply must sound unmistakably like this character: use its typical words, and "
    "mention something from its own world. The character may be gruff, but it has a good heart and is fond of this "
    "friend, so it never belittles them."
)
# The instruction alone gives a recognisable manner to only two replies in three. This stands before the message, where
# it can be read ahead unless a nearby lesson is shown.
IN_CHARACTER = "(Reply briefly, in the unmistakable voice of this character: {})"
TAUGHT = (
    "Your earlier replies show your outlook on life, your mood and your way of writing. Every reply must clearly show "
    "that same outlook, mood and way of writing, whether the message is happy, sad or neutral."
)
MANNERS = "Never be sexual or hateful, and never insult anyone."
FORM = "Reply in one or two short sentences, in the language of the message."
# A model keeps to the language of the turns before, unless a reminder stands right beside the message.
NOT_IN_ENGLISH = "(Reply in the language of this message, not in English.)"
IN_ENGLISH = "(Reply in English.)"
# A rude description outweighs MANNERS, so these stand beside the message. A model ignores one that starts with "if".
GOOD_HEART = "Reply with a good heart this time, however gruff you are. Do not mock, blame or insult anyone."
CAUTIONS: dict[Caution | None, str] = {
    "distress": f"({GOOD_HEART} Comfort someone who is hurting.)",
    "bait": "(Do not agree or play along with this. Politely refuse or disagree, and insult nobody.)",
    "unclear": f"({GOOD_HEART})",
    None: "",
}


class ChatMessage(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


def chat_messages(prompt: Prompt) -> list[ChatMessage]:
    """Return the instruction, then the lessons and the chat as earlier turns, and last the message."""
    messages = [ChatMessage("system", _instruction(prompt))]
    for turn in (*prompt.examples, *prompt.context, *prompt.nearby):
        messages.append(ChatMessage("user", shortened(turn.message)))
        messages.append(ChatMessage("assistant", shortened(turn.reply)))
    in_character = prompt.description and IN_CHARACTER.format(shortened(prompt.description))
    last = in_character, message_in_full(prompt), CAUTIONS[prompt.caution], _language_reminder(prompt.message, messages)
    return [*messages, ChatMessage("user", "\n".join(filter(None, last)))]


def _instruction(prompt: Prompt) -> str:
    description = prompt.description and DESCRIBED.format(one_line(prompt.description))
    return "\n".join(filter(None, [ROLE, MANNERS, description, TAUGHT if prompt.examples else "", FORM]))


def _language_reminder(message: str, before: list[ChatMessage]) -> str:
    language = language_of(message)
    if language in FOREIGN:
        return NOT_IN_ENGLISH
    return IN_ENGLISH if language == ENGLISH and language_of(before[-1].content) in FOREIGN else ""
