"""Teaches one model the curriculum, and tests it along the way."""

from collections.abc import Sequence
from typing import TypedDict

from core.domain.lessons import Turn
from core.model.persona_model import PersonaModel
from core.model.shared_models import SharedModels
from studies.paper.curriculum import EARLY, Curriculum
from studies.paper.measures import offer, perplexity, share_within

TRIALS = 40


class Stage(TypedDict):
    first: float  # on the rephrased prompts,
    among: float
    perplexity: float
    replies: list[str]
    failed: float  # offers that could not be made
    kept: float  # early lessons whose own message still gets their reply first
    chat_perplexity: float  # on chat that no lesson touches


class Study(TypedDict):
    at_once: float  # early lessons whose reply came first right after them
    stages: dict[str, Stage]  # by the number of lessons


def study(learner: SharedModels, course: Curriculum, chat: Sequence[Turn], counts: Sequence[int]) -> Study:
    student, early = learner.student(), course.lessons[:EARLY]
    stages, at_once = {}, []
    for count in range(max(counts) + 1):
        if count:
            lesson = course.lessons[count - 1]
            student.teach(lesson.message, lesson.reply)
            if count <= EARLY:
                at_once.append(offer(student, lesson.message))
        if count in counts:
            offers = [offer(student, turn.message) for turn in course.rephrased]
            stages[str(count)] = Stage(
                first=share_within(1, course.rephrased, offers),
                among=share_within(5, course.rephrased, offers),
                perplexity=perplexity(learner, student, course.rephrased),
                replies=[shown[0] if shown else "(no offer)" for shown in offers],
                failed=offers.count([]) / len(offers),
                kept=_first(student, early),
                chat_perplexity=perplexity(learner, student, chat),
            )
    return Study(at_once=share_within(1, early, at_once) if at_once else 0.0, stages=stages)


def one_lesson(learner: SharedModels, course: Curriculum) -> dict[str, float]:
    """A new persona's first lesson, picked from the bottom of the offer or typed: does that reply then come first?"""
    typed, untaught = course.lessons[:TRIALS], learner.student()
    picked = [Turn(turn.message, offer(untaught, turn.message)[-1]) for turn in typed]
    shares = {}
    for kind, lessons in {"picked": picked, "typed": typed}.items():
        offers = []
        for lesson in lessons:
            student = learner.student()
            student.teach(lesson.message, lesson.reply)
            offers.append(offer(student, lesson.message))
        shares[kind] = share_within(1, lessons, offers)
    return shares


def _first(student: PersonaModel, turns: Sequence[Turn]) -> float:
    return share_within(1, turns, [offer(student, turn.message) for turn in turns])
