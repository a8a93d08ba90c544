"""bAbI task 1: people move between rooms, and one sentence of the story answers each question."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ROOMS = ("bathroom", "bedroom", "office", "garden", "hallway", "kitchen")
FILE = "qa1_single-supporting-fact_{}.txt"
VALIDATION_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Question:
    story: tuple[str, ...]  # the sentences before the question, with the oldest first
    text: str
    answer: str
    fact: str  # the sentence that gives the answer


class Splits(NamedTuple):
    training: list[Question]
    validation: list[Question]
    test: list[Question]


def read_splits(folder: Path) -> Splits:
    """Read the training, validation and test questions.

    Validation takes whole stories from the end of the training file, since the questions of one story overlap.
    """
    stories, test = (read_stories(folder / FILE.format(name)) for name in ("train", "test"))
    cut = len(stories) - max(1, round(len(stories) * VALIDATION_SHARE))
    parts = stories[:cut], stories[cut:], test
    return Splits(*([question for story in part for question in story] for part in parts))


def read_stories(path: Path) -> list[list[Question]]:
    """Read a bAbI file into the questions of each story.

    Lines are numbered from 1 in each story. A question's line also has its answer and the number of its supporting
    fact, after tabs.
    """
    stories: list[list[Question]] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        number, text = line.split(" ", 1)
        if number == "1":
            sentences: dict[str, str] = {}
            stories.append([])
        if "\t" in text:
            text, answer, fact = map(str.strip, text.split("\t"))
            stories[-1].append(Question(tuple(sentences.values()), text, answer, sentences[fact]))
        else:
            sentences[number] = text
    return stories
