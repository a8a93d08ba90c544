"""Compares tutee with its peers on new wordings of taught messages, and on messages that were never taught."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass
from statistics import fmean

from benchmarks.learning import peers
from benchmarks.learning.bench import Bench, TaughtMemory
from benchmarks.learning.peers import Answer
from benchmarks.learning.sets import Trial
from benchmarks.page import write_plot

LOCALITY = 0.93  # what a peer's threshold must reach
TABLES, PLOTTED = (1, 7), (1, 3, 7, 15)  # wordings taught
CHATTERBOT_STRIDE = 5  # it is slow, so it gets every fifth message
TUTEE, NEIGHBOUR, CHATTERBOT = "tutee", "nearest neighbour", "ChatterBot"

Outcomes = list[tuple[str | None, Answer]]  # the right reply, or None for an untaught message, and what was answered


@dataclass(frozen=True, slots=True)
class Score:
    locality: float
    first: float
    offered: float

    def __str__(self) -> str:
        return " / ".join(f"{100 * share:.1f}" for share in astuple(self))


def run(bench: Bench) -> None:
    scores = {count: _compare(bench, count) for count in (TABLES if bench.tuning else PLOTTED)}
    rows = [
        [str(count), peer, *map(str, by_set.values())] for count in TABLES for peer, by_set in scores[count].items()
    ]
    bench.report("wordings", ["wordings", "", *bench.sets], rows)
    if not bench.tuning:
        shown = [peer for peer in (TUTEE, NEIGHBOUR, CHATTERBOT) if peer in scores[1]]
        panels = {
            name: {peer: {n: scores[n][peer][name].first for n in PLOTTED if peer in scores[n]} for peer in shown}
            for name in bench.sets
        }
        write_plot("wordings", "wordings taught", panels)


def score(outcomes: Outcomes, threshold: float = 0) -> Score:
    """Score outcomes, where an answer counts as given if its confidence is above the threshold.

    Locality is the share of untaught messages with no answer given. The other two are the shares of new wordings whose
    right reply is given, and is among those offered.
    """
    new = [(right, answer) for right, answer in outcomes if right]
    return Score(
        fmean(answer.confidence <= threshold for right, answer in outcomes if not right),
        fmean(answer.confidence > threshold and answer.replies[0] == right for right, answer in new),
        fmean(right in answer.replies for right, answer in new),
    )


def tutee(bench: Bench, trials: list[Trial]) -> Outcomes:
    """Teach a new memory each trial's lessons, and return its answers to the trial's messages."""
    outcomes: Outcomes = []
    for trial in trials:
        taught_memory = TaughtMemory(bench.encoder)
        for lesson in trial.lessons:
            taught_memory.teach(lesson)
        for right, matches in zip(trial.right, map(taught_memory.ask, trial.messages), strict=True):
            outcomes.append((right, Answer([match.reply for match in matches], float(any(m.sure for m in matches)))))
    return outcomes


def _compare(bench: Bench, count: int) -> dict[str, dict[str, Score]]:
    """Score every system on every data set, with `count` wordings taught for each reply."""

    def measure(peer: str, outcomes: Callable[[str, list[Trial]], Outcomes]) -> dict[str, Outcomes]:
        return {
            name: bench.cached(f"{peer} {name} {count}", Outcomes, lambda n=name: outcomes(n, bench.trials(n, count)))
            for name in bench.sets
        }

    ours = measure(TUTEE, lambda _, trials: tutee(bench, trials))
    neighbour = measure(NEIGHBOUR, lambda _, trials: _neighbour(bench, trials))
    scores = {
        TUTEE: {name: score(outcomes) for name, outcomes in ours.items()},
        NEIGHBOUR: _at_one_threshold(neighbour),
        "the same, a threshold for each set": {name: score(each, _threshold(each)) for name, each in neighbour.items()},
    }
    if bench.chatterbot and count in TABLES:
        scores[CHATTERBOT] = _at_one_threshold(measure(CHATTERBOT, lambda *task: _chatterbot(bench, *task)))
    return scores


def _neighbour(bench: Bench, trials: list[Trial]) -> Outcomes:
    return [
        outcome
        for trial in trials
        for outcome in zip(
            trial.right, peers.nearest_neighbour(bench.baseline, trial.lessons, trial.messages), strict=True
        )
    ]


def _chatterbot(bench: Bench, name: str, trials: list[Trial]) -> Outcomes:
    assert bench.chatterbot
    tasks = [(trial.lessons, trial.messages[::CHATTERBOT_STRIDE]) for trial in trials]
    answers = peers.chatterbot(bench.chatterbot, "GER" if name == "German" else "ENG", tasks)
    return [
        outcome
        for trial, given in zip(trials, answers, strict=True)
        for outcome in zip(trial.right[::CHATTERBOT_STRIDE], given, strict=True)
    ]


def _threshold(outcomes: Outcomes) -> float:
    """Return the lowest threshold that gives the wanted locality, chosen on the very messages that are judged."""
    untaught = sorted(answer.confidence for right, answer in outcomes if not right)
    return untaught[math.ceil(LOCALITY * len(untaught)) - 1]


def _at_one_threshold(outcomes: dict[str, Outcomes]) -> dict[str, Score]:
    """Score each data set at the lowest threshold that gives the wanted locality on all of them."""
    threshold = max(map(_threshold, outcomes.values()))
    return {name: score(each, threshold) for name, each in outcomes.items()}
