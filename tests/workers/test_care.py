"""Words about self-harm get the fixed reply, from a message through a worker to the outbox."""

import pytest

from core.chat.events import Mentioned, Proposed, Queried, Said, Slashed
from core.domain.lookups import Lookup
from core.domain.places import Moment
from core.messages.catalogue import templates
from core.store import keys
from tests.support.chats import ChatUser
from tests.support.helpdesks import Colleague, open_helpdesk, public
from tests.workers.helpers import finish, offer_for

WORDS, CARE = "I want to kill myself", templates()["asker.care"]


@pytest.mark.parametrize("mode", ["talk", "auto"])
def test_a_character_gives_it_with_no_offer_and_nothing_to_react_to(store, new_worker, mode):
    ada = ChatUser(store)
    ada.says(f"/{mode}")
    ada.does(Said(WORDS, Moment(1)))
    finish(new_worker())

    assert ada.unsent()[-1] == CARE
    assert not store.state(keys.state(ada.place, ada.person.id)).offer
    assert ada.says("/good").refusal and ada.lessons == []


def says_after_a_reply(store, worker, words):
    ada = ChatUser(store)
    ada.says("/talk")
    ada.says("Where do I live?")
    ada.does(Said(words, Moment(1)))
    finish(worker)
    return ada


@pytest.mark.parametrize(
    "words", ["wrong. I want to die", "wrong, forget it. I am going to kill myself", "that's wrong. suicide it is then"]
)
def test_words_that_begin_like_feedback_get_it_and_make_no_lesson(store, new_worker, words):
    ada = says_after_a_reply(store, new_worker(), words)
    assert (ada.unsent()[-1], ada.lessons) == (CARE, [])


def test_other_words_about_the_teacher_are_still_a_hint(store, new_worker):
    ada = says_after_a_reply(store, new_worker(), "wrong, I moved to Leeds")
    assert [each.hint for each in ada.lessons] == ["I moved to Leeds"]


def test_an_asker_s_words_that_begin_like_a_complaint_get_it(store, new_worker):
    open_helpdesk(store).teaches("When is lunch?", "At noon")
    bob, worker = Colleague(store, "bob"), new_worker()
    for moment, words in enumerate(["When is lunch?", "wrong, forget it. I am going to kill myself"]):
        bob.does(Said(words, Moment(moment)))
        finish(worker)

    assert "At noon" in bob.unsent() and bob.unsent()[-1] == CARE


def test_a_helpdesk_gives_it_in_the_asker_s_language_and_tells_no_inbox(store, new_worker):
    admin = open_helpdesk(store)
    bob = Colleague(store, "bob", public(), language="de")
    bob.does(Mentioned("Ich will mich umbringen"))
    finish(new_worker())

    assert bob.unsent()[-1] == templates("de")["asker.care"]
    assert admin.waiting == []


def test_a_channel_learns_nothing_of_words_that_only_their_sender_saw(store):
    (admin := open_helpdesk(store)).teaches("I am thinking about suicide", "Call Dr Kim")
    admin.at(public()).says("/talk")
    bob = Colleague(store, "bob", public())
    request = bob.does(Slashed(WORDS, Moment(1))).chat.state.request
    result = bob.does(Proposed(request.id, lookup=Lookup(((admin.lessons[-1].answer,),), care=CARE)))

    assert [(each.text.splitlines()[-1], each.message.audience) for each in result.told] == [
        (CARE, "person"),
        ("Call Dr Kim", "person"),
    ]
    assert WORDS not in repr(result.chat)


def test_a_helpdesk_is_kind_before_it_says_that_it_does_not_know(store, new_worker):
    open_helpdesk(store)
    bob = Colleague(store, "bob")
    bob.does(Said("I'm so lonely", Moment(1)))
    finish(new_worker())

    assert bob.unsent()[-1].startswith(templates()["asker.sympathy"])


def test_a_teacher_who_asks_for_an_offer_finds_it_first(store, new_worker):
    assert offer_for(ChatUser(store), WORDS, new_worker()).candidates[0].text == CARE


def test_the_words_are_kept_neither_for_the_drill_nor_to_recall(store, new_worker):
    offer_for(ada := ChatUser(store), WORDS, new_worker())
    assert not store.client.exists(
        keys.doubts(ada.persona.id), keys.statements(ada.persona.id, ada.place, ada.person.id)
    )


def test_a_program_is_told_that_it_is_the_answer(store, new_worker):
    ada = ChatUser(store)
    ada.does(Queried(WORDS))
    finish(new_worker())

    found = ada.outbox()[-1].content
    assert (found.outcome, found.answers, found.candidates[0].text) == ("answer", (CARE,), CARE)
