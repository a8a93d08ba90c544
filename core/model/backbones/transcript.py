"""Writes a prompt as a plain chat transcript. Small models answer that better than their own chat template."""

from collections.abc import Callable
from dataclasses import replace

from core.domain.lessons import Turn
from core.model.backbones.protocol import Prompt

PERSON, BOT = "Alex", "Sam"
SCENE = f"A text chat between two friends, {PERSON} and {BOT}. {BOT} answers each message in one short sentence."
STOCK_EXAMPLES = (
    Turn("I finally finished that book.", "Nice, was the ending worth it?"),
    Turn("Do you think it will rain today?", "Probably, so take an umbrella."),
)
MAX_PROMPT_TOKENS = 768  # reading costs time on a CPU long before a model's window is full
MAX_EARLIER_CHARS = 300  # of any text but the message itself


def one_line(text: str) -> str:
    """Only a line break starts a turn, so a text without any cannot pose as one."""
    return " ".join(text.split())


def question(prompt: Prompt) -> str:
    """Facts are made part of it. Anywhere else, a small model overlooks them or answers them instead."""
    facts = " and ".join(fact[:MAX_EARLIER_CHARS] for fact in prompt.facts)
    return one_line(f"Given that {facts}, {prompt.message}" if facts else prompt.message)


def transcript(prompt: Prompt) -> str:
    lines = [f"{SCENE} About {BOT}: {one_line(prompt.description)}" if prompt.description else SCENE, ""]
    for turn in (*STOCK_EXAMPLES[len(prompt.examples) :], *prompt.examples, *prompt.context, *prompt.nearby):
        lines.append(f"{PERSON}: {one_line(turn.message)[:MAX_EARLIER_CHARS]}")
        lines.append(f"{BOT}: {one_line(turn.reply)[:MAX_EARLIER_CHARS]}")
    return "\n".join([*lines, f"{PERSON}: {question(prompt)}", f"{BOT}:"])


def fit(
    prompt: Prompt, tokenize: Callable[[str], list[int]], window: int, write: Callable[[Prompt], str] = transcript
) -> list[int]:
    """The transcript's tokens. Old turns give way first, then lessons, then the middle of the message."""
    limit = min(window, MAX_PROMPT_TOKENS)
    while len(tokens := tokenize(write(prompt))) > limit:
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
