"""Turns texts into bags of words. Shapes: Q questions, M memories, V vocabulary."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from studies.feedback.stories import ROOMS, Question
from studies.feedback.teachers import TEACHERS, wordings

MEMORIES = 10  # the longest story of bAbI task 1
RECENCY = 0.6  # a memory has this much more of the recency token, the vocabulary's last, than the one before it


class Quiz(NamedTuple):
    """Questions without their answers."""

    stories: Tensor  # [Q, M, V], newest memory first
    questions: Tensor  # [Q, V]

    def select(self, rows: Tensor) -> "Quiz":
        return Quiz(self.stories[rows], self.questions[rows])


class Vocabulary:
    def __init__(self, training: Sequence[Question]) -> None:
        texts = {text for question in training for text in (*question.story, question.text)}
        texts.update(ROOMS, wordings(TEACHERS.values(), training))
        self._words = sorted({word for text in texts for word in split(text)})

    def bags(self, texts: Iterable[str]) -> Tensor:
        return torch.tensor([[*map(split(text).count, self._words), 0.0] for text in texts])

    def quiz(self, questions: Sequence[Question]) -> Quiz:
        stories = torch.zeros(len(questions), MEMORIES, len(self._words) + 1)
        for memories, question in zip(stories, questions, strict=True):
            told = self.bags(question.story[::-1][:MEMORIES])
            told[:, -1] = RECENCY * (MEMORIES - 1 - torch.arange(len(told)))
            memories[: len(told)] = told
        return Quiz(stories, self.bags(question.text for question in questions))


def split(text: str) -> list[str]:
    return re.findall(r"[a-z']+", text.lower())
