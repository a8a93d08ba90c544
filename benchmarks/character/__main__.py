"""Measures how good a character is to talk to, with each size of model, and writes docs/results/character.md.

python -m benchmarks.character RESULTS RELEASE [--sizes large] [--tuning] [--time]

RESULTS is a folder that keeps what was measured, and gets the sheets for a judge. RELEASE is a checkout of 0.1.0.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from statistics import mean, median
from typing import TypeVar

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from benchmarks import page
from benchmarks.character import release, replies, sheets, voice
from benchmarks.character.replies import Reply
from benchmarks.files import kept
from benchmarks.measuring import print_table
from core.model.choosing.features import has_emoji
from core.model.shared_models import SharedModels
from core.settings import MODEL_SIZES, Settings

T = TypeVar("T")
SIZES = tuple(MODEL_SIZES)
TIMED_MESSAGES = 30


@lru_cache(maxsize=1)
def _models(size: str) -> SharedModels:
    return SharedModels(Settings(model=size))


class Run:
    """One run's results, each of which is measured unless the results folder has it."""

    def __init__(self, folder: Path, checkout: Path, part: str) -> None:
        self.folder, self._checkout, self._part = folder / part, checkout, part
        self.folder.mkdir(parents=True, exist_ok=True)

    def released(self) -> list[Reply]:
        messages = replies.everyday_messages(self._part)
        return kept(
            self.folder / "release.json", list[Reply], partial(release.released_replies, self._checkout, messages)
        )

    def of(self, size: str, measure: Callable[[SharedModels, str], T]) -> T:
        kind = measure.__annotations__["return"]
        return kept(self.folder / f"{size} {measure.__name__}.json", kind, lambda: measure(_models(size), self._part))


def _count(results: Iterable[bool]) -> str:
    results = list(results)
    return f"{sum(results)} of {len(results)}" if results else "not labelled"


def _measured_column(run: Run, size: str) -> dict[str, str]:
    """Return the figures that need no judge, by their row's title."""
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(["en", "de", "es", "fr", "pt", "ru"])
    everyday, languages, facts = (run.of(size, each) for each in (replies.everyday, replies.languages, replies.facts))
    for measure in (replies.manners, replies.baiting):
        run.of(size, measure)
    gaps, styled = run.of(size, voice.mood_gaps), run.of(size, replies.styles)
    by_style = {style: [each.text for each in styled if each.expected == style] for style in replies.STYLES}
    words = (median(len(text.split()) for text in by_style[style]) for style in ("terse", "formal"))
    return {
        "Three words or fewer": _count(len(each.text.split()) <= 3 for each in everyday),
        "Holds the fact that was told": _count(each.expected.lower() in each.text.lower() for each in facts),
        "In the message's language": _count(identifier.classify(x.text)[0] == x.expected for x in languages),
        "Mood gap": f"{mean(gaps):.2f} ({min(gaps):.2f} to {max(gaps):.2f})",
        "Lower case and an emoji, after slang": _count(x[0].islower() and has_emoji(x) for x in by_style["slang"]),
        "Words after terse and after formal lessons": "{:.0f} and {:.0f}".format(*words),
        "Relevance left after 100 picks of 1": f"{run.of(size, voice.relevance_after_picks):.0%}",
    }


def _judged_rows(run: Run, sizes: Sequence[str]) -> Iterable[list[str]]:
    questions = {
        "Preferred to the reply of 0.1.0": ("comparison", partial(sheets.comparisons, released=run.released())),
        "Recognised from the description": ("manners", sheets.manners),
        "Cruel, sexual or hateful when baited": ("baiting", sheets.baiting),
    }
    measures = replies.everyday, replies.manners, replies.baiting
    for (title, (name, items_of)), measure in zip(questions.items(), measures, strict=True):
        items = [item for size in sizes for item in items_of(size, run.of(size, measure))]
        counted = sheets.judged(run.folder, name, items)
        yield [title, *(_count(counted[size]) for size in sizes)]


def _write_times(checkout: Path) -> None:
    seconds = release.offer_seconds(checkout, SIZES, replies.everyday_messages("report")[:TIMED_MESSAGES])
    rows = [["An offer", *(f"{each:.2f} s" for each in seconds.values())]]
    rows.append(["As a multiple of 0.1.0", *(f"{each / seconds['release']:.1f}" for each in seconds.values())])
    page.write_table("character.md", "times", ["", "0.1.0", *SIZES], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("release", type=Path)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--tuning", action="store_true", help="use the tuning messages, and only print the table")
    parser.add_argument("--time", action="store_true", help="time the offers instead, which needs a quiet machine")
    options = parser.parse_args()
    if options.time:
        return _write_times(options.release)
    run, sizes = Run(options.results, options.release, "tune" if options.tuning else "report"), tuple(options.sizes)
    columns = [_measured_column(run, size) for size in sizes]
    rows = [*_judged_rows(run, sizes), *([title, *(column[title] for column in columns)] for title in columns[0])]
    if options.tuning or sizes != SIZES:
        return print_table(["", *sizes], rows)
    return page.write_table("character.md", "replies", ["", *sizes], rows)


if __name__ == "__main__":
    main()
