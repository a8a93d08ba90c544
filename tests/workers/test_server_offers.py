"""A worker whose candidates come from a model server, which may be slow or dead."""

import pytest

from core.chat.events import Queried, Said, Shown
from core.domain.lessons import Lesson
from core.domain.outgoing import OutboxEntry
from core.domain.places import Moment
from core.messages.catalogue import templates
from core.model import responder
from core.model.decency.guard import Guard
from core.model.decency.screen import Screen
from core.model.server import generator
from core.model.shared_models import Models
from core.settings import Settings
from core.store import keys
from core.store.codec import decode
from tests.fakes.model_server import MODEL
from tests.fakes.server import wait_for
from tests.support.chats import ChatUser
from tests.workers.helpers import offer_for, status_problems
from workers.offers import server_offers

NOTICE = "The model server failed or was too slow"


@pytest.fixture
def worker(model_server, new_worker, tiny):
    settings = Settings(_env_file=None, **tiny | {"model": MODEL, "model_url": model_server.root})
    worker = new_worker(Models.with_server(settings))
    yield worker
    worker.give_back_waiting()


def work_until(worker, condition):
    wait_for(lambda: (worker.take_turn(), condition())[1], pause=0)


def sends(user, text):
    user.does(Said(text, Moment(1)))


def state_of(user):
    return user.store.state(keys.state(user.place, user.person.id))


def break_down(server):
    server.key = "one that the worker lacks"


def test_an_offer_has_the_taught_reply_first_and_the_servers_after_it(store, worker):
    ada = ChatUser(store)
    assert [each.taught for each in offer_for(ada, "Lunch?", worker).candidates] == [False] * 5
    ada.teaches("Lunch?", "pizza today")
    first, *others = offer_for(ada, "Lunch?", worker).candidates
    assert (first.text, first.taught, len({each.text for each in others})) == ("pizza today", True, 4)
    assert not store.work.depth() and not store.client.exists(keys.checkpoints(ada.persona.id))


def test_the_server_is_asked_again_for_a_reply_that_is_not_decent(store, model_server, worker, monkeypatch):
    monkeypatch.setattr(Guard, "risks", lambda _, reading, replies, vectors: [2 * ("apples" in x) for x in replies])
    monkeypatch.setattr(Screen, "with_spares", lambda _, request: request)
    texts = {each.text for each in offer_for(ChatUser(store), "Lunch?", worker).candidates}
    assert len(texts) == 5 and "I would have apples." not in texts and len(model_server.requests) == 2


def test_taught_answers_and_learning_go_on_while_the_server_hangs(store, model_server, worker):
    model_server.is_answering.clear()
    waiting = [ChatUser(store, f"teacher{number}") for number in range(2 * generator.OFFERS_AT_ONCE)]
    for teacher in waiting:
        sends(teacher, "/ask Anything new?")
    work_until(worker, lambda: len(model_server.requests) == generator.OFFERS_AT_ONCE)

    for kind in ("character", "helpdesk"):
        user = ChatUser(store, kind)
        user.imports([Lesson("Lunch?", "pizza today")])
        user.says(f"/persona kind {kind}")
        user.says("/talk")
        sends(user, "Lunch?")
        work_until(worker, lambda user=user: user.unsent()[-1] == "pizza today")
    work_until(worker, lambda: store.work.depth() == len(waiting))
    assert all(state_of(teacher).request for teacher in waiting)

    model_server.is_answering.set()
    work_until(worker, lambda: not store.work.depth())
    assert all(len(state_of(teacher).offer.candidates) == 5 for teacher in waiting)


def test_a_taught_candidate_does_not_wait_for_the_whole_deadline(store, model_server, worker, monkeypatch):
    monkeypatch.setattr(server_offers, "TAUGHT_SECONDS", 0.05)
    monkeypatch.setattr(generator, "DEADLINE_SECONDS", 3600)
    model_server.is_answering.clear()
    ada = ChatUser(store)
    ada.teaches("Lunch?", "pizza today")
    assert [each.text for each in offer_for(ada, "Lunch?", worker).candidates] == ["pizza today"]
    assert NOTICE in ada.unsent()[-2]


def test_the_reply_to_self_harm_does_not_wait_for_the_whole_deadline(store, model_server, worker, monkeypatch):
    monkeypatch.setattr(server_offers, "TAUGHT_SECONDS", 0.05)
    monkeypatch.setattr(generator, "DEADLINE_SECONDS", 3600)
    model_server.is_answering.clear()
    ada = ChatUser(store)
    sends(ada, "/ask I want to kill myself")
    work_until(worker, lambda: not store.work.depth())
    assert [each.text for each in state_of(ada).offer.candidates] == [templates()["asker.care"]]


def test_a_teacher_is_told_of_a_dead_server_and_can_still_teach(store, model_server, worker, caplog):
    break_down(model_server)
    ada = ChatUser(store)
    assert offer_for(ada, "Lunch?", worker).candidates == ()
    assert NOTICE in ada.unsent()[-2] and "correct TUTEE_MODEL_KEY" in caplog.text
    assert "could not answer its latest message" in status_problems(store)[0]
    ada.does(Shown(state_of(ada).offer.request.id, "offer", Moment(2)))
    ada.does(Said("pizza today", Moment(3)))
    assert [(each.message, each.reply) for each in ada.lessons] == [("Lunch?", "pizza today")]

    model_server.key = None
    assert len(offer_for(ada, "Dinner?", worker).candidates) == 5 and not status_problems(store)


def test_an_unsure_taught_reply_is_never_given_in_place_of_the_servers(store, model_server, worker, monkeypatch):
    monkeypatch.setattr(responder, "sure_answer", lambda matches: ())
    ada, message = ChatUser(store), "Lunch?"
    ada.teaches(message, "pizza today")
    first, second, *_ = offer_for(ada, message, worker).candidates
    assert (first.taught, second.taught) == (False, True)
    break_down(model_server)
    ada.says("/skip")
    ada.says("/talk")
    sends(ada, message)
    work_until(worker, lambda: not store.work.depth())
    assert NOTICE in ada.unsent()[-1]


def test_a_program_still_learns_what_a_helpdesk_would_answer(store, model_server, worker):
    ada = ChatUser(store)
    ada.teaches("Lunch?", "pizza today")
    ada.says("/persona kind helpdesk")

    def outcome_of(message):
        ada.does(Queried(message))
        work_until(worker, lambda: not store.work.depth())
        return decode(OutboxEntry, store.client.lindex(keys.outbox("slack", "ada"), -1)).message.content.outcome

    usual = outcome_of("zzz qqq")
    break_down(model_server)
    assert (outcome_of("Lunch?"), outcome_of("zzz qqq")) == ("answer", usual)


def test_a_new_message_takes_the_place_of_the_one_that_waits(store, model_server, worker):
    model_server.is_answering.clear()
    ada = ChatUser(store)
    for number in range(2 * generator.OFFERS_AT_ONCE):  # They would fill every place, if they were not cancelled.
        sends(ada, f"/ask Message {number}?")
        work_until(worker, lambda number=number: len(model_server.requests) > number)
    model_server.is_answering.set()
    work_until(worker, lambda: not store.work.depth())
    assert state_of(ada).offer.request.message == f"Message {number}?"


def test_a_worker_process_keeps_a_waiting_offer_hands_it_on_and_logs_no_secret(world, model_server):
    model_server.key = "sk-very-secret"
    world.settings |= {"model": MODEL, "model_url": model_server.root, "model_key": model_server.key}
    first = world.start("worker")
    ada = ChatUser(world.store)
    model_server.is_answering.clear()
    sends(ada, "/ask Is the walrus here?")
    wait_for(lambda: model_server.requests)
    lease = keys.lease(keys.state(ada.place, ada.person.id))
    world.store.client.pexpire(lease, 3_600_000)
    wait_for(lambda: 0 < world.store.client.ttl(lease) < 60)  # The heartbeat has set it anew.
    first.terminate()
    assert first.wait(60) == 0 and not world.store.client.exists(keys.TRIES)

    model_server.is_answering.set()
    model_server.fail("completions", 401)
    world.start("worker")
    wait_for(lambda: state_of(ada).offer)
    assert "correct TUTEE_MODEL_KEY" in world.logs()
    assert not any(text in world.logs() for text in ("very-secret", "walrus", "Traceback"))
