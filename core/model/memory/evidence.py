"""Measures how well each answer among a message's nearest lessons fits the message.

The main measure is a kernel ridge regression from messages to answers. Different wordings of an answer add to its
score, but a repeated wording counts little more than once, and what all lessons share counts for nothing.
The confidence model is fitted to these measures, so it must be fitted again after any change to this file.

Shapes: M neighbours, A answers, D dimensions, G trigrams, F features.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from core.domain.lessons import Lesson
from core.domain.text.plain import normalized
from core.model.memory.encoder import Encoder
from core.model.memory.log import AnswerKey, answer_key
from core.model.memory.words import WORD

MAX_ANSWERS = 8  # the most answers that go on to the confidence model
MEASURES = 9  # the first features, each of which rises with how near an answer is to the message
MAX_LETTERS = 400  # only the start of a longer text is compared by its letters
STEM = 5  # letters
RIDGE = 0.1
LETTERS_SHARE = 0.25  # the weight of the letters in the main regression, beside that of the vectors
NARROW = 3  # how much faster the second regression's kernel falls, so that it heeds only close wordings


@dataclass(frozen=True, slots=True)
class Evidence:
    """The answers that score highest for a message, the highest first, with what was measured of each."""

    wordings: list[list[Lesson]]  # each answer's lessons among the neighbours, the nearest first
    cosines: list[float]  # the message's cosine to each answer's nearest wording
    features: Tensor  # [A, F]


def gather_evidence(
    message: str, vector: Tensor, lessons: Sequence[Lesson], neighbours: Tensor, encoder: Encoder
) -> Evidence:
    """Measure some lessons' answers against a message. The lessons and their vectors [M, D] come nearest first."""
    rows_of: dict[AnswerKey, list[int]] = defaultdict(list)
    for row, lesson in enumerate(lessons):
        rows_of[answer_key(lesson)].append(row)
    groups = list(rows_of.values())
    teaches = torch.tensor([[float(row in rows) for row in range(len(lessons))] for rows in map(set, groups)])  # [A, M]

    # In these, the message is the last row.
    meanings = torch.cat([neighbours, vector[None]])  # [M + 1, D]
    letters = _weigh_by_rarity(_trigrams([*(lesson.message for lesson in lessons), message]), teaches)  # [M + 1, G]
    by_meaning, by_letters = meanings @ meanings.T, letters @ letters.T  # [M + 1, M + 1]

    weights, explained = _regress(torch.lerp(by_meaning, by_letters, LETTERS_SHARE))
    narrow_weights, _ = _regress(by_meaning, NARROW)
    by_one_model = (part := normalize(meanings[:, encoder.last_readable(vector)])) @ part.T  # [M + 1, M + 1]
    score, nearest = teaches @ weights, _to_nearest(by_meaning, teaches)  # [A]
    measures = torch.stack(
        [
            score,
            teaches @ narrow_weights,
            nearest,
            _to_nearest(by_letters, teaches),
            _to_centre(meanings, teaches),
            teaches @ _regress(by_one_model)[0],
            _to_nearest(by_one_model, teaches),
            _found_in_text(message, [lessons[rows[0]] for rows in groups]),
            _to_centre(_without_rewording(meanings, teaches), teaches),
        ],
        dim=1,
    )
    shared = [
        explained,
        math.log1p(len(WORD.findall(message))),
        math.log(len(groups)),
        encoder.unreadable_share(vector),
    ]
    counts = teaches.sum(1, keepdim=True).log()  # [A, 1]
    features = torch.cat([measures, _margins(measures), counts, torch.tensor(shared).expand(len(groups), -1)], dim=1)
    best = (
        (score + nearest + _to_nearest(by_one_model, teaches))
        .argsort(descending=True, stable=True)[:MAX_ANSWERS]
        .tolist()
    )
    return Evidence([[lessons[row] for row in groups[each]] for each in best], nearest[best].tolist(), features[best])


def letter_similarity(one: str, other: str) -> float:
    """Return the cosine between two texts' sets of letter trigrams."""
    ours, theirs = normalize(_trigrams([one, other]))
    return float(ours @ theirs)


def _found_in_text(message: str, answers: Sequence[Lesson]) -> Tensor:
    """Return the share [A] of the message's words that each answer's text or nearest wording holds.

    A word counts by its start, so that its ending does not matter, and counts less the more answers hold it.
    """
    stems = list({word[:STEM] for word in WORD.findall(message[:MAX_LETTERS].lower()) if len(word) > 2})
    texts = [f"{each.message[:MAX_LETTERS]} {each.reply}".lower() for each in answers]
    holds = torch.tensor([[float(stem in text) for stem in stems] for text in texts])  # [A, stems]
    return holds @ normalize(torch.log((len(texts) + 2) / (holds.sum(0) + 1)), p=1, dim=0)


def _trigrams(texts: Sequence[str]) -> Tensor:
    """Return a table [texts, G] with a one wherever a text has one of the letter trigrams that occur in any of them."""
    columns: dict[str, int] = {}
    found = []
    for text in texts:
        words = f" {' '.join(WORD.findall(normalized(text[:MAX_LETTERS])))} "
        found.append([columns.setdefault(words[at : at + 3], len(columns)) for at in range(len(words) - 2)])
    table = torch.zeros(len(texts), len(columns))
    cells = table.numpy()  # NumPy takes a list of indices much faster
    for row, each in enumerate(found):
        cells[row, each] = 1
    return table


def _weigh_by_rarity(trigrams: Tensor, teaches: Tensor) -> Tensor:
    """Turn the trigrams [M + 1, G] into unit vectors, in which a trigram counts less the more answers have it."""
    answers_with = (teaches @ trigrams[:-1]).sign().sum(0)  # [G]
    return normalize(trigrams * torch.log((len(teaches) + 2) / (answers_with + 1)))


def _regress(cosines: Tensor, narrowness: float = 1) -> tuple[Tensor, float]:
    """Return the neighbours' weights [M] in the regression, and the share of the message that they explain together."""
    kernel = torch.exp(narrowness * (cosines - 1)).fill_diagonal_(1 + RIDGE)  # [M + 1, M + 1]
    weights = torch.linalg.solve(kernel[:-1, :-1], kernel[-1, :-1])
    return weights, float(weights @ kernel[-1, :-1])


def _to_nearest(cosines: Tensor, teaches: Tensor) -> Tensor:
    """Return the message's cosine [A] to each answer's nearest wording."""
    return cosines[-1, :-1].where(teaches > 0, -1).amax(1)


def _to_centre(vectors: Tensor, teaches: Tensor) -> Tensor:
    """Return the message's cosine [A] to the mean of each answer's wordings."""
    return normalize(teaches @ vectors[:-1]) @ vectors[-1]


def _without_rewording(vectors: Tensor, teaches: Tensor) -> Tensor:
    """Shrink the directions in which the wordings of one answer differ, since those do not tell answers apart."""
    deviations = vectors[:-1] - teaches.T @ normalize(teaches, p=1) @ vectors[:-1]  # [M, D], from the answer's mean
    gram = deviations @ deviations.T + torch.eye(len(deviations))  # [M, M]
    return normalize(vectors - torch.linalg.solve(gram, deviations @ vectors.T).T @ deviations)


def _margins(measures: Tensor) -> Tensor:
    """Return by how much each answer's measures exceed the highest of any other answer, or zero if that is higher."""
    highest, second = pad(measures, (0, 0, 0, 1)).topk(2, dim=0).values
    return measures - torch.where(measures == highest, second, highest)
