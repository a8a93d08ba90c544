"""The personas to teach and the messages to ask them, in a part for tuning and a part for the report."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from benchmarks.files import read_csv
from benchmarks.learning.sets import POOL, half, read_sets
from core.domain.lessons import Turn
from core.domain.text.plain import normalized

BOTS = ("sofmattress", "powerplay11")
COVID = "COVID FAQ"
UNCOVERED = "NO_NODES_DETECTED"  # HINT3's label for a message that no answer covers
COVID_SEEDS = 10  # each teaches another half of the FAQ
ASKED, OFF_TOPIC = 150, 30  # messages in a drawn trial

T = TypeVar("T")
Wordings = dict[str, list[str]]  # by answer


@dataclass(frozen=True, slots=True)
class Trial:
    """A persona's lessons, and the messages that it is asked."""

    name: str
    lessons: list[Turn]
    asked: list[Turn]  # each with its right reply, which is "" if no lesson covers it
    off_topic: list[str]

    @property
    def messages(self) -> list[str]:
        return [turn.message for turn in (*self.lessons, *self.asked)] + self.off_topic


def real_trials(data: Path, *, tuning: bool) -> list[Trial]:
    """Return the HINT3 bots as their builders taught them and halves of the COVID FAQ, with every second message."""
    off_topic = _off_topic(data, tuning=tuning)
    trials = [
        Trial(bot, read_hint3(data, bot, "train"), every_second(read_hint3(data, bot, "test"), tuning), off_topic)
        for bot in BOTS
    ]
    answers = {normalized(row["question"]): row for row in read_csv(data / "covid-faq" / "faq_covidbert.csv")}
    faq = {key: Turn(row["question"], row["answer"]) for key, row in answers.items()}
    pairs = [row for row in read_csv(data / "covid-faq" / "eval_question_similarity_en.csv") if row["similar"] == "1"]
    for seed in range(COVID_SEEDS):
        taught = dict(random.Random(seed).sample(list(faq.items()), len(faq) // 2))
        asked = [
            Turn(row["question_2"], taught.get(normalized(row["question_1"]), Turn("", "")).reply) for row in pairs
        ]
        trials.append(Trial(COVID, list(taught.values()), every_second(asked, tuning), off_topic[seed::COVID_SEEDS]))
    return trials


def drawn_trials(data: Path, count: int) -> Iterator[Trial]:
    """Draw `count` personas from each data set's tuning part, of many sizes and with few wordings or many.

    Messages are drawn from all of the set's answers alike, so a small persona covers few of them, as in real use.
    """
    off_topic = _off_topic(data, tuning=True)
    for name, (taught, asked) in _tuning_sets(data).items():
        for seed in range(count):
            rng = random.Random(f"{name} {seed}")
            size = (1, 3, 8, 20, len(taught) // 2, 2 * len(taught) // 3)[seed % 6]
            most = (1, 2, 1, 4, 8, 1, 20)[seed % 7]
            chosen = rng.sample(list(taught), min(size, len(taught)))
            lessons = [
                Turn(wording, answer)
                for answer in chosen
                for wording in _sample(rng, taught[answer], rng.choice([most, rng.randint(1, most)]))
            ]
            known = {lesson.message for lesson in lessons}
            new = [
                Turn(text, answer if answer in chosen else "")
                for answer, texts in asked.items()
                for text in texts
                if text not in known
            ]
            yield Trial(name, lessons, _sample(rng, new, ASKED), rng.sample(off_topic, OFF_TOPIC))


def every_second(messages: list[T], tuning: bool) -> list[T]:
    """Return the first, third and so on of a test set's messages for tuning, or the others for the report."""
    return messages[0 if tuning else 1 :: 2]


def _tuning_sets(data: Path) -> dict[str, tuple[Wordings, Wordings]]:
    """Return for each data set the wordings that may be taught, and those that may be asked."""
    sets = {}
    for name, groups in read_sets(data).items():
        wordings = {group.reply: list(group.wordings[:POOL]) for group in half(groups, tuning=True)}
        sets[name] = wordings, wordings
    hwu = _by_answer(
        Turn(*pair)
        for part in ("train_10", "valid")
        for pair in zip(
            *((data / "hwu64" / part / name).read_text(encoding="utf-8").splitlines() for name in ("seq.in", "label")),
            strict=True,
        )
    )
    sets["HWU64"] = hwu, hwu
    for bot in BOTS:
        sets[bot] = (
            _by_answer(read_hint3(data, bot, "train")),
            _by_answer(every_second(read_hint3(data, bot, "test"), True)),
        )
    return sets


def read_hint3(data: Path, bot: str, part: str) -> list[Turn]:
    """Read a HINT3 bot's messages. It has no answer texts, so each label stands in for one."""
    rows = read_csv(data / "hint3" / part / f"{bot}_{part}.csv")
    return [Turn(row["sentence"], "" if row["label"] == UNCOVERED else row["label"]) for row in rows]


def _off_topic(data: Path, *, tuning: bool) -> list[str]:
    clinc = json.loads((data / "clinc150" / "data_full.json").read_text(encoding="utf-8"))
    return [text for text, _ in (clinc["oos_train"] + clinc["oos_val"] if tuning else clinc["oos_test"])]


def _by_answer(turns: Iterable[Turn]) -> Wordings:
    wordings = defaultdict(list)
    for turn in turns:
        wordings[turn.reply].append(turn.message)
    return wordings


def _sample(rng: random.Random, items: Sequence[T], most: int) -> list[T]:
    return rng.sample(items, min(most, len(items)))
