"""Keeps a pretrained model's special tokens out of people's texts and out of its replies.

Shapes: V vocabulary.
"""

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase


def plain_tokens(tokenizer: PreTrainedTokenizerBase, text: str, *, with_start: bool = False) -> list[int]:
    """Tokenize a text, in which special tokens count as plain text. `with_start` adds the model's start token."""
    return list(tokenizer.encode(text, add_special_tokens=with_start, split_special_tokens=True, verbose=False))


def line_ends(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    """Return the tokens that hold a line break, and the end-of-text token."""
    tokens = [[token] for token in range(len(tokenizer))]
    native = getattr(tokenizer, "backend_tokenizer", None)  # three times as fast, where there is one
    pieces = native.decode_batch(tokens, skip_special_tokens=False) if native else tokenizer.batch_decode(tokens)
    last = tokenizer.eos_token
    return [token for token, piece in enumerate(pieces) if "\n" in piece or piece == last]


def ends_and_banned(
    tokenizer: PreTrainedTokenizerBase, end_tokens: list[int], size: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Return two masks [V]: the tokens that end a reply, and the tokens that are banned from it.

    All other special tokens are banned, and so are tags such as "<think>" that were added to the vocabulary.
    """
    ends = torch.zeros(size, dtype=torch.bool, device=device)  # [V]
    banned = torch.ones_like(ends)  # [V]; ids past the tokenizer's last are padding, and stay banned
    ends[[token for token in end_tokens if token < size]] = True
    banned[: len(tokenizer)] = False
    added = tokenizer.added_tokens_decoder.items()
    tags = [token for token, each in added if each.special or each.content.startswith("<")]
    banned[[token for token in (*tokenizer.all_special_ids, *tags) if token < size]] = True
    return ends, banned & ~ends
