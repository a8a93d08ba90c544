"""What a rejected or praised reply does to a persona's offers and weights."""

import pytest
import torch

from core.chat.starters import STARTERS
from core.domain.lessons import Lesson, Turn
from core.model.backbones.protocol import Prompt
from core.model.backbones.transcript import transcript
from core.model.shared_models import SharedModels
from core.settings import Settings

LUNCH = "When is lunch?"


@pytest.fixture(scope="module", params=["voice", "paper"])
def learner(request, tiny):
    return SharedModels(Settings(_env_file=None, **tiny, learning=request.param))


@pytest.fixture(scope="module")
def default():
    return SharedModels(Settings(_env_file=None))


def reject(student, message, reply, *context, hint=""):
    student.learn(Lesson(message, reply, context, kind="rejection", hint=hint))


def offer(student, message, *context):
    return [candidate.text for candidate in student.propose(message, context)]


def test_a_rejected_reply_is_not_offered_for_that_message(learner):
    student, seen = learner.student(), set()
    for _ in range(4):
        seen.add(first := offer(student, LUNCH)[0])
        reject(student, LUNCH, first)
        assert len(replies := offer(student, "when is lunch")) == 5 and seen.isdisjoint(replies)


def test_the_step_lowers_the_replys_likelihood_but_only_so_far(learner, monkeypatch):
    student = learner.student()
    student.teach(LUNCH, "never today")  # so that Adam's momentum points the other way

    def loss():
        return student.loss(Prompt(LUNCH), "never today").item()

    monkeypatch.setattr("core.model.voice.weights.UNLIKELY", (start := loss()) + 0.05)
    reject(student, LUNCH, "never today")
    assert start < loss()
    for _ in range(20):
        reject(student, LUNCH, "never today")
    assert loss() < start + 0.1


def test_praise_raises_the_replys_likelihood(learner):
    student = learner.student()
    before = student.loss(Prompt(LUNCH), "never today").item()
    student.learn(praise := Lesson(LUNCH, "never today", candidates=("never today",), kind="praise", feedback="👍"))
    assert praise.reward == 1 and before - 0.5 < student.loss(Prompt(LUNCH), "never today").item() < before


def test_a_checkpoint_holds_the_step(learner, monkeypatch):
    monkeypatch.setattr("core.model.voice.weights.UNLIKELY", 100)
    student, resumed = learner.student(), learner.student()
    before = student.weights.dump()
    reject(student, LUNCH, "never today")
    resumed.weights.restore(student.weights.dump())
    assert student.weights.dump() != before
    assert torch.equal(*(each.loss(Prompt(LUNCH), "never today") for each in (student, resumed)))


def test_a_hint_is_in_the_prompt_and_on_offer_until_a_reply_is_taught(learner):
    student = learner.student()
    reject(student, LUNCH, "At noon", hint="it moved to one")
    assert "it moved to one" in transcript(student.plan(LUNCH).order.prompt)
    assert offer(student, LUNCH)[0] == "It moved to one."
    assert not student.plan(LUNCH, brief=True).hinted
    student.teach(LUNCH, "At one")
    assert not student.plan(LUNCH).order.prompt.facts and "It moved to one." not in offer(student, LUNCH)


@pytest.mark.slow
def test_many_rejections_each_count_and_leave_other_replies_as_they_were(default):
    student, question, answer = default.student(), Prompt("What is the capital of France?"), "It is Paris."
    before = student.loss(question, answer).item()
    for message in STARTERS[:30]:
        reply, prompt = offer(student, message)[0], Prompt(message)
        likelier = student.loss(prompt, reply).item()
        reject(student, message, reply)
        assert student.loss(prompt, reply).item() > likelier
    assert student.loss(question, answer).item() < before + 0.3


@pytest.mark.slow
def test_a_rejection_reaches_the_wordings_that_it_is_nearest_to(default):
    student, reply = default.student(), "At 9:30, in the kitchen."
    student.teach("When is the team standup meeting?", reply)
    student.teach("What time does breakfast start?", reply)
    assert reply in offer(student, "When does the team have its standup meeting?")
    reject(student, "When is the team standup meeting?", reply)
    for message in ("When is the team standup meeting?", "When does the team have its standup meeting?"):
        assert reply not in offer(student, message)
    assert offer(student, "What time does breakfast start?")[0] == reply
    student.teach("When is the team standup meeting?", reply)
    assert offer(student, "When is the team standup meeting?")[0] == reply
    assert reply in offer(student, "When does the team have its standup meeting?")


@pytest.mark.slow
def test_a_follow_ups_reply_is_rejected_only_after_its_own_turn(default):
    student, cats, train = default.student(), Turn("Do you like cats?", "No."), Turn("Is the train late?", "Yes.")
    for turn in (cats, train):
        student.teach("Why?", "Nobody knows.", [turn])
    reject(student, "Why?", "Nobody knows.", cats)
    assert "Nobody knows." not in offer(student, "Why?", cats)
    assert offer(student, "Why?", train)[0] == "Nobody knows."
