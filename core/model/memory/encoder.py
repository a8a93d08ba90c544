"""Turns messages into unit vectors that lie close when the messages mean the same.

Shapes: N texts, A other texts, T tokens, D dimensions.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import accumulate, pairwise
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from core.domain.text.plain import without_shouting
from core.model.backbones.loading import NO_FOREIGN_CODE, explain_load_errors
from core.model.device import can_compile

BATCH = 24  # small, so that the texts of a batch are of nearly one length
MAX_TOKENS = 128
MAX_UNKNOWN = 0.3  # the largest share of unknown tokens; beyond it, a model would find any two such texts equal
MIN_VOCABULARY = 1000  # the tokens that a model needs in a script; with fewer, it knows the letters but no words
STRIDE = 16  # only every 16th token is looked at to find a vocabulary's scripts
SAMPLE = 32  # the number of words from which a script's direction is estimated
FINGERPRINT_SENTENCE = "these weights fit the encoder that gives this sentence the stored vector"


class Encoder:
    """One or more sentence models, whose vectors are concatenated. Each gives zeros for a text it cannot read."""

    def __init__(self, folders: Sequence[Path], device: torch.device) -> None:
        self._parts = [_SentenceModel(folder, device) for folder in folders]
        self._widths = [part.width for part in self._parts]
        self.width = sum(self._widths)
        self._phrase_vectors = cache(self.__call__)

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Return the unit vectors [N, D] of some texts, in 16 bits."""
        scripts = [_script(text) for text in texts]
        vectors = torch.cat([part(texts, scripts) for part in self._parts], dim=1)  # [N, D]
        return normalize(vectors).half()  # vectors are cached in 16 bits, and a fresh one must equal a cached one

    @torch.no_grad()
    def by_first_model(self, texts: Sequence[str]) -> Tensor:
        """Return unit vectors [N, D] from the first model alone, as they begin the whole vectors but for their length.

        By default that is the multilingual model, which takes a quarter of the time.
        """
        return self._parts[0](texts, [_script(text) for text in texts])

    @cached_property
    def fingerprint(self) -> Tensor:
        """The vector [D] of a fixed sentence, which is stored with any weights that are fitted to this encoder."""
        return self([FINGERPRINT_SENTENCE])[0].float()

    def has_fingerprint(self, stored: Tensor) -> bool:
        """Say whether this is the encoder that a stored fingerprint came from."""
        return stored.shape == (self.width,) and float(self.fingerprint @ stored) > 0.99

    def similarity(self, vectors: Tensor, phrases: tuple[str, ...]) -> Tensor:
        """Return each vector's highest cosine [N] to any of some fixed phrases, under any one of the models.

        Taking the highest lets a multilingual model match English phrases in other languages, without an English model
        lowering the result.
        """
        ours, theirs = (each.float().split(self._widths, dim=1) for each in (vectors, self._phrase_vectors(phrases)))
        cosines = [normalize(one) @ normalize(other).T for one, other in zip(ours, theirs, strict=True)]  # [N, A] each
        return torch.cat(cosines, dim=1).amax(1)  # [N]

    def unreadable_share(self, vector: Tensor) -> float:
        """Return the share of the models that could not read the text behind a vector."""
        return sum(not part.any() for part in vector.split(self._widths)) / len(self._parts)

    def last_readable(self, vector: Tensor) -> slice:
        """Return the dimensions of the last model that could read the text behind a vector.

        By default that is the English model for the Latin script, which tells English texts apart better than both do.
        """
        parts = [slice(*ends) for ends in pairwise(accumulate(self._widths, initial=0))]
        return next((part for part in reversed(parts) if vector[part].any()), parts[0])

    def familiarity(self, word: str) -> float:
        """Return the share of the models that have a word as a single token, as they do for common words."""
        return sum(part.knows(word) for part in self._parts) / len(self._parts)


class _SentenceModel:
    """One sentence model from transformers, with mean pooling."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        with explain_load_errors(folder, "TUTEE_ENCODER"):
            self._tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            self._network = AutoModel.from_pretrained(folder, dtype=torch.float32, **NO_FOREIGN_CODE)
            self.width: int = self._network.config.hidden_size
        # The table of tokens is four fifths of a multilingual encoder, and is only looked up: 16 bits will do.
        self._network.get_input_embeddings().half().register_forward_hook(lambda _, __, rows: rows.float())
        if can_compile(device):
            from core.model.kernels.layers import compile_linears

            compile_linears(self._network)
        for parameter in self._network.to(device).parameters():
            parameter.data = parameter.data.clone()  # without a copy, the whole file would stay mapped
        self._samples = self._sample_words()
        self._script_direction = cache(lambda script: normalize(self._pool(self._samples[script]).sum(0), dim=0))

    def __call__(self, texts: Sequence[str], scripts: Sequence[str]) -> Tensor:
        """Return unit vectors [N, D] for the texts in scripts that the model covers, and zeros for the others.

        The vectors of all texts in one script share a direction, which is removed here. The less a model understands a
        script, the more that direction dominates, until all texts in the script look alike.
        """
        vectors = torch.zeros(len(texts), self.width)  # [N, D]
        if readable := [index for index, script in enumerate(scripts) if script in self._samples]:
            pooled = self._pool([without_shouting(texts[index]) for index in readable])
            directions = torch.stack([self._script_direction(scripts[index]) for index in readable])
            vectors[readable] = normalize(pooled - (pooled * directions).sum(1, keepdim=True) * directions)
        return vectors

    def knows(self, word: str) -> bool:
        """Say whether the vocabulary has a word as a single token, in lower case or with a capital."""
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
        """Return the normalized mean of each text's hidden states, or zeros if too many of its tokens are unknown."""
        rows, vectors = self._tokenize(texts), torch.zeros(len(texts), self.width)
        unknown, special_count = self._tokenizer.unk_token_id, self._tokenizer.num_special_tokens_to_add()
        known = [
            index for index, row in enumerate(rows) if row.count(unknown) <= MAX_UNKNOWN * (len(row) - special_count)
        ]
        known.sort(key=lambda index: len(rows[index]))
        for first in range(0, len(known), BATCH):
            indices = known[first : first + BATCH]
            batch = self._tokenizer.pad({"input_ids": [rows[index] for index in indices]}, return_tensors="pt")
            states = self._network(**batch.to(self._network.device)).last_hidden_state  # [N, T, D]
            vectors[indices] = normalize((states * batch["attention_mask"][..., None]).sum(1)).cpu()
        return vectors  # [N, D]

    def _sample_words(self) -> dict[str, list[str]]:
        """Return some words from the vocabulary for each script that it covers well."""
        words = defaultdict(list)
        for token in self._tokenizer.batch_decode([[token] for token in range(0, len(self._tokenizer), STRIDE)]):
            if script := _script(token):
                words[script].append(token.strip("# "))
        enough = min(MIN_VOCABULARY / STRIDE, max(map(len, words.values()), default=0))
        return {script: each[:: -(-len(each) // SAMPLE)] for script, each in words.items() if len(each) >= enough}


def _script(text: str) -> str:
    """Name the script of most of a text's letters, or return "" if it has no letters.

    A text of emoji alone is thus unreadable, which is right, since no encoder tells an emoji from its opposite.
    """
    scripts = Counter(_script_of_letter(char) for char in text if char.isalpha())
    return max(scripts, key=scripts.__getitem__, default="")


@cache
def _script_of_letter(letter: str) -> str:
    """Name a letter's script by the first word of its Unicode name. Japanese kana count as CJK."""
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "UNNAMED").split()[0]
    return "CJK" if name.startswith(("HIRAGANA", "KATAKANA")) else name
