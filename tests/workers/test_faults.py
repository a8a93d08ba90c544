"""Faults that pass, damaged caches and a full store: none costs a lesson its step, and `status` names each one."""

import time
from contextlib import contextmanager
from dataclasses import replace

import pytest
import safetensors.torch
import torch

from core.app.work import learning
from core.app.work.progress import LearningProgress
from core.chat.events import Said
from core.domain.places import Moment
from core.model.backbone_generator import BackboneGenerator
from core.model.memory import Memory
from core.model.persona_model import PersonaModel
from core.store import keys
from core.store.queues import work
from tests.support.chats import ChatUser
from tests.support.replay import replayed_voice, stored_voice
from tests.workers.helpers import finish, offer_for, status_problems
from workers import tasks
from workers.device_check import BrokenDevice
from workers.watchdog import SHORTEST_DEADLINE, Watchdog


def taught_user(store, count):
    user = ChatUser(store)
    for number in range(1, count + 1):
        user.teaches(f"Question {number}", f"good day {number}")
    return user


def has_learned_all(user, models):
    return torch.equal(stored_voice(user.store, models, user.persona), replayed_voice(models, user.lessons))


def out_of_memory(*_, **__):
    raise torch.OutOfMemoryError


@contextmanager
def failing_steps(*numbers):
    train = PersonaModel.train
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            PersonaModel, "train", lambda model, each: out_of_memory() if each.number in numbers else train(model, each)
        )
        yield


@pytest.mark.parametrize("cause_passes_with", ["time", "a new worker"])
def test_steps_that_ran_out_of_memory_are_learned_later(
    store, services, models, new_worker, monkeypatch, cause_passes_with
):
    ada, worker = taught_user(store, 5), new_worker()
    log, persona, started = ada.lessons, ada.persona, LearningProgress(store).now()
    with failing_steps(1, 2, 3, 4, 5):
        finish(worker)
    assert (ada.lessons, ada.persona) == (log, persona)
    assert LearningProgress(store).failure_since(persona.id, started)
    assert not LearningProgress(store).failure_since(persona.id, started + 3600)
    assert 'Learning for "slack:ada/slack" keeps failing' in status_problems(store)[0]
    services.learning.retry_failures()
    assert not store.work.depth()

    if cause_passes_with == "time":
        monkeypatch.setattr(learning, "server_time", lambda _: started + 3600)
    services.learning.retry_failures(worker_started=cause_passes_with == "a new worker")
    finish(worker)
    assert has_learned_all(ada, models) and not status_problems(store)
    assert not LearningProgress(store).failure_since(persona.id, started)


def test_all_workers_skip_the_same_step_and_all_take_it_after_the_retry(store, services, models, new_worker):
    ada, first, second = taught_user(store, 3), new_worker(), new_worker()
    with failing_steps(2):
        finish(first)
    assert 'The step for lesson 2 of "slack:ada/slack" keeps failing' in status_problems(store)[0]
    ada.teaches("Question 4", "good night")
    finish(second)
    without_step = [replace(lesson, trains=lesson.number != 2) for lesson in ada.lessons]
    assert torch.equal(stored_voice(store, models, ada.persona), replayed_voice(models, without_step))

    services.learning.retry_failures(worker_started=True)
    finish(first)
    ada.teaches("Question 5", "good idea")
    finish(second)
    assert has_learned_all(ada, models)


def test_forgetting_the_lesson_whose_step_fails_ends_the_problem(store, new_worker):
    ada = taught_user(store, 3)
    with failing_steps(2):
        finish(new_worker())
        ada.says("/forget 2")
        finish(new_worker())
    assert not status_problems(store)


def test_a_step_that_crashes_workers_is_not_retried_at_every_start(store, services, new_worker):
    taught_user(store, 1)
    retried = []
    with failing_steps(1):
        for _ in range(4):
            finish(new_worker())
            services.learning.retry_failures(worker_started=True)
            retried.append(store.work.depth())
    assert retried == [1, 1, 0, 0]


def test_a_failure_halfway_into_memory_leaves_no_lesson_there_twice(store, models, new_worker, monkeypatch):
    ada, add, held = taught_user(store, 3), Memory.add, []

    def add_and_fail_once(memory, *arguments):
        add(memory, *arguments)
        held.append(len(memory.lessons))
        if len(held) == 1:
            out_of_memory()

    monkeypatch.setattr(Memory, "add", add_and_fail_once)
    finish(new_worker())
    assert held == [3, 3] and has_learned_all(ada, models)


def test_a_failed_message_pauses_and_is_then_picked_up_again(store, services, new_worker, monkeypatch):
    ada, worker = ChatUser(store), new_worker()
    monkeypatch.setattr(tasks, "RETRY_PAUSES", {1: 600})
    with monkeypatch.context() as patch:
        patch.setattr(PersonaModel, "plan", out_of_memory)
        assert offer_for(ada, "Hello", worker) is None
    state = keys.state(ada.place, ada.person.id)
    assert store.state(state).request and not store.work.failures()

    work.queue(store.client).empty()
    store.client.delete(keys.lease(state))  # This ends the pause.
    services.claims.maintain()
    assert work.queue(store.client).count == 1
    finish(worker)
    assert store.state(state).offer


def test_status_names_a_persona_that_apologises_until_it_answers(store, new_worker, monkeypatch):
    ada, worker = ChatUser(store), new_worker()
    with monkeypatch.context() as patch:
        patch.setattr(PersonaModel, "plan", out_of_memory)
        offer_for(ada, "Hello", worker)
    assert offer_for(ChatUser(store, "bob"), "Hello", worker)
    assert '"slack:ada/slack" could not answer' in status_problems(store)[0]
    assert offer_for(ada, "Hello", worker) and not status_problems(store)


def test_status_goes_by_the_clock_of_redis(store, monkeypatch):
    ChatUser(store).does(Said("Hello", Moment(1)))
    in_an_hour = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: in_an_hour)
    assert not status_problems(store)


def test_only_a_model_that_fails_on_anything_counts_as_a_broken_device(store, new_worker, monkeypatch):
    monkeypatch.setattr(BackboneGenerator, "generate", out_of_memory)
    assert offer_for(ChatUser(store), "Hello", new_worker()) is None
    monkeypatch.setattr(BackboneGenerator, "generate", lambda *_: 1 / 0)
    with pytest.raises(BrokenDevice):
        offer_for(ChatUser(store), "Hello", new_worker())


def changed(key, change):
    def damage(data):
        tensors = safetensors.torch.load(data)
        return safetensors.torch.save(tensors | {key: change(tensors[key]).contiguous()})

    return damage


CHECKPOINT_DAMAGE = {
    "garbage": lambda data: b"garbage" * 20,
    "empty": lambda data: b"",
    "truncated": lambda data: data[:-10],
    "other tensors": lambda data: safetensors.torch.save({"other": torch.zeros(1)}),
    "wrong shape": changed("weights/voice", lambda tensor: tensor[0]),
    "NaN": changed("weights/average", lambda tensor: tensor * torch.nan),
    "NaN in Adam": changed("exp_avg/voice", lambda tensor: tensor * torch.nan),
    "negative variance": changed("exp_avg_sq/voice", lambda tensor: tensor - 1),
}
VECTOR_DAMAGE = {
    "garbage": lambda data: b"x" * len(data),
    "zeros": lambda data: bytes(len(data)),
    "truncated": lambda data: data[:-3],
    "too long": lambda data: data + data,
    "NaN": lambda data: b"\xff\xff" + data[2:],
}


@pytest.mark.parametrize("damage", CHECKPOINT_DAMAGE)
def test_damaged_checkpoints_are_rebuilt_from_the_log(store, models, new_worker, damage):
    ada = taught_user(store, 5)
    finish(new_worker())
    key = keys.checkpoints(ada.persona.id)
    for field in filter(bytes.isdigit, store.client.hkeys(key)):
        store.client.hset(key, field, CHECKPOINT_DAMAGE[damage](store.client.hget(key, field)))
    assert len(offer_for(ada, "Question 2", new_worker()).candidates) == 5
    assert has_learned_all(ada, models) and not store.work.failures()


@pytest.mark.parametrize("damage", VECTOR_DAMAGE)
def test_a_damaged_vector_is_computed_again(store, new_worker, damage):
    ada = taught_user(store, 3)
    finish(new_worker())
    key = keys.vectors(ada.persona.id)
    sound = store.client.hget(key, 2)
    store.client.hset(key, 2, VECTOR_DAMAGE[damage](sound))
    assert offer_for(ada, "Question 2", new_worker()).candidates[0].text == "good day 2"
    as_tensors = (torch.frombuffer(bytearray(each), dtype=torch.float16) for each in (sound, store.client.hget(key, 2)))
    torch.testing.assert_close(*as_tensors, atol=2e-3, rtol=0)


@contextmanager
def full(store, lacks):
    if lacks == "memory":
        store.client.config_set("maxmemory", 1)
    else:
        store.client.set(keys.DISK_FULL, 1)
    try:
        yield
    finally:
        store.client.config_set("maxmemory", 0)
        store.client.delete(keys.DISK_FULL)


@pytest.mark.parametrize(("lacks", "cause"), [("memory", "maxmemory"), ("disk", "disk")])
def test_in_a_full_store_offers_go_on_and_learning_waits_for_room(store, models, new_worker, lacks, cause):
    ada, worker = taught_user(store, 2), new_worker()
    persona = ada.persona
    with full(store, lacks):
        assert offer_for(ada, "Question 1", worker).candidates[0].text == "good day 1"
        assert not store.client.exists(keys.vectors(persona.id), keys.checkpoints(persona.id), keys.TRIES)
        assert store.work.is_learning(persona.id) and not store.work.failures()
        assert cause in status_problems(store)[0]
        assert LearningProgress(store).wait(persona, after=0, count=2, show=print) == lacks
    store.client.delete(keys.lease(keys.log(persona.id)))  # This ends the pause.
    finish(worker)
    assert has_learned_all(ada, models) and not status_problems(store)


def test_a_command_can_wait_for_learning_and_show_its_progress(store, new_worker):
    ada, worker, shares = taught_user(store, 3), new_worker(), []
    LearningProgress(store).wait(
        ada.persona, after=0, count=3, show=lambda share: (shares.append(share), worker.take_turn())
    )
    assert shares[0] == 0 and not store.work.depth()


def beats_until_hung(watchdog):
    return next(beat for beat in range(10**6) if not watchdog.count_down(1))


def test_a_deadline_grows_with_a_slow_model_a_large_batch_and_a_machine_that_slows_down():
    watchdog = Watchdog()
    with watchdog.working_on(["claim"]):
        assert beats_until_hung(watchdog) == SHORTEST_DEADLINE
    watchdog.trial_seconds = 10
    with watchdog.working_on(["claim"] * 8):
        assert beats_until_hung(watchdog) == 1600
    watchdog.note_speed(50)
    with watchdog.working_on(["claim"]):
        assert beats_until_hung(watchdog) == 1000
