"""Writes a prompt in a model's own chat template, which suits models from about a billion parameters on."""

from dataclasses import dataclass

from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase

from core.model.backbones.protocol import Prompt
from core.model.prompts.chat_messages import chat_messages
from core.model.prompts.special_tokens import plain_tokens
from core.model.prompts.text import one_line

PLACEHOLDER = "TEXT_OF_THIS_TURN"
# Some templates write today's date. This leaves it out, because a lesson must take the same step on any day.
WITHOUT_DATE = "{% macro strftime_now(format) %}{% endmacro %}"


@dataclass(frozen=True, slots=True)
class ChatTemplate:
    """The tokens that a template puts between the texts of a chat.

    The template itself only ever sees placeholders. A person's text therefore cannot pose as a turn, or set one of the
    switches that some templates look for, such as "/think".
    """

    tokenizer: PreTrainedTokenizerBase
    before_instruction: list[int]
    after_instruction: list[int]
    before_earlier_reply: list[int]
    after_reply: list[int]
    before_new_reply: list[int]

    labels = ()

    @staticmethod
    def of(tokenizer: PreTrainedTokenizerBase) -> "ChatTemplate | None":
        """Take a tokenizer's template apart. Return None if it has none, or one that takes no instruction."""
        if not tokenizer.chat_template:
            return None
        chat = [{"role": role, "content": PLACEHOLDER} for role in ("system", "user", "assistant", "user")]
        try:
            template = WITHOUT_DATE + tokenizer.get_chat_template()
            text = tokenizer.apply_chat_template(
                chat, chat_template=template, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError:
            return None
        parts = [tokenizer.encode(part, add_special_tokens=False) for part in str(text).split(PLACEHOLDER)]
        return ChatTemplate(tokenizer, *parts) if len(parts) == len(chat) + 1 else None

    def end_tokens(self) -> list[int]:
        """Return the tokens that end a reply, the usual one first.

        A line break is not among them, since a joke's punchline often follows one.
        """
        added = self.tokenizer.added_tokens_decoder
        return [*[token for token in self.after_reply if token in added][:1], self.tokenizer.eos_token_id]

    def prompt_tokens(self, prompt: Prompt) -> list[int]:
        """Return the tokens of a prompt, up to where the reply is to start."""
        *earlier, last = chat_messages(prompt)
        after = {"system": self.after_instruction, "user": self.before_earlier_reply, "assistant": self.after_reply}
        tokens = list(self.before_instruction)
        for role, text in earlier:
            tokens += plain_tokens(self.tokenizer, text) + after[role]
        return tokens + plain_tokens(self.tokenizer, last.content) + self.before_new_reply

    def reply_tokens(self, reply: str) -> list[int]:
        """Return the tokens that the model should write for a reply."""
        return [*plain_tokens(self.tokenizer, one_line(reply)), self.end_tokens()[0]]

    def reply_text(self, decoded: str) -> str:
        return one_line(decoded)
