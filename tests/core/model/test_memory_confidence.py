"""How sure memory is: the probabilities, the three thresholds, and an encoder that the fit does not know."""

from dataclasses import replace

import pytest
import torch

from core.domain.lessons import Lesson
from core.model.hub import locate
from core.model.memory import Memory
from core.model.memory.confidence import Confidence
from core.model.memory.encoder import Encoder

TEA = "you and we like tea"
FAQ = [
    "How do I connect to the VPN on a Mac?",
    "How do I connect to the VPN on Windows?",
    "What is the guest wifi password?",
    "How do I book a meeting room?",
    "How many days of holiday do I get?",
    "Where do I send my expense receipts?",
]


@pytest.fixture(scope="module")
def encoder(tiny):
    return Encoder([locate(tiny["encoder"], "TUTEE_ENCODER")], torch.device("cpu"))


def recall(encoder, taught, message, **changes):
    confidence = replace(Confidence.load(), **{name: torch.as_tensor(value) for name, value in changes.items()})
    memory = Memory(encoder, confidence)
    memory.add([Lesson(text, f"Reply {n}.", number=n, answer=n) for n, text in enumerate(taught, 1)], encoder(taught))
    return memory.recall(message, memory.embed(message))


def test_matches_come_by_probability_and_share_at_most_all_of_it(encoder):
    taught = [TEA, "we like pizza", "we like music", "go home", "you like cats"]
    probabilities = [match.probability for match in recall(encoder, taught, "you like tea", suggested=0)]
    assert len(probabilities) == 4
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0 < sum(probabilities) <= 1


def test_suggesting_and_offering_have_thresholds_of_their_own(encoder):
    likely, unlikely = recall(encoder, [TEA, "go home"], f"so {TEA}", sure=2, suggested=0)
    assert (likely.is_worth_suggesting, likely.is_worth_offering) == (True, True)
    assert (unlikely.is_worth_suggesting, unlikely.is_worth_offering) == (True, False)
    (match,) = recall(encoder, [TEA, "go home"], f"so {TEA}", sure=2, suggested=2)
    assert (match.is_worth_suggesting, match.is_worth_offering) == (False, True)


def test_a_taught_message_is_sure_whatever_the_model_says(encoder):
    (match,) = recall(encoder, [TEA], TEA, sure=2, suggested=2)
    assert (match.sure, match.probability, match.is_worth_suggesting) == (True, 1, True)


def test_an_unknown_encoder_is_sure_only_of_nearly_the_same_text(encoder):
    assert recall(encoder, [TEA], f"so {TEA}", sure=0)[0].sure
    assert not recall(encoder, [TEA], "we really want tea today", sure=0, suggested=0)[0].sure
    assert recall(encoder, [TEA], "we really want tea today", sure=0, suggested=0, fingerprint=encoder.fingerprint)[
        0
    ].sure


def test_a_message_without_words_can_be_compared(encoder):
    assert len(recall(encoder, ["?!", "👍", TEA], "tea", suggested=0)) == 3


@pytest.mark.slow
class TestTheDefaultEncoders:
    def test_the_shipped_weights_are_fitted_to_them(self, default_models):
        assert default_models.encoder.has_fingerprint(Confidence.load().fingerprint)

    def test_a_rewording_is_answered_at_once(self, default_models):
        first = recall(default_models.encoder, FAQ, "password for the guest wi-fi please")[0]
        assert (first.sure, first.wording) == (True, FAQ[2])

    def test_answers_that_compete_are_both_suggested(self, default_models):
        matches = recall(default_models.encoder, FAQ, "vpn setup")
        assert not matches[0].sure
        assert {match.wording for match in matches[:2] if match.is_worth_suggesting} == set(FAQ[:2])

    def test_an_off_topic_message_gets_no_suggestion(self, default_models):
        matches = recall(default_models.encoder, FAQ, "Who painted the Mona Lisa?")
        assert not any(match.is_worth_suggesting for match in matches)
