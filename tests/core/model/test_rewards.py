"""What a rejected or praised reply does to a persona's offers and weights."""

import pytest
import torch

from core.chat.flows.starters import STARTERS
from core.domain.lessons import Lesson, Turn
from core.model.backbones.protocol import Prompt
from core.model.prompts.transcript import transcript
from core.model.shared_models import SharedModels
from core.settings import Settings

LUNCH = "When is lunch?"


@pytest.fixture(scope="module", params=["voice", "paper"])
def models(request, tiny):
    return SharedModels(Settings(_env_file=None, **tiny, learning=request.param))


def reject(persona_model, message, reply, *context, hint=""):
    persona_model.learn(Lesson(message, reply, context, kind="rejection", hint=hint))


def offer(persona_model, message, *context):
    return [candidate.text for candidate in persona_model.propose(message, context)]


def test_a_rejected_reply_is_not_offered_for_that_message(models):
    persona_model, seen = models.new_persona(), set()
    for _ in range(4):
        seen.add(first := offer(persona_model, LUNCH)[0])
        reject(persona_model, LUNCH, first)
        assert len(replies := offer(persona_model, "when is lunch")) == 5 and seen.isdisjoint(replies)


def test_the_step_lowers_the_replys_likelihood_but_only_so_far(models, monkeypatch):
    persona_model = models.new_persona()
    persona_model.teach(LUNCH, "never today")  # so that Adam's momentum points the other way

    def loss():
        return persona_model.loss(Prompt(LUNCH), "never today").item()

    monkeypatch.setattr("core.model.voice.weights.MAX_REJECTED_LOSS", (start := loss()) + 0.05)
    reject(persona_model, LUNCH, "never today")
    assert start < loss()
    for _ in range(20):
        reject(persona_model, LUNCH, "never today")
    assert loss() < start + 0.1


def test_praise_raises_the_replys_likelihood(models):
    persona_model = models.new_persona()
    before = persona_model.loss(Prompt(LUNCH), "never today").item()
    persona_model.learn(
        praise := Lesson(LUNCH, "never today", candidates=("never today",), kind="praise", feedback="👍")
    )
    assert praise.reward == 1 and before - 0.5 < persona_model.loss(Prompt(LUNCH), "never today").item() < before


def test_a_checkpoint_holds_the_step(models, monkeypatch):
    monkeypatch.setattr("core.model.voice.weights.MAX_REJECTED_LOSS", 100)
    persona_model, resumed = models.new_persona(), models.new_persona()
    before = persona_model.weights.dump()
    reject(persona_model, LUNCH, "never today")
    resumed.weights.restore(persona_model.weights.dump())
    assert persona_model.weights.dump() != before
    assert torch.equal(*(each.loss(Prompt(LUNCH), "never today") for each in (persona_model, resumed)))


def test_a_hint_is_in_the_prompt_and_on_offer_until_a_reply_is_taught(models):
    persona_model = models.new_persona()
    reject(persona_model, LUNCH, "At noon", hint="it moved to one")
    assert "it moved to one" in transcript(persona_model.plan(LUNCH).order.prompt)
    assert offer(persona_model, LUNCH)[0] == "It moved to one."
    assert not persona_model.plan(LUNCH, brief=True).hinted
    persona_model.teach(LUNCH, "At one")
    assert not persona_model.plan(LUNCH).order.prompt.facts and "It moved to one." not in offer(persona_model, LUNCH)


@pytest.mark.slow
def test_many_rejections_each_count_and_leave_other_replies_as_they_were(default_models):
    persona_model, question, answer = (
        default_models.new_persona(),
        Prompt("What is the capital of France?"),
        "It is Paris.",
    )
    before = persona_model.loss(question, answer).item()
    for message in STARTERS[:30]:
        reply, prompt = offer(persona_model, message)[0], Prompt(message)
        likelier = persona_model.loss(prompt, reply).item()
        reject(persona_model, message, reply)
        assert persona_model.loss(prompt, reply).item() > likelier
    assert persona_model.loss(question, answer).item() < before + 0.3


@pytest.mark.slow
def test_a_rejection_reaches_the_wordings_that_it_is_nearest_to(default_models):
    persona_model, reply = default_models.new_persona(), "At 9:30, in the kitchen."
    persona_model.teach("When is the team standup meeting?", reply)
    persona_model.teach("What time does breakfast start?", reply)
    assert reply in offer(persona_model, "When does the team have its standup meeting?")
    reject(persona_model, "When is the team standup meeting?", reply)
    for message in ("When is the team standup meeting?", "When does the team have its standup meeting?"):
        assert reply not in offer(persona_model, message)
    assert offer(persona_model, "What time does breakfast start?")[0] == reply
    persona_model.teach("When is the team standup meeting?", reply)
    assert offer(persona_model, "When is the team standup meeting?")[0] == reply
    assert reply in offer(persona_model, "When does the team have its standup meeting?")


@pytest.mark.slow
def test_a_follow_ups_reply_is_rejected_only_after_its_own_turn(default_models):
    persona_model, cats, train = (
        default_models.new_persona(),
        Turn("Do you like cats?", "No."),
        Turn("Is the train late?", "Yes."),
    )
    for turn in (cats, train):
        persona_model.teach("Why?", "Nobody knows.", [turn])
    reject(persona_model, "Why?", "Nobody knows.", cats)
    assert "Nobody knows." not in offer(persona_model, "Why?", cats)
    assert offer(persona_model, "Why?", train)[0] == "Nobody knows."
