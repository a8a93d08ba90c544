"""Measures a persona's first lessons: one wording each for a few groups."""

from statistics import fmean

from benchmarks.learning.bench import Bench
from benchmarks.learning.wordings import score, tutee

LESSONS = (1, 5, 20)


def run(bench: Bench) -> None:
    rows = [[str(count), *(_cell(bench, name, count) for name in bench.sets)] for count in LESSONS]
    bench.report("few", ["lessons", *bench.sets], rows)


def _cell(bench: Bench, name: str, count: int) -> str:
    """Format a data set's score after `count` lessons, with the share of untaught messages that get no taught reply."""
    outcomes = tutee(bench, bench.trials(name, 1, taught=count))
    clean = fmean(not answer.replies for right, answer in outcomes if not right)
    return f"{score(outcomes)} / {100 * clean:.1f}"
