"""Table 2: three personas from 100 lessons each."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from benchmarks.page import write_table
from benchmarks.personality import PERSONAS
from core.model.shared_models import SharedModels
from studies.paper.curriculum import Curriculum, curriculum
from studies.paper.lab import BEST_RATE, DEFAULT, Lab
from studies.paper.measures import offer, perplexity, share_within

LESSONS, TESTED, SAMPLES = 100, 30, 4


def teach(courses: Mapping[str, Curriculum], persona: str, learner: SharedModels) -> dict[str, Any]:
    student, rephrased = learner.student(), courses[persona].rephrased
    for lesson in courses[persona].lessons[:LESSONS]:
        student.teach(lesson.message, lesson.reply)
    offers = [offer(student, turn.message) for turn in rephrased]
    return {
        "shares": [share_within(places, rephrased, offers) for places in (1, 5)],
        "perplexities": [perplexity(learner, student, course.rephrased) for course in courses.values()],
        "replies": [shown[0] for shown in offers[:SAMPLES]],
    }


def run(lab: Lab) -> None:
    courses = {persona: curriculum(lab.data, persona, LESSONS, TESTED) for persona in PERSONAS}
    scores, samples = [], []
    for name, learner in {f"SL2+oAL, rate {BEST_RATE}": lab.seq2seq("sl2", BEST_RATE), DEFAULT: lab.default}.items():
        results = {persona: lab.measure(persona, learner, partial(teach, courses, persona)) for persona in PERSONAS}
        for persona, result in results.items():
            cells = [f"{share:.0%}" for share in result["shares"]] + [f"{p:.1f}" for p in result["perplexities"]]
            scores.append([name, persona, *cells])
        for index, turn in enumerate(courses["witty"].rephrased[:SAMPLES]):
            samples.append([name, turn.message, *(result["replies"][index] for result in results.values())])
    header = ["model", "taught as", "first", "among five", *(f"perplexity, {persona}" for persona in PERSONAS)]
    write_table("paper.md", "personas", header, scores)
    write_table("paper.md", "table2", ["model", "rephrased prompt", *PERSONAS], samples)
