"""Which tokens of a pretrained model's vocabulary end a reply, and which no reply may hold.

Shapes: V vocabulary.
"""

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase


def ends_and_banned(tokenizer: PreTrainedTokenizerBase, size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    ends = torch.zeros(size, dtype=torch.bool, device=device)  # [V]
    banned = torch.ones_like(ends)  # [V], and stays so where the vocabulary is only padding
    pieces = tokenizer.batch_decode([[token] for token in range(min(len(tokenizer), size))])
    ends[[token for token, piece in enumerate(pieces) if "\n" in piece or piece == tokenizer.eos_token]] = True
    banned[: len(pieces)] = False
    banned[[*tokenizer.all_special_ids]] = True
    banned[[token for token, added in tokenizer.added_tokens_decoder.items() if added.special]] = True
    return ends, banned & ~ends
