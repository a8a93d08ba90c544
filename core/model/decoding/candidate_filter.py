"""Decides whether a generated text is fit to show as a candidate, and trims one that was cut off."""

import re
from collections.abc import Iterable

from core.domain.text.plain import normalized
from core.model.backbones.protocol import Prompt
from core.model.prompts.text import RECALLED

COPIED_LENGTH = 12  # a part of a refused text counts as a copy of it from this many characters on
SENTENCES = re.compile(r".*(?:[.!?…](?=\s)|[。！？])")
UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]$")
LOOP = re.compile(r"(\b\w.*?)(?:\W+\1\b){2}|(\D{2,}?)\2{3}", re.IGNORECASE)
BROKEN = re.compile(r"[\ufffd\x00-\x08\x0e-\x1f\x7f-\x9f]")  # half a character, or a control code
# the start of a note that a prompt puts beside its message, which a model sometimes repeats or imitates
NOTE = re.compile(rf"{RECALLED}|\((?:Earlier|Reply|You mentioned|Translat)", re.IGNORECASE)


class CandidateFilter:
    def __init__(
        self, prompt: Prompt, labels: Iterable[str], taken: Iterable[str], outdated: Iterable[str] = ()
    ) -> None:
        """Set up the filter for one prompt, whose speakers are named by `labels`.

        `taken` are replies to refuse, such as those in the prompt, which a model tends to copy. `outdated` are
        refused too. There may be thousands of them, so they come normalized.
        """
        self._refused = {normalized(text) for text in (prompt.message, *taken)}.union(outdated)
        said = " ".join(
            [
                prompt.message,
                prompt.description,
                *prompt.facts,
                *prompt.recalled,
                *(turn.message for turn in prompt.context),
            ]
        )
        # A label may appear as a name if the person used it, but never with a colon, as the start of a new turn.
        patterns = [
            rf"\b{label}\b\s*:" if re.search(rf"\b{label}\b(?!\s*:)", said, re.I) else rf"\b{label}\b"
            for label in labels
        ]
        self._label = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)

    def __call__(self, text: str, ended: bool) -> str | None:
        """Return the text to show, or None if it is broken, loops, names a speaker or copies a refused text.

        `ended` is false if the token limit cut the text off.
        """
        is_whole = ended and not text.rstrip().endswith(":")  # What the colon announces would be on the next line.
        text = " ".join((text if is_whole else _cut_to_complete_part(text)).split())
        unfit = any(each.search(text) for each in (BROKEN, LOOP, NOTE, self._label)) or self._is_copy(normalized(text))
        # A reply needs more than punctuation. An emoji will do.
        return text if not unfit and re.search(r"[^\W_]|[\u2600-\U0001faff]", text) else None

    def _is_copy(self, text: str) -> bool:
        """Say whether a normalized text is a refused text, or a long enough part of one."""
        return text in self._refused or (len(text) >= COPIED_LENGTH and any(text in each for each in self._refused))


def _cut_to_complete_part(text: str) -> str:
    """Cut a reply that ran out of tokens back to its whole sentences, or else to its whole words and an ellipsis."""
    text = text.rstrip("\ufffd")
    if sentences := SENTENCES.match(text):
        return sentences[0]
    words = text if UNSPACED_SCRIPT.search(text) else text.strip().rpartition(" ")[0]
    return words.rstrip(" ,;:") + "…"
