"""Turns messages into unit vectors that lie close when the messages mean the same.

Shapes: N texts, T tokens, D dimensions.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from core.model.loading import opening

BATCH = 64
MAX_TOKENS = 128
MAX_UNKNOWN = 0.3  # of a text's tokens; past that, an encoder would score any two such texts as the same


class Encoder:
    """One or more sentence encoders, side by side. Each is silent on the texts that it cannot read."""

    def __init__(self, folders: Sequence[Path], device: torch.device) -> None:
        self._parts = [_Part(folder, device) for folder in folders]
        self.width = sum(part.width for part in self._parts)

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        vectors = torch.zeros(len(texts), self.width)  # [N, D]
        # Encoders cannot tell one emoji from its opposite, so a text without words keeps the zero vector.
        worded = [index for index, text in enumerate(texts) if any(char.isalpha() for char in text)]
        worded.sort(key=lambda index: len(texts[index]))  # for little padding
        for first in range(0, len(worded), BATCH):
            batch = worded[first : first + BATCH]
            vectors[batch] = torch.cat([part([texts[index] for index in batch]) for part in self._parts], dim=-1)
        return normalize(vectors).half()  # as they are cached, so a fresh vector equals a stored one


class _Part:
    def __init__(self, folder: Path, device: torch.device) -> None:
        with opening(folder, "TUTEE_ENCODER"):
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            self._network = AutoModel.from_pretrained(folder, dtype=torch.float32, use_safetensors=True).to(device)
            self.width: int = self._network.config.hidden_size

    def __call__(self, texts: list[str]) -> Tensor:
        batch = self._tokenizer(
            texts, padding=True, truncation=True, max_length=MAX_TOKENS, split_special_tokens=True, return_tensors="pt"
        ).to(self._network.device)
        mask = batch["attention_mask"]  # [N, T]
        states = self._network(**batch).last_hidden_state  # [N, T, D]
        vectors = normalize((states * mask[..., None]).sum(1))  # [N, D]
        if (unknown := self._tokenizer.unk_token_id) is not None:
            lengths = mask.sum(1) - self._tokenizer.num_special_tokens_to_add()
            vectors[(batch["input_ids"] == unknown).sum(1) > MAX_UNKNOWN * lengths] = 0
        return vectors.cpu()
