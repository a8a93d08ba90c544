"""A persona knows its answers with or without a memory: it searches them, and never generates an outdated text."""

from pathlib import Path

import pytest
import torch

from core.domain.lessons import Lesson
from core.model.backbone_generator import BackboneGenerator
from core.model.lookup import search
from core.model.memory.encoder import Encoder
from core.model.plan import generate_offers
from core.model.shared_models import SharedModels
from core.settings import Settings
from tests.support.responders import Taught


@pytest.fixture(scope="module")
def encoder(tiny):
    return Encoder([Path(tiny["encoder"])], torch.device("cpu"))


@pytest.fixture(params=["memory", "no memory"])
def faq(request, encoder, monkeypatch):
    monkeypatch.setattr(search, "FITTING_COSINE", 2)  # The tiny encoder finds most texts alike.
    faq = Taught(encoder if request.param == "memory" else None)
    faq.add("Guest wifi password?", "It is Sunflower", answer=1, teacher="slack:U1", teacher_name="Ada Lovelace")
    faq.add("Wie komme ich ins WLAN?", "It is Sunflower", answer=1, teacher="slack:U1", teacher_name="Ada Lovelace")
    faq.add("打印机在哪里", "Straße 5, by the lift", answer=2, teacher="slack:U2", teacher_name="Bob")
    return faq


@pytest.mark.parametrize(
    ("query", "found"),
    [("wlan SUNFLOWER", (1,)), ("password, guest?", (1,)), ("打印机", (2,)), ("STRASSE", (2,)), ("wifi lift", ())],
)
def test_a_search_needs_all_its_words_in_the_text_or_the_wordings(faq, query, found):
    assert faq.search(query) == found


def test_a_search_sees_only_what_stands(faq):
    faq.add("", "It is Tulip", answer=1, kind="edit")
    assert (faq.search("sunflower"), faq.search("tulip")) == ((), (1,))
    faq.add("Wie komme ich ins WLAN?", "", answer=1, kind="detachment")
    assert faq.search("wlan") == ()
    faq.add("", "It is Tulip", answer=1, merged=2, kind="merge")
    assert (faq.search("打印机 wifi"), faq.search("lift")) == ((1,), ())
    faq.add("", "", answer=1, kind="retirement")
    assert faq.search("wifi") == faq.search("by ada") == ()
    faq.forget_from(4)
    assert (faq.search("sunflower wlan"), faq.search("lift"), faq.search("tulip")) == ((1,), (2,), ())


def test_a_search_by_teacher_finds_what_they_taught_or_changed_with_the_latest_first(faq):
    faq.add("", "It is Tulip", answer=1, kind="edit", teacher="slack:U2", teacher_name="Bob")
    assert (faq.search("by lovelace"), faq.search("By @Bob"), faq.search("by u2")) == ((1,), (1, 2), (1, 2))
    assert faq.search("by the lift") == (2,)
    faq.forget_from(4)
    assert faq.search("by bob") == (2,)


def test_answers_that_fit_by_meaning_follow_those_that_hold_the_words(encoder):
    faq = Taught(encoder)
    faq.add("coffee tea today", "good", answer=1)
    faq.add("when is it", "coffee or tea tomorrow", answer=2)
    assert faq.search("coffee tea tomorrow") == (2, 1)


def test_a_search_gives_a_hundred_answers_at_most():
    faq = Taught(None)
    faq.remember([Lesson(f"Question {n}", f"Reply {n}", answer=n, number=n) for n in range(1, 151)], None)
    assert faq.search("question") == tuple(range(1, 101))


def test_a_text_is_outdated_while_no_standing_answer_has_it(faq):
    def outdated():
        return faq.plan("Hello").order.outdated

    assert not outdated()
    faq.add("", "It is Tulip", answer=1, kind="edit")
    faq.add("", "", answer=2, kind="retirement")
    assert outdated() == {"it is sunflower", "strasse 5, by the lift"}
    faq.add("Best flower?", "it is sunflower!", answer=3)
    assert outdated() == {"strasse 5, by the lift"}
    faq.forget_from(4)
    assert not outdated()


def test_an_outdated_text_is_never_generated(tiny):
    faq = Taught(None, BackboneGenerator(SharedModels(Settings(_env_file=None, **tiny)).backbone))

    def generated():
        return next(generate_offers([faq.plan("Hello")], 8)).generated

    favourite = generated()[0]
    faq.add("Password?", favourite, answer=1)
    assert favourite in generated()
    faq.add("", "Something new", answer=1, kind="edit")
    assert favourite not in generated() and len(generated()) == 5
