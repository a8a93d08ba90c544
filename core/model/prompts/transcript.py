"""Writes a prompt as a plain chat transcript. Small models answer that better than their own chat template."""

from dataclasses import dataclass

from transformers import PreTrainedTokenizerBase

from core.domain.lessons import Turn
from core.model.backbones.protocol import Prompt
from core.model.prompts.special_tokens import line_ends, plain_tokens
from core.model.prompts.text import message_in_full, one_line, shortened

PERSON, BOT = "Alex", "Sam"
INTRODUCTION = f"A text chat between two friends, {PERSON} and {BOT}. {BOT} answers each message in one short sentence."
STOCK_EXAMPLES = (
    Turn("I finally finished that book.", "Nice, was the ending worth it?"),
    Turn("Do you think it will rain today?", "Probably, so take an umbrella."),
)


def transcript(prompt: Prompt) -> str:
    """Write a prompt as a chat between two friends, which ends where the bot's reply is to start."""
    lines = [f"{INTRODUCTION} About {BOT}: {one_line(prompt.description)}" if prompt.description else INTRODUCTION, ""]
    for turn in (*STOCK_EXAMPLES[len(prompt.examples) :], *prompt.examples, *prompt.context, *prompt.nearby):
        lines.append(f"{PERSON}: {shortened(turn.message)}")
        lines.append(f"{BOT}: {shortened(turn.reply)}")
    return "\n".join([*lines, f"{PERSON}: {message_in_full(prompt)}", f"{BOT}:"])


@dataclass(frozen=True, slots=True)
class Transcript:
    """The format in which each turn is one line that starts with its speaker's name."""

    tokenizer: PreTrainedTokenizerBase

    labels = (PERSON, BOT)

    def end_tokens(self) -> list[int]:
        return line_ends(self.tokenizer)

    def prompt_tokens(self, prompt: Prompt) -> list[int]:
        return plain_tokens(self.tokenizer, transcript(prompt), with_start=True)

    def reply_tokens(self, reply: str) -> list[int]:
        """Tokenize a reply after its speaker's name, because tokenizers treat a leading space in different ways."""
        label = f"{BOT}:"
        return plain_tokens(self.tokenizer, f"{label} {one_line(reply)}\n")[len(plain_tokens(self.tokenizer, label)) :]

    def reply_text(self, decoded: str) -> str:
        return decoded.partition("\n")[0]
