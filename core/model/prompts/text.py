"""What all formats of a prompt have in common: how people's texts go into it, and how it is cut to length."""

from collections.abc import Callable
from dataclasses import replace

from core.model.backbones.protocol import Prompt

MAX_PROMPT_TOKENS = 1024  # on a CPU, a prompt gets slow long before it fills the model's window
MAX_EARLIER_CHARS = 300  # the limit for each text in a prompt, other than the message itself
RECALLED = "Earlier I told you:"


def one_line(text: str) -> str:
    """Put a text on one line. In a transcript only a line break starts a turn, so the text cannot pose as one."""
    return " ".join(text.split())


def shortened(text: str) -> str:
    """Return the start of a text that is not the message itself, on one line."""
    return one_line(text)[:MAX_EARLIER_CHARS]


def message_in_full(prompt: Prompt) -> str:
    """Return the prompt's message on one line, with the person's earlier statements and its facts in front.

    A small model overlooks facts that stand anywhere else in the prompt, or replies to them instead.
    """
    recalled = " ".join(f'"{shortened(statement)}"' for statement in prompt.recalled)
    facts = " and ".join(map(shortened, prompt.facts))
    parts = recalled and f"({RECALLED} {recalled})", facts and f"Given that {facts},", prompt.message
    return one_line(" ".join(parts))


def fit_to_window(prompt: Prompt, tokenize: Callable[[Prompt], list[int]], window: int) -> list[int]:
    """Tokenize a prompt, and shorten it until it fits the window.

    The oldest lessons are dropped first, then the oldest turns and statements, and then the middle of the message.
    """
    limit = min(window, MAX_PROMPT_TOKENS)
    while len(tokens := tokenize(prompt)) > limit:
        if prompt.examples:
            prompt = replace(prompt, examples=prompt.examples[1:])
        elif prompt.context:
            prompt = replace(prompt, context=prompt.context[1:])
        elif prompt.nearby:
            prompt = replace(prompt, nearby=prompt.nearby[1:])
        elif prompt.recalled:
            prompt = replace(prompt, recalled=prompt.recalled[1:])
        elif kept := len(prompt.message) * 3 // 8:
            prompt = replace(prompt, message=prompt.message[:kept] + prompt.message[-kept:])
        else:
            break
    return tokens[-limit:]
