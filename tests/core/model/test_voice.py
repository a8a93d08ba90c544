"""The strength of a voice, on a tiny model."""

import pytest
import torch

from core.domain.lessons import Lesson
from core.model.backbones.protocol import Prompt, RowGroup
from core.model.shared_models import SharedModels
from core.model.voice import strength, vectors
from core.settings import Settings


@pytest.fixture(scope="module")
def models(tiny):
    return SharedModels(Settings(_env_file=None, **tiny))


def test_a_step_has_the_size_that_gives_the_wanted_divergence(models):
    measure = strength.Strength(models.backbone)
    signs = torch.randn(measure.shape, generator=torch.Generator().manual_seed(0)).sign()
    found = measure.divergence(signs * strength.STEPS * measure.step_size)
    assert found == pytest.approx(strength.DIVERGENCE_OF_STEPS, rel=0.1)
    assert measure.divergence(torch.zeros(measure.shape)) == 0


def test_no_number_of_lessons_makes_a_voice_stronger_than_its_limit(models, monkeypatch):
    monkeypatch.setattr(vectors, "MAX_DIVERGENCE", 0.01)
    persona, measure = models.new_persona(), strength.Strength(models.backbone)
    for _ in range(40):
        persona.teach("good day", "pizza pizza pizza")
    assert measure.divergence(persona.voice) == pytest.approx(0.01, rel=0.2)
    assert measure.divergence(persona.weights.tensors["average"] * vectors.MAX_GAIN) > 0.03


@pytest.mark.parametrize("least", [0, 3, 6])
def test_no_reply_ends_before_its_least_length(models, monkeypatch, least):
    backbone = models.backbone
    monkeypatch.setattr(backbone, "ends", torch.arange(len(backbone.ends)) % 2 == 0)  # so that replies end early
    with torch.no_grad():
        replies = list(backbone.generate([RowGroup(Prompt("good day"), None, 7, min_tokens=least)], 12))
    assert min(len(each.tokens) for each in replies) == max(least, 1) + 1


def test_a_pick_of_the_first_candidate_takes_only_the_bounded_step_of_praise(models):
    persona = models.new_persona()
    persona.learn(Lesson("good day", "yes", candidates=("yes", "no")))
    assert persona.weights.tensors["reactions"].any() and not persona.weights.tensors["voice"].any()


def test_a_later_pick_makes_its_reply_likelier_than_the_one_that_was_passed_over(models):
    persona, prompt = models.new_persona(), Prompt("good day")

    def lead():
        return (persona.loss(prompt, "we like tea") - persona.loss(prompt, "they love coffee")).item()

    before = lead()
    persona.learn(Lesson("good day", "they love coffee", candidates=("we like tea", "they love coffee")))
    assert lead() > before
