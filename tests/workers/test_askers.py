"""A worker answers askers from memory alone, also in the middle of its other work."""

from dataclasses import replace

import pytest
import torch

from core.app.work import requests
from core.chat.events import Queried, Said
from core.domain.chats import Waiting
from core.domain.lessons import Lesson
from core.domain.lookups import Lookup
from core.domain.places import Moment
from core.model.persona_model import PersonaModel
from core.store import keys
from core.store.queues import work
from tests.support.chats import ChatUser
from tests.support.replay import replayed_voice, stored_voice
from tests.workers.helpers import finish
from workers import tasks
from workers.personas import persona_cache


@pytest.fixture
def results(monkeypatch):
    """What workers pass to the rules, in order, each with the name of the person who asked."""
    found, decide = [], requests._decide

    def note(transaction, state, result):
        found.append((state.person.name, result))
        decide(transaction, state, result)

    monkeypatch.setattr(requests, "_decide", note)
    monkeypatch.setattr(tasks, "INTERRUPTION_SECONDS", 0)
    return found


def looks_up(user, message, persona):
    """Queue a lookup for any persona, whatever the rules would do for this person."""
    user.does(Said(f"/ask {message}", Moment(1)))
    state = user.store.state(key := keys.state(user.place, user.person.id))
    request = replace(state.request, style="lookup", persona=persona.id)

    def body(transaction):
        transaction.put(key, replace(state, activity=Waiting(request)))
        work.add_request(transaction, key, "lookup")

    user.store.transact(body)


def once_before(monkeypatch, owner, name, action):
    """Have something happen just as a method is first called."""
    method = getattr(owner, name)

    def wrapper(*arguments):
        monkeypatch.setattr(owner, name, method)
        action()
        return method(*arguments)

    monkeypatch.setattr(owner, name, wrapper)


def test_a_lookup_generates_nothing_and_waits_for_no_step(store, new_worker, results, monkeypatch):
    ada, bob = ChatUser(store), ChatUser(store, "bob")
    ada.teaches("Lunch?", "pizza today")
    looks_up(bob, "Hi, lunch?", ada.persona)
    assert store.work.depth() == 2 and len(store.work.waiting_chats()) == 1
    monkeypatch.setattr(PersonaModel, "train", lambda *_: results.append("step"))
    new_worker().take_turn()
    (_, proposed), step = results
    assert (proposed.lookup, proposed.candidates, step) == (Lookup(((1,),)), (), "step")


def test_an_asker_is_answered_in_the_middle_of_an_offer(store, models, new_worker, results, monkeypatch):
    ada, bob, worker = ChatUser(store), ChatUser(store, "bob"), new_worker()
    ada.teaches("Lunch?", "pizza today")
    finish(worker)
    once_before(monkeypatch, models.backbone, "start_decoding", lambda: looks_up(bob, "Lunch?", ada.persona))
    ada.does(Said("/ask Lunch?", Moment(1)))
    worker.take_turn()
    assert [(name, result.lookup) for name, result in results] == [("bob", Lookup(((1,),))), ("ada", Lookup(((1,),)))]


def test_an_asker_is_answered_in_the_middle_of_a_step_which_stays_the_same(
    store, models, new_worker, results, monkeypatch
):
    ada, bob = ChatUser(store), ChatUser(store, "bob")
    ada.teaches("Lunch?", "pizza today")
    once_before(monkeypatch, torch.Tensor, "backward", lambda: looks_up(bob, "Lunch?", ada.persona))
    new_worker().take_turn()
    assert results[0][1].lookup == Lookup(((1,),))
    assert torch.equal(stored_voice(store, models, ada.persona), replayed_voice(models, ada.lessons))


def test_a_lesson_forgotten_during_its_step_reaches_neither_an_asker_nor_a_checkpoint(
    store, new_worker, results, monkeypatch
):
    ada, bob = ChatUser(store), ChatUser(store, "bob")
    ada.teaches("Number?", "Call 555-0100")
    once_before(monkeypatch, PersonaModel, "train", lambda: (ada.says("/undo"), looks_up(bob, "Number?", ada.persona)))
    finish(new_worker())
    assert results[0][1].lookup == Lookup(unanswered="Number?")
    assert not store.client.exists(keys.checkpoints(ada.persona.id))


def test_loading_a_large_persona_holds_up_no_other_personas_askers(store, new_worker, results, monkeypatch):
    monkeypatch.setattr(persona_cache, "MOMENT_SECONDS", 0)
    ada, bob, eve = (ChatUser(store, name) for name in ("ada", "bob", "eve"))
    ada.teaches("Lunch?", "pizza today")
    lessons = [Lesson(f"Question {number}", f"good day {number}", trains=False) for number in range(200)]
    large = store.app.operator.import_lessons("faq", lessons).persona
    monkeypatch.setattr(PersonaModel, "train", lambda *_: None)
    looks_up(bob, "Question 199", large)
    looks_up(eve, "Lunch?", ada.persona)
    finish(new_worker())
    assert [(name, len(result.lookup.answers)) for name, result in results] == [("eve", 1), ("bob", 1)]


def test_a_lookup_that_keeps_failing_ends_in_an_apology(store, new_worker, results, monkeypatch):
    ada = ChatUser(store)
    monkeypatch.setattr(PersonaModel, "look_up", lambda *_: 1 / 0)
    ada.says("/persona")
    looks_up(ada, "Lunch?", ada.persona)
    finish(new_worker())
    ((_, proposed),) = results
    assert (proposed.lookup, proposed.candidates, store.work.depth()) == (None, (), 0)


def test_a_program_gets_the_whole_lookup_beside_the_candidates(store, new_worker, results):
    ChatUser(store).does(Queried("hi"))
    finish(new_worker())
    ((_, proposed),) = results
    assert proposed.lookup == Lookup(small_talk="greeting") and len(proposed.candidates) == 5


def test_the_sweep_wakes_a_worker_for_a_lookup(store):
    ada = ChatUser(store)
    ada.says("/persona")
    looks_up(ada, "Lunch?", ada.persona)
    work.queue(store.client).empty()
    store.work.sweep()
    assert work.queue(store.client).count == 1
