"""Chooses the earlier statements of a person that go into the prompt, and recognises replies that repeat them.

`python -m benchmarks.character.statements --fit` makes the weights, for the default encoders.
Shapes: S sentences, D dimensions, F features.
"""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from core.domain.text.plain import normalized, split_sentences
from core.model.memory.encoder import Encoder
from core.model.statements.features import Sentences, features, may_tell, names_speaker, stems

WEIGHTS = Path(__file__).with_suffix(".safetensors")
RECALLED = 3
MAX_WHOLE = 240  # the characters up to which a statement is recalled whole; of a longer one, only sentences are
MAX_SENTENCES = 8  # of one statement
REPEATING_COSINE = 0.35  # below this, a reply and a statement are on different subjects
# These words say nothing about a person, so a reply that shares only them with a statement does not repeat it.
_EMPTY_STEMS = stems(
    "i me my we our you your it he she they his her a an the this that is am are was be been have has had do did not "
    "no so and but or to of in on at for with from as by just very really what how"
)


def sentences_of(statement: str) -> list[str]:
    """Return the parts of a statement that each get a vector: its sentences, and the whole if it is short."""
    parts = [each[:MAX_WHOLE] for each in split_sentences(statement)[:MAX_SENTENCES]]
    if len(parts) > 1 and len(statement) <= MAX_WHOLE:
        return [statement, *parts]
    return parts or [statement]


def sharing_words(reply: str, statements: Sequence[str]) -> tuple[str, ...]:
    """Return for each word of a reply the last of the statements that holds it too."""
    words = stems(reply) - _EMPTY_STEMS
    return tuple({word: each for each in statements for word in sorted(stems(each) & words)}.values())


class StatementRecall:
    """It holds nothing of any person. The caller keeps each statement with the vectors that `embed` gave for it."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder, self._weights = encoder, load_file(WEIGHTS)
        self._is_fitted = encoder.has_fingerprint(self._weights["fingerprint"])

    def embed(self, statements: Sequence[str]) -> dict[str, Tensor]:
        """Return the vectors [S, D] of each statement's sentences."""
        parts = {statement: sentences_of(statement) for statement in statements}
        if not parts:
            return {}
        vectors = self.encoder([sentence for each in parts.values() for sentence in each])
        return dict(zip(parts, vectors.split([len(each) for each in parts.values()]), strict=True))

    def recall(self, message: str, said: Mapping[str, Tensor], shown: Collection[str] = ()) -> tuple[str, ...]:
        """Return what bears on a message, the oldest first.

        `said` holds a person's statements, the oldest first. Those that the prompt has `shown` anyway are left out.
        """
        left_out = {normalized(text) for text in (message, *shown)}
        said = {statement: vectors for statement, vectors in said.items() if normalized(statement) not in left_out}
        parts = [
            (statement, sentence, vector)
            for statement, vectors in said.items()
            for sentence, vector in zip(sentences_of(statement), vectors, strict=True)
            # The scores of another encoder are only rough, so there a sentence must plainly be about its speaker.
            if may_tell(sentence) and (self._is_fitted or names_speaker(sentence))
        ]
        if not parts:
            return ()
        sentences = Sentences([each[1] for each in parts], torch.stack([each[2] for each in parts]))
        vector = self.encoder([message])[0]
        scores = features(self.encoder, message, vector, sentences) @ self._weights["weight"]  # [S]
        best: dict[str, int] = {}  # what to recall -> its place among the sentences
        for index in scores.argsort(descending=True, stable=True).tolist():
            if len(best) == RECALLED or scores[index] < self._weights["threshold"]:
                break
            statement, sentence, _ = parts[index]
            best.setdefault(statement if len(statement) <= MAX_WHOLE else sentence, index)
        return tuple(sorted(best, key=best.__getitem__))

    def repeat_any(self, replies: Sequence[str], statements: Sequence[str], message: str) -> list[bool]:
        """Say for each reply whether it holds something of the statements that the message does not hold.

        It does if it shares a word with one of them, or if it is nearer to one in meaning than the message is.
        """
        if not (replies and statements):
            return [False] * len(replies)
        telling = set().union(*map(stems, statements)) - stems(message) - _EMPTY_STEMS
        vectors = self.encoder([*statements, message, *replies]).float()
        cosines = vectors[len(statements) :] @ vectors[: len(statements)].T  # [1 + replies, statements]
        is_near = (cosines[1:] > cosines[0].clamp(min=REPEATING_COSINE)).any(1).tolist()
        return [near or bool(stems(reply) & telling) for reply, near in zip(replies, is_near, strict=True)]
