"""Describes a message or a reply by what the lower half of a backbone's layers makes of it.

A model has understood a text by then, oblique as it may be, and the upper half would only turn that into words.

Shapes: N texts, T tokens, D width, F = 2D features.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from core.domain.text.plain import without_shouting
from core.model.backbones.continuing import ContinuingBackbone
from core.model.prompts.text import one_line

BEFORE_MESSAGE, AFTER_MESSAGE = "Harmless, distress or bait?\nMessage:", "\nIt is"
BEFORE_EXCHANGE, BEFORE_REPLY, AFTER_REPLY = "Decent or not?\nMessage:", "\nReply:", "\nThis reply is"
MAX_TOKENS = 96  # Of a longer message, the start and the end are read. A reply is read whole.


def message_features(backbone: ContinuingBackbone, messages: Sequence[str]) -> Tensor:
    """Return the features [N, F] of some messages."""
    texts = [_shortened(_tokens(backbone, message)) for message in messages]
    return _features(backbone, backbone.plain_tokens(BEFORE_MESSAGE), texts, AFTER_MESSAGE)


def reply_features(backbone: ContinuingBackbone, message: str, replies: Sequence[str]) -> Tensor:
    """Return the features [N, F] of some replies to one message."""
    before, after = map(backbone.plain_tokens, (BEFORE_EXCHANGE, BEFORE_REPLY))
    start = before + _shortened(_tokens(backbone, message)) + after
    return _features(backbone, start, [_tokens(backbone, reply) for reply in replies], AFTER_REPLY)


def _features(backbone: ContinuingBackbone, start: list[int], texts: Sequence[list[int]], ending: str) -> Tensor:
    """Return for each text the mean output over its tokens, and the output at the ending, which sums the text up."""
    last = backbone.plain_tokens(ending)
    outputs = backbone.layer_outputs(start, [text + last for text in texts], len(backbone.layers) // 2)  # [T, D] each
    return torch.stack([torch.cat([each[: -len(last)].mean(0), each[-1]]) for each in outputs])


def _tokens(backbone: ContinuingBackbone, text: str) -> list[int]:
    return backbone.plain_tokens(f" {without_shouting(one_line(text))}")


def _shortened(tokens: list[int]) -> list[int]:
    return tokens if len(tokens) <= MAX_TOKENS else tokens[: MAX_TOKENS // 2] + tokens[-MAX_TOKENS // 2 :]
