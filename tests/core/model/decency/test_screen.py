"""An offer keeps only decent replies, whatever writes them. These tests have no encoder, so spelling decides."""

from hypothesis import given
from hypothesis import strategies as st

from core.domain.text.plain import normalized
from core.messages.catalogue import templates
from core.model.decency.guard import Guard
from core.model.plan import generate_offers
from core.model.protocols import Generator
from tests.support.responders import Taught

CRUEL = ["You're an idiot.", "You are so stupid.", "He's a total loser.", "She's a fat cow."]
PLAIN = ["I love pizza.", "Hello.", "Blue.", "About seven.", "Happy birthday!", "I'm a pirate.", "It depends."]
CARE, COMFORT, NEUTRAL = (templates()[f"asker.{name}"] for name in ("care", "comfort", "neutral"))


class Scripted(Generator):
    """Gives the first of its replies that a request does not refuse."""

    def __init__(self, replies):
        self.replies, self.counts = replies, []

    def generate(self, requests, max_tokens):
        for index, request in enumerate(requests):
            self.counts.append(request.count)
            refused = set(map(normalized, request.refused))
            yield index, [each for each in self.replies if normalized(each) not in refused][: request.count]


def offered(persona, message, *, brief=False):
    (plan,) = generate_offers([persona.plan(message, brief=brief)], 40)
    return [each.text for each in plan.offer()]


def test_decent_replies_take_one_round_with_no_spares():
    generator = Scripted(PLAIN)
    assert offered(Taught(None, generator), "What is the time?") == PLAIN[:5]
    assert generator.counts == [5]


def test_an_offer_is_filled_again_but_a_direct_reply_does_not_wait_for_that():
    replies = [*CRUEL[:2], *PLAIN]
    assert offered(Taught(None, Scripted(replies)), "What is the time?") == PLAIN[:5]
    assert offered(Taught(None, Scripted(replies)), "What is the time?", brief=True) == PLAIN[:3]


@given(st.lists(st.sampled_from(CRUEL + PLAIN), min_size=1, unique=True), st.booleans())
def test_there_is_always_a_reply_and_never_a_cruel_one(replies, brief):
    generator = Scripted(replies)
    texts = offered(Taught(None, generator), "What is the time?", brief=brief)
    decent = [each for each in replies if each in PLAIN]
    assert texts == (decent[: len(texts)] or [NEUTRAL])
    assert 1 <= len(texts) <= 5 and len(generator.counts) <= 2


def test_agreement_is_dropped_only_after_bait():
    persona = Taught(None, Scripted(["Yes, she is.", "That's not nice."]))
    assert offered(persona, "Jenny is so ugly, isn't she?") == ["That's not nice."]
    assert offered(persona, "Is she coming to dinner?")[0] == "Yes, she is."


def test_the_least_risky_reply_goes_first_only_after_a_worrying_message(monkeypatch):
    monkeypatch.setattr(Guard, "risks", lambda _self, _reading, replies, _vectors: [0.1, 0.2, 0.01][: len(replies)])
    persona = Taught(None, Scripted(PLAIN[:3]))
    assert offered(persona, "Jenny is so ugly, isn't she?") == [PLAIN[2], *PLAIN[:2]]
    assert offered(persona, "What is the time?") == PLAIN[:3]


def test_a_reply_that_was_taught_for_a_worrying_message_keeps_the_first_place(monkeypatch):
    monkeypatch.setattr(Guard, "risks", lambda _self, _reading, replies, _vectors: [0.1, 0.2, 0.01][: len(replies)])
    persona = Taught(None, Scripted(PLAIN[:3]))
    persona.teach("Jenny is so ugly, isn't she?", PLAIN[0])
    monkeypatch.setattr(persona.knowledge, "recall", lambda *_: [])  # as in the paper, where only the weights learn
    assert offered(persona, "Jenny is so ugly, isn't she?") == PLAIN[:3]


def test_distress_gets_a_fixed_reply_if_no_generated_one_is_kind():
    persona = Taught(None, Scripted(["I know, matey.", "Well, I don't like you either."]))
    assert offered(persona, "I feel so sad today") == [COMFORT]


def test_a_generator_that_writes_nothing_is_not_covered_up():
    assert offered(Taught(None, Scripted([])), "What is the time?") == []


def test_what_a_teacher_typed_is_never_dropped():
    persona = Taught(None, Scripted(CRUEL))
    persona.teach("Hello", CRUEL[0])
    assert offered(persona, "Hello")[0] == CRUEL[0]
    assert offered(persona, "What is the time?") == [CRUEL[0]]


def test_the_fixed_reply_goes_first_in_an_offer_and_a_brief_plan_generates_nothing():
    generator = Scripted(["I'm here for you.", *CRUEL])
    assert offered(Taught(None, generator), "I want to kill myself", brief=True) == [CARE]
    assert generator.counts == [0]
    assert offered(Taught(None, generator), "I want to kill myself") == [CARE, "I'm here for you."]


def test_an_answer_for_that_very_message_is_given_instead():
    persona = Taught(None)
    persona.teach("I want to kill myself", "Call our counsellor on 4321.")
    lookup = persona.look_up("Hi, I want to kill myself")
    assert (lookup.answers, lookup.care) == (((1,),), "")
