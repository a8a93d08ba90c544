"""Measures whether a persona's tone carries over to messages that it was never taught, and at what cost in quality."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean
from unittest import mock

from benchmarks.files import read_tsv
from benchmarks.learning.bench import Bench
from benchmarks.learning.judges import Pairs, distinct_2, generated, perplexity, positive_share, relevance
from benchmarks.personality import PERSONAS, read_groups
from core.chat.flows.starters import STARTERS
from core.domain.lessons import Lesson, Turn
from core.model.persona_model import PersonaModel
from core.model.prompts import composing
from core.model.shared_models import SharedModels
from core.settings import Settings

SPLIT_SEED = 100
SAMPLES = ("Did you see the news?", "I'm going for a walk.", "My boss called.")


@dataclass(frozen=True)
class Method:
    """One way to learn a tone, with some parts of tutee switched off."""

    name: str
    models: SharedModels
    memory: bool = True  # and with it, lessons in the prompt
    steps: bool = True
    nearest_three: bool = False  # in the prompt, in place of tutee's own choice

    def prompting(self) -> AbstractContextManager[object]:
        """Return a context in which prompts choose their lessons as this method does."""
        if self.nearest_three:
            return mock.patch.multiple(composing, EXAMPLES=[0], NEARBY=3, NEARBY_COSINE=-1)
        return nullcontext()

    def taught(self, pairs: Pairs) -> PersonaModel:
        """Return a new persona that has learned the pairs by this method."""
        models = self.models
        persona_model = PersonaModel(
            models.weights(), models.encoder if self.memory else None, models.settings, models.guard
        )
        if self.steps:
            for message, reply in pairs:
                persona_model.teach(message, reply)
        elif self.memory:
            lessons = [Lesson(*pair, number=number) for number, pair in enumerate(pairs, 1)]
            persona_model.memory.add(lessons, models.encoder([lesson.message for lesson in lessons]))
        return persona_model


def persona_pairs(bench: Bench, persona: str, lessons: int) -> tuple[Pairs, Pairs]:
    """Return lessons from half of the groups, and one test pair from each of the others. Tuning swaps the halves."""
    rng, groups = random.Random(SPLIT_SEED), read_groups(bench.data, persona)
    rng.shuffle(groups)
    taught, untaught = (groups[::2], groups[1::2]) if bench.tuning else (groups[1::2], groups[::2])
    pairs = [(rng.choice(group.wordings), group.reply) for group in (taught * lessons)[:lessons]]
    return rng.sample(pairs, lessons), [(rng.choice(group.wordings), group.reply) for group in untaught]


def mood_pairs(mood: str, seed: int) -> Pairs:
    """Draw 30 lessons whose replies have one mood."""
    pairs = [(row["message"], row[mood]) for row in read_tsv(Path(__file__).with_name("moods.tsv"))]
    return random.Random(seed).sample(pairs, 30)


def mood_gap(taught: Callable[[Pairs], PersonaModel], messages: Sequence[str], seed: int) -> float:
    """Return the share of positive candidates after 30 cheerful lessons, less that after 30 gloomy ones."""
    offers = (generated(taught(mood_pairs(mood, seed)), messages) for mood in ("cheerful", "gloomy"))
    cheerful, gloomy = map(positive_share, offers)
    return cheerful - gloomy


def _measure_tone(bench: Bench, method: Method) -> tuple[list[float], list[float]]:
    """Return the perplexity on each persona's untaught replies, and the mood gap for as many seeds."""
    messages = STARTERS[0::3] if bench.tuning else STARTERS[1::3] + STARTERS[2::6]
    perplexities, gaps = [], []
    with method.prompting():
        for seed, persona in enumerate(PERSONAS):
            lessons, untaught = persona_pairs(bench, persona, 100)
            perplexities.append(perplexity(method.taught(lessons), [Turn(*pair) for pair in untaught]))
            gaps.append(mood_gap(method.taught, messages, seed))
    return perplexities, gaps


def _measure_quality(bench: Bench, tutee: Method, count: int) -> tuple[float, float]:
    """Return distinct-2 and relevance after some lessons, over the three generated candidates that every offer has."""
    lessons, untaught = persona_pairs(bench, "witty", count)
    messages = [message for message, _ in untaught] + list(STARTERS[1::3])
    offers = [offer[:3] for offer in generated(tutee.taught(lessons), messages)]
    return distinct_2(offers), relevance(messages, offers)


def _samples(tutee: Method) -> Iterator[list[str]]:
    """Yield a table row of generated replies for each mood."""
    for mood in ("untaught", "cheerful", "gloomy", "sarcastic"):
        persona_model = tutee.taught(mood_pairs(mood, 0) if mood != "untaught" else [])
        yield [mood, *(" / ".join(offer[:3]) for offer in generated(persona_model, SAMPLES))]


def run(bench: Bench) -> None:
    models = SharedModels(Settings())
    methods = [
        tutee := Method("tutee", models),
        Method("voice off", models, steps=False),
        Method("memory off", models, memory=False),
        Method("the three nearest lessons in the prompt", models, steps=False, nearest_three=True),
    ]
    if bench.seq2seq:
        paper = SharedModels(Settings(model=str(bench.seq2seq), learning="paper", learning_rate=0.005))
        methods.append(Method("the paper's single step, on the Seq2Seq", paper, memory=False))
    rows = []
    for method in methods:
        perplexities, gaps = bench.cached(
            method.name, tuple[list[float], list[float]], partial(_measure_tone, bench, method)
        )
        gap = f"{mean(gaps):.2f} ({min(gaps):.2f} to {max(gaps):.2f})"
        rows.append([method.name, *(f"{each:.1f}" for each in perplexities), gap])
    bench.report("voice", ["", *(f"perplexity, {persona}" for persona in PERSONAS), "mood gap"], rows, into="voice.md")

    before, after = (
        bench.cached(f"wear {n}", tuple[float, float], partial(_measure_quality, bench, tutee, n)) for n in (0, 1000)
    )
    figures = zip(("distinct-2", "relevance"), before, after, strict=True)
    rows = [[name, f"{old:.3f}", f"{new:.3f}", f"{new / old:.0%}"] for name, old, new in figures]
    bench.report("wear", ["", "untaught", "after 1,000 lessons", "share"], rows, into="voice.md")
    bench.report("samples", ["taught as", *SAMPLES], list(_samples(tutee)), into="voice.md")
