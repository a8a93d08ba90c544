"""Writes a prompt as a plain chat transcript. Small models answer that better than their own chat template."""

from collections.abc import Callable
from dataclasses import replace

from core.domain.lessons import Turn
from core.model.backbones.protocol import Prompt

PERSON, BOT = "Alex", "Sam"
INTRODUCTION = f"A text chat between two friends, {PERSON} and {BOT}. {BOT} answers each message in one short sentence."
STOCK_EXAMPLES = (
    Turn("I finally finished that book.", "Nice, was the ending worth it?"),
    Turn("Do you think it will rain today?", "Probably, so take an umbrella."),
)
MAX_PROMPT_TOKENS = 768  # on a CPU, a prompt gets slow long before it fills the model's window
MAX_EARLIER_CHARS = 300  # the limit for each text in a prompt, other than the message itself


def one_line(text: str) -> str:
    """Put a text on one line. Only a line break starts a turn, so the text can then not pose as another turn."""
    return " ".join(text.split())


def message_with_facts(prompt: Prompt) -> str:
    """Return the prompt's message on one line, with its facts in front.

    A small model overlooks facts that stand anywhere else in the prompt, or replies to them instead.
    """
    facts = " and ".join(fact[:MAX_EARLIER_CHARS] for fact in prompt.facts)
    return one_line(f"Given that {facts}, {prompt.message}" if facts else prompt.message)


def transcript(prompt: Prompt) -> str:
    """Write a prompt as a chat between two friends, which ends where the bot's reply is to start."""
    lines = [f"{INTRODUCTION} About {BOT}: {one_line(prompt.description)}" if prompt.description else INTRODUCTION, ""]
    for turn in (*STOCK_EXAMPLES[len(prompt.examples) :], *prompt.examples, *prompt.context, *prompt.nearby):
        lines.append(f"{PERSON}: {one_line(turn.message)[:MAX_EARLIER_CHARS]}")
        lines.append(f"{BOT}: {one_line(turn.reply)[:MAX_EARLIER_CHARS]}")
    return "\n".join([*lines, f"{PERSON}: {message_with_facts(prompt)}", f"{BOT}:"])


def fit_to_window(
    prompt: Prompt, tokenize: Callable[[str], list[int]], window: int, render: Callable[[Prompt], str] = transcript
) -> list[int]:
    """Render and tokenize a prompt, and shorten it until it fits the window.

    The oldest turns are dropped first, then the lessons, and then the middle of the message.
    """
    limit = min(window, MAX_PROMPT_TOKENS)
    while len(tokens := tokenize(render(prompt))) > limit:
        if prompt.context:
            prompt = replace(prompt, context=prompt.context[1:])
        elif prompt.examples:
            prompt = replace(prompt, examples=prompt.examples[1:])
        elif prompt.nearby:
            prompt = replace(prompt, nearby=prompt.nearby[1:])
        elif kept := len(prompt.message) * 3 // 8:
            prompt = replace(prompt, message=prompt.message[:kept] + prompt.message[-kept:])
        else:
            break
    return tokens[-limit:]
