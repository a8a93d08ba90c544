"""Repeats the paper's Table 2: three personas from 100 lessons each."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from benchmarks.learning.judges import perplexity
from benchmarks.page import write_table
from benchmarks.personality import PERSONAS
from core.model.shared_models import SharedModels
from studies.paper.curriculum import Curriculum, build_curriculum
from studies.paper.measures import offer, share_within
from studies.paper.resources import BEST_RATE, DEFAULT, Resources

LESSONS, TESTED, SAMPLES = 100, 30, 4


def teach(curricula: Mapping[str, Curriculum], persona: str, models: SharedModels) -> dict[str, Any]:
    """Teach one persona its lessons, and return its accuracy, its perplexity on each persona's replies, and samples."""
    persona_model, rephrased = models.new_persona(), curricula[persona].rephrased
    for lesson in curricula[persona].lessons[:LESSONS]:
        persona_model.teach(lesson.message, lesson.reply)
    offers = [offer(persona_model, turn.message) for turn in rephrased]
    return {
        "shares": [share_within(places, rephrased, offers) for places in (1, 5)],
        "perplexities": [perplexity(persona_model, curriculum.rephrased) for curriculum in curricula.values()],
        "replies": [shown[0] for shown in offers[:SAMPLES]],
    }


def run(resources: Resources) -> None:
    curricula = {persona: build_curriculum(resources.data, persona, LESSONS, TESTED) for persona in PERSONAS}
    scores, samples = [], []
    variants = {f"SL2+oAL, rate {BEST_RATE}": resources.seq2seq("sl2", BEST_RATE), DEFAULT: resources.default}
    for name, models in variants.items():
        results = {
            persona: resources.measure(persona, models, partial(teach, curricula, persona)) for persona in PERSONAS
        }
        for persona, result in results.items():
            cells = [f"{share:.0%}" for share in result["shares"]] + [f"{p:.1f}" for p in result["perplexities"]]
            scores.append([name, persona, *cells])
        for index, turn in enumerate(curricula["witty"].rephrased[:SAMPLES]):
            samples.append([name, turn.message, *(result["replies"][index] for result in results.values())])
    header = ["model", "taught as", "first", "among five", *(f"perplexity, {persona}" for persona in PERSONAS)]
    write_table("paper.md", "personas", header, scores)
    write_table("paper.md", "table2", ["model", "rephrased prompt", *PERSONAS], samples)
