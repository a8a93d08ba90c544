"""How many times a persona that is in use must be given one lesson before it comes first, and how many stay so."""

from collections.abc import Sequence
from functools import partial
from statistics import median_low

from benchmarks.page import write_table
from core.domain.lessons import Turn
from core.model.shared_models import SharedModels
from studies.paper.curriculum import EARLY, curriculum
from studies.paper.lab import BEST_RATE, PRINTED_RATE, Lab
from studies.paper.measures import offer, share_within

RATES = (PRINTED_RATE, BEST_RATE, 0.02)
MOST = 20


def nudges(lessons: Sequence[Turn], learner: SharedModels, *, picked: bool) -> list[str]:
    """Each lesson in turn, all to one persona, repeated until it comes first or MOST times."""
    student, counts, learned = learner.student(), [], []
    for typed in lessons:
        lesson = Turn(typed.message, offer(student, typed.message)[-1]) if picked else typed
        count = 1
        while count <= MOST:
            student.teach(lesson.message, lesson.reply)
            if share_within(1, [lesson], [offer(student, lesson.message)]):
                learned.append(lesson)
                break
            count += 1
        counts.append(count)
    kept = share_within(1, learned, [offer(student, lesson.message) for lesson in learned])
    return [f"{counts.count(1) / len(counts):.0%}", str(median_low(counts)), str(len(learned)), f"{kept:.0%}"]


def run(lab: Lab) -> None:
    lessons = curriculum(lab.data, "witty", taught=EARLY, tested=0).lessons[:EARLY]
    rows = []
    for kind in ("picked", "typed"):
        teach = partial(nudges, lessons, picked=kind == "picked")
        rows += [[kind, str(rate), *lab.measure(f"nudges-{kind}", lab.seq2seq("sl2", rate), teach)] for rate in RATES]
    header = ["reply", "rate", "first at once", "median lessons needed", "came first", "of those, still first"]
    write_table("paper.md", "nudges", header, rows)
