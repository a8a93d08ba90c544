"""Whether a taught message has its reply first: at once, and after 10,000 other lessons."""

from statistics import fmean

from benchmarks.learning.bench import Bench, Pupil
from core.domain.lessons import Turn
from core.domain.text import normalized

LATER = 10_000


def run(bench: Bench) -> None:
    bench.report("sticking", ["", "lessons", "at once", f"after {LATER:,} more"], [_row(bench, n) for n in bench.sets])


def _row(bench: Bench, name: str) -> list[str]:
    """Each later lesson has a reply of its own, and many are other wordings of the early ones: the hardest case."""
    lessons, pupil, at_once = bench.trials(name, 7)[0].lessons, Pupil(bench.encoder), []
    for lesson in lessons:
        pupil.teach(lesson)
        at_once.append(pupil.first(lesson.message) == lesson.reply)
    taught = {normalized(lesson.message) for lesson in lessons}
    spare = [wording for group in bench.sets["CLINC150"] for wording in group.wordings]
    others = [text for text in dict.fromkeys(bench.messages + spare) if normalized(text) not in taught][:LATER]
    pupil.load([Turn(message, f"Later reply {number}.") for number, message in enumerate(others)])
    later = fmean(pupil.first(lesson.message) == lesson.reply for lesson in lessons)
    return [name, str(len(lessons)), f"{fmean(at_once):.1%}", f"{later:.1%}"]
