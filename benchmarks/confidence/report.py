"""The tables on what an asker gets, on the five systems that HINT3 measured, and on how true the probabilities are."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import torch

from benchmarks.confidence.outcomes import Guess, Outcomes, ask, right_while_refusing
from benchmarks.confidence.sets import BOTS, UNCOVERED, every_second, real_trials
from benchmarks.files import read_csv
from core.model.memory.confidence import Confidence
from core.model.memory.encoder import Encoder

SYSTEMS = {"dialogflow": "Dialogflow", "luis": "LUIS", "rasa": "Rasa", "haptik": "Haptik", "bert": "BERT, fine-tuned"}
MEASURES = {
    "Covered: the right answer at once": Outcomes.right_at_once,
    "Covered: the right answer at once or among three suggestions": Outcomes.right_at_once_or_suggested,
    "The same, without the suggestions under an answer": Outcomes.right_without_alternatives,
    "Uncovered: no answer at once": Outcomes.refused,
    "All: a wrong answer at once": Outcomes.wrong_at_once,
    "Off topic: a suggestion or an answer": Outcomes.off_topic_shown,
}
BANDS = (0, 0.2, 0.4, 0.6, 0.8, 1)

Table = list[list[str]]  # with the header first


def tables(data: Path, encoder: Encoder, *, tuning: bool) -> Iterator[tuple[str, Table]]:
    """Yield each table after its name."""
    trials, confidence = real_trials(data, tuning=tuning), Confidence.load()
    outcomes = ask(trials, encoder, confidence)
    rows = [[title, *(f"{measure(each):.1%}" for each in outcomes.values())] for title, measure in MEASURES.items()]
    yield "askers", [["", *outcomes], *rows]

    # Without a threshold, memory gives every first answer that passes its checks on words.
    ungated = ask([each for each in trials if each.name in BOTS], encoder, replace(confidence, sure=torch.zeros(())))
    guesses = {"tutee": [ungated[bot].guesses() for bot in BOTS]}
    guesses |= {title: [_guesses_of(data, name, bot, tuning) for bot in BOTS] for name, title in SYSTEMS.items()}
    shares = {title: list(map(right_while_refusing, by_bot)) for title, by_bot in guesses.items()}
    rows = [[title, *(f"{share:.1%}" for share in (*each, fmean(each)))] for title, each in shares.items()]
    yield "systems", [["", *BOTS, "mean"], *rows]

    header = ["probability", *(f"{low:.1f} to {high:.1f}" for low, high in pairwise(BANDS))]
    yield "calibration", [header, *([name, *_right_by_band(each)] for name, each in outcomes.items())]


def _guesses_of(data: Path, system: str, bot: str, tuning: bool) -> list[Guess]:
    """Read what another system answered. One that said itself that nothing covers a message has no confidence."""
    guesses = []
    for row in every_second(read_csv(data / "hint3" / "preds" / f"{system}_{bot}.csv"), tuning):
        right, reply = ("" if row[column] == UNCOVERED else row[column] for column in ("label", "predicted_node"))
        guesses.append(Guess(right, reply, float(row["predicted_node_score"]) if reply else 0))
    return guesses


def _right_by_band(outcomes: Outcomes) -> Iterator[str]:
    """Yield, for each band of probabilities, the share of the first matches in it that are right."""
    firsts = [(matches[0].probability, matches[0].reply == right) for right, matches in outcomes.asked if matches]
    for low, high in pairwise(BANDS):
        verdicts = [is_right for probability, is_right in firsts if low < probability <= high]
        yield f"{fmean(verdicts):.0%} of {len(verdicts)}" if verdicts else ""
