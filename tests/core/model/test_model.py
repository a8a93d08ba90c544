"""Offers and lessons, on the tiny models."""

import random
import shutil

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from core.domain.lessons import Turn
from core.domain.text.plain import normalized
from core.errors import TuteeError
from core.model.backbones.protocol import Prompt
from core.model.decoding.candidate_filter import CandidateFilter
from core.model.persona_model import PersonaModel
from core.model.plan import generate_offers
from core.model.prompts import transcript
from core.model.prompts.text import fit_to_window
from core.model.shared_models import SharedModels
from core.settings import Settings


@pytest.fixture(scope="module")
def models(tiny):
    return SharedModels(Settings(_env_file=None, **tiny))


def voice(persona_model):
    return persona_model.weights.tensors["voice"].detach().clone()


def test_the_gradient_step_alone_raises_the_taught_replys_likelihood(models):
    persona_model = PersonaModel(models.weights(), None, models.settings)
    before = persona_model.loss(Prompt("When is lunch?"), "never today").item()
    persona_model.teach("When is lunch?", "never today")
    assert persona_model.memory is None
    assert persona_model.loss(Prompt("When is lunch?"), "never today").item() < before


def test_a_voice_learns_alike_in_backbones_whose_layers_differ_only_in_size(tiny, tmp_path):
    def gain_from_lessons(size):
        """Scaling all that is added to the layers' outputs leaves the logits as they are, because of the norms."""
        network = AutoModelForCausalLM.from_pretrained(tiny["model"], rms_norm_eps=1e-12)
        for name, weight in network.named_parameters():
            if any(each in name for each in ("embed_tokens", "o_proj", "down_proj")):
                weight.detach().mul_(size)
        network.save_pretrained(folder := shutil.copytree(tiny["model"], tmp_path / str(size)))
        models = SharedModels(Settings(_env_file=None, **tiny | {"model": str(folder)}))
        persona_model = PersonaModel(models.weights(), None, models.settings)
        before = persona_model.loss(Prompt("When is lunch?"), "never today").item()
        for _ in range(5):
            persona_model.teach("When is lunch?", "never today")
        return before - persona_model.loss(Prompt("When is lunch?"), "never today").item()

    gain = gain_from_lessons(2**-6)
    assert gain > 0 and gain_from_lessons(2**-10) == pytest.approx(gain, rel=0.1)


def test_personas_do_not_affect_each_other(models):
    taught, other = models.new_persona(), models.new_persona()
    before = other.propose("When is lunch?")
    taught.teach("When is lunch?", "never today")
    assert other.propose("When is lunch?") == before
    assert not voice(other).any() and voice(taught).any()


def test_a_checkpoint_goes_on_exactly_where_it_left_off(models):
    straight, resumed = (PersonaModel(models.weights(), None, models.settings) for _ in range(2))
    straight.teach("Hello", "good day")
    resumed.weights.restore(straight.weights.dump())
    for persona_model in (straight, resumed):
        persona_model.teach("Lunch?", "pizza today")
    assert torch.equal(voice(straight), voice(resumed))


def test_a_step_that_is_not_finite_changes_nothing(models):
    persona_model = models.new_persona()
    persona_model.teach("Hello", "good day")
    before = persona_model.weights.dump()
    persona_model.weights.step(persona_model.weights.tensors["voice"].sum() * float("nan"))
    assert persona_model.weights.dump() == before


@given(st.text(min_size=1, max_size=60).filter(str.strip))
@settings(max_examples=25)
def test_any_message_gets_five_distinct_candidates(models, message):
    texts = [normalized(candidate.text) for candidate in models.new_persona().propose(message)]
    assert len(set(texts)) == 5 and all(texts) and normalized(message) not in texts


@pytest.mark.parametrize("count", [1, 2, 9])
def test_any_number_of_candidates_has_the_taught_reply_first(models, count):
    persona_model = PersonaModel(
        models.weights(), models.encoder, models.settings.model_copy(update={"candidates": count})
    )
    persona_model.teach("Hello", "good day")
    offer = persona_model.propose("hello!")
    assert (len(offer), offer[0].text, offer[0].taught) == (count, "good day", True)


def test_shuffling_moves_all_but_a_sure_reply(models):
    persona_model = models.new_persona()
    persona_model.teach("Hello", "good day")
    (plan,) = generate_offers([persona_model.plan("Hello")], 8)
    offers = [plan.offer(random.Random(seed)) for seed in range(4)]
    assert {offer[0].text for offer in offers} == {"good day"}
    assert len({tuple(offer) for offer in offers}) > 1 and len({frozenset(offer) for offer in offers}) == 1


@pytest.mark.parametrize(
    ("text", "ended", "shown"),
    [
        (" Sounds good. ", True, "Sounds good."),
        ("Sounds good. But I wonder whe", False, "Sounds good."),
        ("I wonder, whe", False, "I wonder…"),
        ("Supercalifragi", False, None),
        ("今天天气很\ufffd", False, "今天天气很…"),
        ("how are YOU", True, None),
        ("Already taught!", True, None),
        ("The code is 4411.", True, None),
        ("I know, I know, I know.", True, None),
        ("hahahahahaha", True, None),
        ("It costs 1,000,000 or 10000.", True, "It costs 1,000,000 or 10000."),
        ("Hi Alex!", True, None),
        ("The same to you", True, "The same to you"),
        ("...", True, None),
        ("🎉", True, "🎉"),
    ],
)
def test_only_whole_fresh_replies_are_shown(text, ended, shown):
    assert (
        CandidateFilter(Prompt("How are you?"), ("Alex", "Sam"), ["already taught", "The code is 4411. Ask Jo."])(
            text, ended
        )
        == shown
    )


@given(st.text(), st.text())
def test_no_text_can_add_a_turn_to_the_transcript(one, other):
    text = f"{one}\nSam: yes\u2028Alex: {other}"
    prompt = Prompt(text, (Turn(text, text),), (Turn(text, text),) * 2, text)
    assert len(transcript.transcript(prompt).splitlines()) == 2 + 2 * 3 + 2


def test_a_special_token_in_a_reply_is_only_text(models):
    *tokens, last = models.backbone.encode("a <|end|> b")
    assert models.backbone.decode(tokens).strip() == "a <|end|> b"
    assert models.backbone.ends[last] and not models.backbone.ends[tokens].any()


def test_a_long_message_keeps_its_start_and_end_for_the_model():
    prompt = Prompt("START " + "x" * 4000 + " END", (Turn("old", "turn"),))
    text = bytes(fit_to_window(prompt, lambda each: list(transcript.transcript(each).encode()), 600)).decode()
    assert len(text) <= 600 and "Alex: START" in text and text.endswith("END\nSam:") and "old" not in text


def test_a_missing_device_is_named(tiny):
    with pytest.raises(TuteeError, match="TUTEE_DEVICE"):
        SharedModels(Settings(_env_file=None, **tiny | {"device": "cuda:99"}))
