"""Measures how often an earlier statement is recalled when a message needs it, and how often when none does.

python -m benchmarks.character.statements [--fit]

Each fact stands in a chat with 20 to 200 later lines of small talk, and with ten other facts and their questions.
"""

import argparse
import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.measuring import print_table
from core.model.shared_models import Models
from core.model.statements.features import Sentences, features, may_tell
from core.model.statements.recall import WEIGHTS, StatementRecall, sentences_of
from core.settings import Settings

FOLDER = Path(__file__).parent
PARTS = ("tune", "report")
LINES_BETWEEN = (20, 60, 200)
OTHER_FACTS = 10
DECAY = 1e-4
MARGIN = 0.5  # The threshold lies this far below the score that 98% of the tuning facts reach.


@dataclass(frozen=True)
class Case:
    message: str
    said: list[str]
    told: str = ""  # the statement that the message needs, if any
    language: str = ""


def read_facts() -> list[dict[str, str]]:
    return tomllib.loads((FOLDER / "facts.toml").read_text(encoding="utf-8"))["facts"]


def cases(part: str, between: int) -> Iterator[Case]:
    """Yield a chat for each fact of a part, and one for each of that part's half of the small talk."""
    facts = [each for each in read_facts() if each["part"] == part]
    lines, rng = (FOLDER / "small_talk.txt").read_text(encoding="utf-8").splitlines(), random.Random(between)
    own_lines = lines[PARTS.index(part) :: 2]
    fillers = own_lines if part == "tune" else lines

    def chat(others: list[dict[str, str]]) -> list[str]:
        others = rng.sample(others, min(OTHER_FACTS, len(others)))
        said = [text for each in others for text in (each["told"], each["asked"])]
        said += rng.sample(fillers, min(between, len(fillers)))
        return rng.sample(said, len(said))

    for fact in facts:  # The facts of one language fit one person, so that no other fact answers the question.
        others = [each for each in facts if each["language"] == fact["language"] and each is not fact]
        yield Case(fact["asked"], [fact["told"], *chat(others)], fact["told"], fact["language"])
    for line in own_lines:
        yield Case(line, chat([each for each in facts if each["language"] == "en"]))


class Bench:
    def __init__(self) -> None:
        encoder = Models.without_backbone(Settings()).encoder
        assert encoder
        self.encoder = encoder
        self._vectors = cache(lambda statement: encoder(sentences_of(statement)))

    def fit(self) -> None:
        """Fit a logistic regression that tells the needed statement from all others, and save it."""
        tuning = [case for between in LINES_BETWEEN for case in cases("tune", between)]
        wanted = torch.stack([self._best_sentence(case) for case in tuning if case.told])
        others = torch.cat([self._features(x, [s for s in x.said if s not in (x.told, x.message)]) for x in tuning])
        weight, bias = torch.zeros(wanted.shape[1], requires_grad=True), torch.zeros((), requires_grad=True)
        optimizer = torch.optim.LBFGS([weight, bias], max_iter=300, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            right, wrong = wanted @ weight + bias, others @ weight + bias
            total = binary_cross_entropy_with_logits(right, torch.ones_like(right)) + DECAY * weight.square().sum()
            total = total + 10 * binary_cross_entropy_with_logits(wrong, torch.zeros_like(wrong))
            total.backward()
            return total

        optimizer.step(loss)
        threshold = (wanted @ weight).quantile(0.02) - MARGIN
        fitted = {"weight": weight.detach(), "threshold": threshold.detach(), "fingerprint": self.encoder.fingerprint}
        save_file(fitted, WEIGHTS)

    def report(self, part: str, between: int) -> list[object]:
        """Return a row of the table."""
        recall, found, needless = StatementRecall(self.encoder), {True: [], False: []}, []
        for case in cases(part, between):
            recalled = recall.recall(case.message, {statement: self._vectors(statement) for statement in case.said})
            if case.told:
                found[case.language == "en"].append(case.told in recalled)
            else:
                needless.append(bool(recalled))
        shares = (f"{sum(each)} of {len(each)}" for each in found.values())
        return [part, between, *shares, f"{fmean(needless):.0%}"]

    def _best_sentence(self, case: Case) -> Tensor:
        rows = self._features(case, case.said)[: sum(map(may_tell, sentences_of(case.told)))]
        return rows[rows[:, 0].argmax()]

    def _features(self, case: Case, said: list[str]) -> Tensor:
        texts = [sentence for statement in said for sentence in sentences_of(statement)]
        sentences = Sentences(texts, torch.cat([self._vectors(statement) for statement in said]))
        rows = features(self.encoder, case.message, self._vectors(case.message)[0], sentences)
        return rows[[may_tell(text) for text in texts]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="fit the weights on the tuning part first")
    wants_fit, bench = parser.parse_args().fit, Bench()
    if wants_fit:
        bench.fit()
    header = ["part", "lines between", "recalled, English", "recalled, other languages", "small talk that recalls"]
    print_table(header, (bench.report(part, between) for part in PARTS for between in LINES_BETWEEN))


if __name__ == "__main__":
    main()
