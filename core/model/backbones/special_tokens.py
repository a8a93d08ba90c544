"""Finds the tokens of a pretrained model's vocabulary that end a reply, and those that no reply may contain.

Shapes: V vocabulary.
"""

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase


def ends_and_banned(tokenizer: PreTrainedTokenizerBase, size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return two masks [V]: the tokens that end a reply, and the tokens that are banned from it.

    A reply ends at a line break or the end-of-text token. All other special tokens are banned.
    """
    ends = torch.zeros(size, dtype=torch.bool, device=device)  # [V]
    banned = torch.ones_like(ends)  # [V]; ids past the tokenizer's last are padding, and stay banned
    tokens = [[token] for token in range(min(len(tokenizer), size))]
    native = getattr(tokenizer, "backend_tokenizer", None)  # three times as fast, where there is one
    pieces = native.decode_batch(tokens, skip_special_tokens=False) if native else tokenizer.batch_decode(tokens)
    last = tokenizer.eos_token
    ends[[token for token, piece in enumerate(pieces) if "\n" in piece or piece == last]] = True
    banned[: len(pieces)] = False
    banned[[*tokenizer.all_special_ids]] = True
    banned[[token for token, added in tokenizer.added_tokens_decoder.items() if added.special]] = True
    return ends, banned & ~ends
