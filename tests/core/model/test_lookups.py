"""What an asker gets from memory, and what a review of the inbox finds, with the default encoders."""

import math

import pytest

from benchmarks.null_worker import NullGenerator
from core.domain.lessons import Turn
from core.domain.lookups import Lookup, Suggestion
from core.model.lookup.review import InboxReview
from core.model.plan import generate_offers
from tests.support.responders import Taught

pytestmark = pytest.mark.slow
FAQ = {
    "How do I set up the VPN on a Mac?": "Install Tunnelblick.",
    "How do I set up the VPN on Windows?": "Install OpenVPN.",
    "What is the guest wifi password?": "Sunflower",
    "Where is the printer?": "By the lift.",
    "How do I get a new laptop?": "Fill in the hardware form.",
    "Can I work from abroad?": "For 20 days, with approval.",
}
MAC, WINDOWS, WIFI, PRINTER, LAPTOP, ABROAD = ((number,) for number in range(1, 7))
AFTER_MAC = [Turn("Hi, how do I set up the VPN on a Mac?", "Install Tunnelblick.")]


def new_faq(encoder):
    faq = Taught(encoder, NullGenerator())
    for number, (message, reply) in enumerate(FAQ.items(), 1):
        faq.add(message, reply, answer=number)
    return faq


@pytest.fixture
def faq(default_models):
    return new_faq(default_models.encoder)


@pytest.mark.parametrize("question", ["what's the wifi password for guests?", "vpn", "What's the alarm code?"])
def test_courtesies_change_nothing(faq, question):
    assert faq.look_up(f"Good morning team! Urgent: {question} Thanks a lot") == faq.look_up(question)


def test_small_talk_and_a_wish_for_a_human_give_way_to_a_taught_answer(faq):
    messages = "Hi!", "thanks", "This is useless. Can I talk to a human?", "Can I talk to a human?"
    kinds = "greeting", "thanks", "wants_human", "wants_human"
    assert [faq.look_up(message) for message in messages] == [Lookup(small_talk=kind) for kind in kinds]
    faq.add("hi", "Welcome to IT.", answer=7)
    faq.add("I want to talk to a human", "Call 555-0100.", answer=8)
    assert (faq.look_up("Hi!"), faq.look_up("Hello, I want to talk to a human")) == (Lookup(((7,),)), Lookup(((8,),)))


def test_two_questions_get_both_answers_or_leave_one_open(faq):
    assert faq.look_up("Where's the printer and what is the wifi password for guests?") == Lookup((PRINTER, WIFI))
    lookup = faq.look_up("Where is the printer? And what's the alarm code?")
    assert (lookup.answers, lookup.unanswered) == ((PRINTER,), "what's the alarm code?")
    lookup = faq.look_up("Where is the printer? How do I set up the VPN on Linux?")
    assert lookup.answers == (PRINTER,) and {each.answer for each in lookup.suggestions} >= {*MAC, *WINDOWS}


def test_one_question_in_two_sentences_gets_one_answer(faq):
    assert faq.look_up("Where is the printer? Where can I find the printer?") == Lookup((PRINTER,))
    assert faq.look_up("My laptop is old. How do I get a new laptop?") == Lookup((LAPTOP,))


def test_a_follow_up_finds_the_answer_for_its_case(faq):
    assert faq.look_up("and on windows?", AFTER_MAC) == Lookup((WINDOWS,))
    assert faq.look_up("How do I set up the VPN on a Mac? And on Windows?") == Lookup((MAC, WINDOWS))
    assert faq.look_up("and the guest wifi password?", AFTER_MAC) == Lookup((WIFI,))
    lookup = faq.look_up("and on my phone?", [*AFTER_MAC, Turn("and on windows?", "Install OpenVPN.")])
    assert (lookup.answers, lookup.unanswered) == ((), "how do I set up the VPN on my phone?")
    assert faq.look_up("what about windows?", AFTER_MAC) == Lookup((WINDOWS,))
    in_other_words = [Turn("vpn setup for my macbook", AFTER_MAC[0].reply)]
    assert faq.look_up("and on windows?", in_other_words).answers == (WINDOWS,)
    assert not faq.look_up("and on windows?", [Turn("Where is the printer?", faq.answers.get(*PRINTER).text)]).answers


def test_only_what_would_be_given_is_suggested_and_each_question_once(faq):
    message, mac = "How do I set up the VPN on Linux?", "How do I set up the VPN on a Mac?"
    faq.add(mac, "Ask Bob.", answer=7, teacher="bob")
    faq.add(mac, "Ask Eve.", answer=8, teacher="bob", is_variant=True)
    assert faq.look_up(mac) == Lookup(((7, 8),))
    wordings = [each.wording for each in faq.look_up(message).suggestions]
    assert wordings.count(mac) == 1 and Suggestion(1, mac) not in faq.look_up(message).suggestions
    assert 2 in [each.answer for each in faq.look_up(f"Hi, {message}").suggestions]
    faq.add(f"Hi, {message}", "Install OpenVPN.", kind="rejection")
    assert 2 not in [each.answer for each in faq.look_up(f"Hi, {message}").suggestions]


def test_without_a_memory_only_exact_messages_are_found():
    faq = new_faq(None)
    assert faq.look_up("hi, where is the PRINTER") == Lookup((PRINTER,))
    assert faq.look_up("Where's the printer?") == Lookup(unanswered="Where's the printer?")


def test_in_a_helpdesks_offer_the_fitting_answers_come_first(faq):
    def taught(kind):
        (plan,) = generate_offers([faq.plan("How do I set up the VPN on Linux?", kind=kind)], 8)
        return [each.taught for each in plan.offer()]

    assert taught("helpdesk")[:2] == [True, True] and taught("helpdesk")[3:] == [False, False]
    assert taught("character") == [False, True, True, False, False]


def test_a_review_finds_new_answers_and_questions_that_ask_the_same(faq):
    review = InboxReview()
    waiting = {
        "a": "What is the alarm code?",
        "b": "Hi! what's the alarm code? Thanks",
        "c": "How do I book room 12?",
        "d": "How do I book room 14?",
        "e": "Where is the printer? How many holidays do I have?",
    }
    assert review.update(faq.knowledge, waiting, math.inf)
    assert (review.answers(), review.same_as()) == ({}, {"b": "a"})
    faq.add("What's the code for the alarm?", "4711", answer=7)
    review.update(faq.knowledge, waiting, math.inf)
    assert review.answers() == {"a": (7,), "b": (7,)}
    del waiting["a"]
    review.update(faq.knowledge, waiting, math.inf)
    assert (review.answers(), review.same_as()) == ({"b": (7,)}, {})


def test_a_review_embeds_each_question_once_and_can_be_done_in_slices(faq, monkeypatch):
    review, waiting = InboxReview(), {"a": "Is there a gym?", "b": "Who pays for lunch?"}
    assert [review.update(faq.knowledge, waiting, deadline=0) for _ in range(3)] == [False, False, True]
    faq.add("Is there a gym?", "In the basement.", answer=7)
    monkeypatch.setattr(type(faq.knowledge.encoder), "__call__", None)
    review.look_again()
    assert review.update(faq.knowledge, {"a": waiting["a"]}, math.inf) and review.answers() == {"a": (7,)}
