"""Measures how often a lesson must be repeated before its reply comes first, and how many replies then stay first."""

from collections.abc import Sequence
from functools import partial
from statistics import median_low

from benchmarks.page import write_table
from core.domain.lessons import Turn
from core.model.shared_models import SharedModels
from studies.paper.curriculum import EARLY, build_curriculum
from studies.paper.measures import offer, share_within
from studies.paper.resources import BEST_RATE, PRINTED_RATE, Resources

RATES = (PRINTED_RATE, BEST_RATE, 0.02)
MAX_REPETITIONS = 20


def count_repetitions(lessons: Sequence[Turn], models: SharedModels, *, picked: bool) -> list[str]:
    """Teach one persona each lesson in turn until its reply comes first, and return the cells of a table row.

    With `picked`, the reply that is taught is the offer's last candidate instead of the lesson's own.
    """
    persona_model, counts, learned = models.new_persona(), [], []
    for typed in lessons:
        lesson = Turn(typed.message, offer(persona_model, typed.message)[-1]) if picked else typed
        count = 1
        while count <= MAX_REPETITIONS:
            persona_model.teach(lesson.message, lesson.reply)
            if share_within(1, [lesson], [offer(persona_model, lesson.message)]):
                learned.append(lesson)
                break
            count += 1
        counts.append(count)
    offers = [offer(persona_model, lesson.message) for lesson in learned]
    kept = f"{share_within(1, learned, offers):.0%}" if learned else "-"
    return [f"{counts.count(1) / len(counts):.0%}", str(median_low(counts)), str(len(learned)), kept]


def run(resources: Resources) -> None:
    lessons = build_curriculum(resources.data, "witty", taught=EARLY, tested=0).lessons[:EARLY]
    rows = []
    for kind in ("picked", "typed"):
        teach = partial(count_repetitions, lessons, picked=kind == "picked")
        rows += [
            [kind, str(rate), *resources.measure(f"repetitions-{kind}", resources.seq2seq("sl2", rate), teach)]
            for rate in RATES
        ]
    header = ["reply", "rate", "first at once", "median lessons needed", "came first", "of those, still first"]
    write_table("paper.md", "repetitions", header, rows)
