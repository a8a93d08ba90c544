"""Teaches one model the curriculum, and tests it along the way."""

from collections.abc import Sequence
from typing import TypedDict

from benchmarks.learning.judges import perplexity
from core.domain.lessons import Turn
from core.model.persona_model import PersonaModel
from core.model.shared_models import SharedModels
from studies.paper.curriculum import EARLY, Curriculum
from studies.paper.measures import offer, share_within

TRIALS = 40


class Stage(TypedDict):
    """The measurements after some number of lessons."""

    first: float  # the share of the rephrased prompts whose taught reply comes first
    among: float  # the share of them whose taught reply is among the five
    perplexity: float
    replies: list[str]
    failed: float  # the share of the offers that could not be made
    kept: float  # the share of the early lessons whose own message still gets their reply first
    chat_perplexity: float  # on chat that no lesson touches


class LearningCurve(TypedDict):
    at_once: float  # the share of the early lessons whose reply came first right after them
    stages: dict[str, Stage]  # by the number of lessons


def learning_curve(
    models: SharedModels, curriculum: Curriculum, chat: Sequence[Turn], counts: Sequence[int]
) -> LearningCurve:
    """Teach a new persona the curriculum, and measure it after each of the given numbers of lessons."""
    persona_model, early = models.new_persona(), curriculum.lessons[:EARLY]
    stages, at_once = {}, []
    for count in range(max(counts) + 1):
        if count:
            lesson = curriculum.lessons[count - 1]
            persona_model.teach(lesson.message, lesson.reply)
            if count <= EARLY:
                at_once.append(offer(persona_model, lesson.message))
        if count in counts:
            offers = [offer(persona_model, turn.message) for turn in curriculum.rephrased]
            stages[str(count)] = Stage(
                first=share_within(1, curriculum.rephrased, offers),
                among=share_within(5, curriculum.rephrased, offers),
                perplexity=perplexity(persona_model, curriculum.rephrased),
                replies=[shown[0] if shown else "(no offer)" for shown in offers],
                failed=offers.count([]) / len(offers),
                kept=_share_first(persona_model, early),
                chat_perplexity=perplexity(persona_model, chat),
            )
    return LearningCurve(at_once=share_within(1, early, at_once) if at_once else 0.0, stages=stages)


def one_lesson(models: SharedModels, curriculum: Curriculum) -> dict[str, float]:
    """Return how often a new persona's first lesson makes its reply come first, for picked and for typed replies.

    The picked reply is the offer's last candidate.
    """
    typed, untaught = curriculum.lessons[:TRIALS], models.new_persona()
    picked = [Turn(turn.message, offer(untaught, turn.message)[-1]) for turn in typed]
    shares = {}
    for kind, lessons in {"picked": picked, "typed": typed}.items():
        offers = []
        for lesson in lessons:
            persona_model = models.new_persona()
            persona_model.teach(lesson.message, lesson.reply)
            offers.append(offer(persona_model, lesson.message))
        shares[kind] = share_within(1, lessons, offers)
    return shares


def _share_first(persona_model: PersonaModel, turns: Sequence[Turn]) -> float:
    """Return the share of the turns whose reply comes first in the offer for their message."""
    return share_within(1, turns, [offer(persona_model, turn.message) for turn in turns])
