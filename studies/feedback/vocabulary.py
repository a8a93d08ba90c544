"""Turns texts into bags of words.

Shapes: Q questions, M memories, V vocabulary.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from studies.feedback.stories import ROOMS, Question
from studies.feedback.teachers import TEACHERS, wordings

MEMORIES = 10  # the longest story of bAbI task 1
RECENCY = 0.6  # a memory has this much more of the recency token, the vocabulary's last, than the one before it


class EncodedQuestions(NamedTuple):
    """Questions and their stories as bags of words, without their answers."""

    stories: Tensor  # [Q, M, V], newest memory first
    questions: Tensor  # [Q, V]

    def select(self, rows: Tensor) -> "EncodedQuestions":
        return EncodedQuestions(self.stories[rows], self.questions[rows])


class Vocabulary:
    def __init__(self, training: Sequence[Question]) -> None:
        texts = {text for question in training for text in (*question.story, question.text)}
        texts.update(ROOMS, wordings(TEACHERS.values(), training))
        self._words = sorted({word for text in texts for word in split(text)})

    def bags(self, texts: Iterable[str]) -> Tensor:
        """Count the words of each text [texts, V]. The last column is left at zero for the recency token."""
        return torch.tensor([[*map(split(text).count, self._words), 0.0] for text in texts])

    def encode(self, questions: Sequence[Question]) -> EncodedQuestions:
        """Encode questions with the newest sentences of their stories, each marked with how recent it is."""
        stories = torch.zeros(len(questions), MEMORIES, len(self._words) + 1)
        for memories, question in zip(stories, questions, strict=True):
            sentences = self.bags(question.story[::-1][:MEMORIES])
            sentences[:, -1] = RECENCY * (MEMORIES - 1 - torch.arange(len(sentences)))
            memories[: len(sentences)] = sentences
        return EncodedQuestions(stories, self.bags(question.text for question in questions))


def split(text: str) -> list[str]:
    return re.findall(r"[a-z']+", text.lower())
