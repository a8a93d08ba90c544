"""Turns messages into unit vectors that lie close when the messages mean the same.

Shapes: N texts, A other texts, T tokens, D dimensions.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from core.model.backbones.loading import opening
from core.model.device import can_compile

BATCH = 24  # small, so that the texts of a batch are of nearly one length
MAX_TOKENS = 128
MAX_UNKNOWN = 0.3  # of a text's tokens; past that, an encoder would score any two such texts as the same
MIN_VOCABULARY = 1000  # tokens in a script; with fewer, an encoder only spells it
STRIDE = 16  # a vocabulary is surveyed by every 16th token
SAMPLE = 32  # words that stand for a script


class Encoder:
    """One or more sentence encoders, side by side. Each is silent, a zero vector, on the texts that it cannot read."""

    def __init__(self, folders: Sequence[Path], device: torch.device) -> None:
        self._parts = [_Part(folder, device) for folder in folders]
        self._widths = [part.width for part in self._parts]
        self.width = sum(self._widths)
        self._landmarks = cache(self.__call__)

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        scripts = [_script(text) for text in texts]
        vectors = torch.cat([part(texts, scripts) for part in self._parts], dim=1)  # [N, D]
        return normalize(vectors).half()  # as they are cached, so a fresh vector equals a stored one

    def likeness(self, vectors: Tensor, phrases: tuple[str, ...]) -> Tensor:
        """How near each vector comes to any of some fixed phrases, by whichever encoder finds it nearest.

        So a multilingual encoder carries English phrases into its other languages, and an English one is no drag.
        """
        ours, theirs = (each.float().split(self._widths, dim=1) for each in (vectors, self._landmarks(phrases)))
        cosines = [normalize(one) @ normalize(other).T for one, other in zip(ours, theirs, strict=True)]  # [N, A] each
        return torch.cat(cosines, dim=1).amax(1)  # [N]

    def silence(self, vector: Tensor) -> float:
        """The share of the encoders that could not read a text."""
        return sum(not part.any() for part in vector.split(self._widths)) / len(self._parts)

    def familiarity(self, word: str) -> float:
        """The share of the encoders that have a word as one token, as they do with common words."""
        return sum(part.knows(word) for part in self._parts) / len(self._parts)


class _Part:
    def __init__(self, folder: Path, device: torch.device) -> None:
        with opening(folder, "TUTEE_ENCODER"):
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            self._network = AutoModel.from_pretrained(folder, dtype=torch.float32, use_safetensors=True)
            self.width: int = self._network.config.hidden_size
        # The table of tokens is four fifths of a multilingual encoder, and is only looked up: 16 bits will do.
        self._network.get_input_embeddings().half().register_forward_hook(lambda _, __, rows: rows.float())
        if can_compile(device):
            from core.model.kernels.layers import compile_linears

            compile_linears(self._network)
        for parameter in self._network.to(device).parameters():
            parameter.data = parameter.data.clone()  # or the whole file would stay mapped
        self._samples = self._survey()
        self._accent = cache(lambda script: normalize(self._pool(self._samples[script]).sum(0), dim=0))

    def __call__(self, texts: Sequence[str], scripts: Sequence[str]) -> Tensor:
        """Texts in one script share a direction, an accent. The less an encoder understands of that script, the more
        of each vector is accent, until all its texts look alike. So the accent is taken out."""
        vectors = torch.zeros(len(texts), self.width)  # [N, D]
        if readable := [index for index, script in enumerate(scripts) if script in self._samples]:
            pooled = self._pool([texts[index] for index in readable])
            accents = torch.stack([self._accent(scripts[index]) for index in readable])
            vectors[readable] = normalize(pooled - (pooled * accents).sum(1, keepdim=True) * accents)
        return vectors

    def knows(self, word: str) -> bool:
        splits = self._tokenize([f" {word}", f" {word.title()}"], add_special_tokens=False)
        return any(len(tokens) == 1 and tokens[0] != self._tokenizer.unk_token_id for tokens in splits)

    def _tokenize(self, texts: list[str], *, add_special_tokens: bool = True) -> list[list[int]]:
        batch = self._tokenizer(
            texts,
            add_special_tokens=add_special_tokens,
            truncation=True,
            max_length=MAX_TOKENS,
            split_special_tokens=True,
        )
        return list(batch["input_ids"])

    def _pool(self, texts: list[str]) -> Tensor:
        rows, vectors = self._tokenize(texts), torch.zeros(len(texts), self.width)
        unknown, marks = self._tokenizer.unk_token_id, self._tokenizer.num_special_tokens_to_add()
        known = [index for index, row in enumerate(rows) if row.count(unknown) <= MAX_UNKNOWN * (len(row) - marks)]
        known.sort(key=lambda index: len(rows[index]))
        for first in range(0, len(known), BATCH):
            indices = known[first : first + BATCH]
            batch = self._tokenizer.pad({"input_ids": [rows[index] for index in indices]}, return_tensors="pt")
            states = self._network(**batch.to(self._network.device)).last_hidden_state  # [N, T, D]
            vectors[indices] = normalize((states * batch["attention_mask"][..., None]).sum(1)).cpu()
        return vectors  # [N, D]

    def _survey(self) -> dict[str, list[str]]:
        """Some words from each script that the vocabulary covers."""
        words = defaultdict(list)
        for token in self._tokenizer.batch_decode([[token] for token in range(0, len(self._tokenizer), STRIDE)]):
            if script := _script(token):
                words[script].append(token.strip("# "))
        enough = min(MIN_VOCABULARY / STRIDE, max(map(len, words.values()), default=0))
        return {script: each[:: -(-len(each) // SAMPLE)] for script, each in words.items() if len(each) >= enough}


def _script(text: str) -> str:
    """That of most of a text's letters. Emoji have none, and no encoder tells one from its opposite."""
    scripts = Counter(_script_of_letter(char) for char in text if char.isalpha())
    return max(scripts, key=scripts.__getitem__, default="")


@cache
def _script_of_letter(letter: str) -> str:
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "UNNAMED").split()[0]
    return "CJK" if name.startswith(("HIRAGANA", "KATAKANA")) else name
