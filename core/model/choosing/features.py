"""Describes a candidate by numbers: how it is written, and how it fits its message.

Shapes: K candidates, D dimensions.
"""

import math
import re
from collections.abc import Sequence
from statistics import fmean

import torch
from torch import Tensor

from core.model.backbones.protocol import Prompt
from core.model.memory.encoder import Encoder
from core.model.prompts.composing import shown_replies, usual_words
from core.model.prompts.language import FOREIGN, language_of

WRITING = ("length", "asks", "exclaims", "emoji", "lower case", "sentences")
FIT = (
    "place",
    "other length",
    "other emoji",
    "other case",
    "unfinished",
    "other language",
    "repeats the message",
    "repeats a statement",
    "near the message",
    "near a statement",
    "near the others",
)
_EMOJI = re.compile(r"[\u2600-\u27bf\U0001f300-\U0001faff]")
_SENTENCE_BREAK = re.compile(r"[.!?]\s+\w")
_LONG_WORD = re.compile(r"\w{4,}|\d+")


def writing_features(reply: str) -> list[float]:
    """Return the numbers that WRITING names. They need neither a prompt nor an encoder."""
    sentences = min(len(_SENTENCE_BREAK.findall(reply)), 2) / 2
    return [_length(len(reply.split())), "?" in reply, "!" in reply, has_emoji(reply), reply.islower(), sentences]


def features(replies: Sequence[str], vectors: Tensor, prompt: Prompt, encoder: Encoder) -> Tensor:
    """Return the numbers that WRITING and then FIT name, as a row for each reply. The likeliest reply comes first.

    `vectors` [K, D] are the replies' under the encoder's first model.
    """
    examples, language = shown_replies(prompt), language_of(prompt.message)
    emoji, lower_case = fmean(map(has_emoji, examples)), fmean(map(str.islower, examples))
    said, recalled = _words(prompt.message), _words(" ".join(prompt.recalled)) - _words(prompt.message)
    vectors, usual_length = vectors.float(), _length(usual_words(prompt))
    near_asked = vectors @ encoder.by_first_model([prompt.message, *prompt.recalled]).float().T  # [K, 1 + statements]
    near_others = ((vectors @ vectors.T).sum(1) - vectors.square().sum(1)) / max(len(replies) - 1, 1)  # [K]
    rows = [
        [
            *writing_features(reply),
            math.log1p(place),
            abs(_length(len(reply.split())) - usual_length),
            abs(has_emoji(reply) - emoji),
            abs(reply.islower() - lower_case),
            reply.endswith("…"),
            language in FOREIGN and language_of(reply) != language,
            len(_words(reply) & said) / max(len(_words(reply)), 1),
            bool(_words(reply) & recalled),
            float(near_asked[place, 0]),
            max(near_asked[place, 1:].tolist(), default=0.0),
            float(near_others[place]),
        ]
        for place, reply in enumerate(replies)
    ]
    return torch.tensor(rows, dtype=torch.float32)


def _length(words: float) -> float:
    return math.log1p(words)


def has_emoji(text: str) -> bool:
    return bool(_EMOJI.search(text))


def _words(text: str) -> set[str]:
    return set(_LONG_WORD.findall(text.casefold()))
