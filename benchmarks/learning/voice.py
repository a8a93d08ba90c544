"""Whether a persona's voice is heard in its replies to messages that it was never taught, and at what cost."""

import csv
import random
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean
from unittest import mock

from benchmarks.learning.bench import Bench
from benchmarks.learning.judges import Pairs, distinct_2, generated, perplexity, positive_share, relevance
from benchmarks.personality import PERSONAS, read_groups
from core.chat.starters import STARTERS
from core.domain.lessons import Lesson
from core.model import prompting
from core.model.persona_model import PersonaModel
from core.model.shared_models import SharedModels
from core.settings import Settings

SPLIT_SEED = 100
SAMPLES = ("Did you see the news?", "I'm going for a walk.", "My boss called.")


@dataclass(frozen=True)
class Method:
    name: str
    learner: SharedModels
    memory: bool = True  # and with it, lessons in the prompt
    steps: bool = True
    nearest_three: bool = False  # in the prompt, in place of tutee's own choice

    def prompting(self) -> AbstractContextManager[object]:
        return (
            mock.patch.multiple(prompting, EXAMPLES=0, HINTS=3, HINT_COSINE=-1) if self.nearest_three else nullcontext()
        )

    def taught(self, pairs: Pairs) -> PersonaModel:
        learner = self.learner
        student = PersonaModel(learner.weights(), learner.encoder if self.memory else None, learner.settings)
        if self.steps:
            for message, reply in pairs:
                student.teach(message, reply)
        elif self.memory:
            lessons = [Lesson(*pair, number=number) for number, pair in enumerate(pairs, 1)]
            student.memory.add(lessons, learner.encoder([lesson.message for lesson in lessons]))
        return student


def persona_pairs(bench: Bench, persona: str, lessons: int) -> tuple[Pairs, Pairs]:
    """Lessons from half of the groups, and one wording of each of the others. Tuning has the halves exchanged."""
    rng, groups = random.Random(SPLIT_SEED), read_groups(bench.data, persona)
    rng.shuffle(groups)
    taught, untaught = (groups[::2], groups[1::2]) if bench.tuning else (groups[1::2], groups[::2])
    pairs = [(rng.choice(group.wordings), group.reply) for group in (taught * lessons)[:lessons]]
    return rng.sample(pairs, lessons), [(rng.choice(group.wordings), group.reply) for group in untaught]


def mood_pairs(mood: str, seed: int) -> Pairs:
    with Path(__file__).with_name("moods.tsv").open(encoding="utf-8") as file:
        pairs = [(row["message"], row[mood]) for row in csv.DictReader(file, delimiter="\t")]
    return random.Random(seed).sample(pairs, 30)


def _hear(bench: Bench, method: Method) -> tuple[list[float], list[float]]:
    """The perplexity for each persona, and the mood gap for as many seeds."""
    messages = STARTERS[0::3] if bench.tuning else STARTERS[1::3] + STARTERS[2::6]
    perplexities, gaps = [], []
    with method.prompting():
        for seed, persona in enumerate(PERSONAS):
            lessons, untaught = persona_pairs(bench, persona, 100)
            perplexities.append(perplexity(method.taught(lessons), untaught))
            offers = (generated(method.taught(mood_pairs(mood, seed)), messages) for mood in ("cheerful", "gloomy"))
            cheerful, gloomy = map(positive_share, offers)
            gaps.append(cheerful - gloomy)
    return perplexities, gaps


def _wear(bench: Bench, tutee: Method, count: int) -> tuple[float, float]:
    """Distinct-2 and relevance after some lessons. Only the first three candidates count, as every offer has those."""
    lessons, untaught = persona_pairs(bench, "witty", count)
    messages = [message for message, _ in untaught] + list(STARTERS[1::3])
    offers = [offer[:3] for offer in generated(tutee.taught(lessons), messages)]
    return distinct_2(offers), relevance(messages, offers)


def _samples(tutee: Method) -> Iterator[list[str]]:
    for mood in ("untaught", "cheerful", "gloomy", "sarcastic"):
        student = tutee.taught(mood_pairs(mood, 0) if mood != "untaught" else [])
        yield [mood, *(" / ".join(offer[:3]) for offer in generated(student, SAMPLES))]


def run(bench: Bench) -> None:
    learner = SharedModels(Settings())
    methods = [
        tutee := Method("tutee", learner),
        Method("voice off", learner, steps=False),
        Method("memory off", learner, memory=False),
        Method("the three nearest lessons in the prompt", learner, steps=False, nearest_three=True),
    ]
    if bench.seq2seq:
        paper = SharedModels(Settings(model=str(bench.seq2seq), learning="paper", learning_rate=0.005))
        methods.append(Method("the paper's single step, on the Seq2Seq", paper, memory=False))
    rows = []
    for method in methods:
        perplexities, gaps = bench.kept(method.name, tuple[list[float], list[float]], partial(_hear, bench, method))
        gap = f"{mean(gaps):.2f} ({min(gaps):.2f} to {max(gaps):.2f})"
        rows.append([method.name, *(f"{each:.1f}" for each in perplexities), gap])
    bench.report("voice", ["", *(f"perplexity, {persona}" for persona in PERSONAS), "mood gap"], rows)

    before, after = (bench.kept(f"wear {n}", tuple[float, float], partial(_wear, bench, tutee, n)) for n in (0, 1000))
    figures = zip(("distinct-2", "relevance"), before, after, strict=True)
    rows = [[name, f"{old:.3f}", f"{new:.3f}", f"{new / old:.0%}"] for name, old, new in figures]
    bench.report("wear", ["", "untaught", "after 1,000 lessons", "share"], rows)
    bench.report("samples", ["taught as", *SAMPLES], list(_samples(tutee)))
