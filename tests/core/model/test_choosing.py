"""Which candidate becomes the direct reply."""

from dataclasses import dataclass

import pytest

from core.domain.lessons import Lesson
from core.model.protocols import Generator
from core.model.responder import Responder
from core.model.shared_models import Models
from core.settings import Settings


@dataclass(eq=False)
class Written(Generator):
    """Gives the same replies to every prompt, the likeliest first."""

    replies: list[str]

    def generate(self, requests, max_tokens):
        return ((index, self.replies[: request.count]) for index, request in enumerate(requests))


def persona_of(models, *replies):
    return Responder(Written(list(replies)), models.encoder, models.settings)


@pytest.fixture(scope="module")
def tiny_models(tiny):
    return Models.without_backbone(Settings(_env_file=None, **tiny))


@pytest.mark.slow
def test_a_direct_reply_is_the_fitting_candidate_and_an_offer_keeps_its_order(default_models):
    replies = ["What?", "Oh.", "Congratulations! When do you start?", "Well done, that is great news!"]
    persona = persona_of(default_models, *replies)
    assert persona.reply("I got the job!") in replies[2:]
    assert [each.text for each in persona.propose("I got the job!")] == replies


@pytest.mark.slow
def test_a_direct_reply_is_in_the_messages_language_and_uses_what_the_person_said(default_models):
    persona = persona_of(default_models, "I am doing well, thank you.", "Mir geht es gut, danke der Nachfrage.")
    assert persona.reply("Wie geht es dir heute?").startswith("Mir")
    persona = persona_of(default_models, "I think you live in a town.", "I think you live in Porto.")
    assert "Porto" in persona.reply("Where do I live?", recalled=["I moved to Porto"])


@pytest.mark.parametrize("liked", ["we like tea!", "we like tea?"])
def test_the_teachers_picks_decide_between_similar_candidates(tiny_models, liked):
    persona = persona_of(tiny_models, "we like tea.", "we like tea!", "we like tea?")
    for number in range(20):
        offer = tuple(f"good {number}{mark}" for mark in ".!?")
        persona.learn(Lesson(f"{number}", f"good {number}{liked[-1]}", candidates=offer))
    assert persona.reply("what do you like") == liked


def test_without_a_memory_the_likeliest_candidate_is_given(tiny_models):
    persona = Responder(Written(["no", "we really like tea!"]), None, tiny_models.settings)
    assert persona.reply("what do you like") == "no"
