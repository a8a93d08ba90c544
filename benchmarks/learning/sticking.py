"""Measures whether a taught message gets its reply first: at once, and after 10,000 other lessons."""

from statistics import fmean

from benchmarks.learning.bench import Bench, TaughtMemory
from core.domain.lessons import Turn
from core.domain.text.plain import normalized

LATER = 10_000


def run(bench: Bench) -> None:
    bench.report("sticking", ["", "lessons", "at once", f"after {LATER:,} more"], [_row(bench, n) for n in bench.sets])


def _row(bench: Bench, name: str) -> list[str]:
    """Measure one data set, and return its table row.

    Each later lesson has a reply of its own, and many are other wordings of the early ones, which is the hardest case.
    """
    lessons, taught_memory, at_once = bench.trials(name, 7)[0].lessons, TaughtMemory(bench.encoder), []
    for lesson in lessons:
        taught_memory.teach(lesson)
        at_once.append(taught_memory.first(lesson.message) == lesson.reply)
    taught = {normalized(lesson.message) for lesson in lessons}
    spare = [wording for group in bench.sets["CLINC150"] for wording in group.wordings]
    others = [text for text in dict.fromkeys(bench.messages + spare) if normalized(text) not in taught][:LATER]
    taught_memory.load([Turn(message, f"Later reply {number}.") for number, message in enumerate(others)])
    later = fmean(taught_memory.first(lesson.message) == lesson.reply for lesson in lessons)
    return [name, str(len(lessons)), f"{fmean(at_once):.1%}", f"{later:.1%}"]
