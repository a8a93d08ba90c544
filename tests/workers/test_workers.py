"""Workers follow the log through races and forgetting. They run in this process, one claim at a time."""

from dataclasses import replace

import pytest
import torch

from benchmarks.null_worker import REPLIES, NullGenerator
from core.chat.events import Said
from core.chat.flows.starters import STARTERS
from core.domain.chats import Waiting
from core.domain.lessons import Lesson
from core.domain.places import Moment
from core.model.persona_model import PersonaModel
from core.model.shared_models import Models, SharedModels
from core.settings import Settings
from core.store import keys
from core.store.lessons.caches import Caches
from core.store.queues import work
from tests.support.chats import ChatUser
from tests.support.replay import replayed_voice, stored_voice
from tests.support.tiny import save_tiny_backbone
from tests.workers.helpers import finish, offer_for
from workers.offers import answering


def test_lessons_count_once_whichever_worker_takes_them(store, models, new_worker):
    ada, workers = ChatUser(store), [new_worker(), new_worker()]
    for number in range(6):
        ada.teaches(f"Question {number}", f"good day {number}")
        finish(workers[number % 2])
    assert torch.equal(stored_voice(store, models, ada.persona), replayed_voice(models, ada.lessons))
    assert offer_for(ada, "question 1", new_worker()).candidates[0].text == "good day 1"


def test_after_an_undo_only_the_later_lessons_are_remembered_again(store, new_worker, monkeypatch):
    ada, worker, remembered = ChatUser(store), new_worker(), []
    for reply in ("Bonn", "Berlin", "Paris"):
        ada.teaches("Capital of France?" if reply == "Paris" else "Capital of Germany?", reply)
    finish(worker)
    ada.says("/forget 2")
    remember = PersonaModel.remember
    monkeypatch.setattr(PersonaModel, "remember", lambda *given: (remembered.extend(given[1]), remember(*given)))
    assert offer_for(ada, "Capital of Germany?", worker).candidates[0].text == "Bonn"
    assert [lesson.reply for lesson in remembered] == ["Paris"]


def test_forgetting_the_seventh_of_ten_rebuilds_from_the_other_nine(store, models, new_worker):
    ada, first_worker = ChatUser(store), new_worker()
    for number in range(1, 11):
        ada.teaches(f"Question {number}", "Call 555-0100" if number == 7 else f"good day {number}")
        finish(first_worker)
    before = stored_voice(store, models, ada.persona)
    ada.says("/forget 7")
    assert Caches(store.client, models.encoder_id, models.weights_id).latest(ada.persona.id) < 7
    finish(new_worker())

    assert len(ada.lessons) == 9
    after = stored_voice(store, models, ada.persona)
    assert torch.equal(after, replayed_voice(models, ada.lessons)) and not torch.equal(after, before)
    for worker in (first_worker, new_worker()):
        assert "Call 555-0100" not in [each.text for each in offer_for(ada, "Question 7", worker).candidates]


def test_undo_needs_no_step(store, models, new_worker, monkeypatch):
    ada, worker = ChatUser(store), new_worker()
    for number in range(3):
        ada.teaches(f"Question {number}", "good day")
        finish(worker)
    ada.says("/undo")
    expected = replayed_voice(models, ada.lessons)
    monkeypatch.setattr(PersonaModel, "train", None)
    finish(worker)
    assert torch.equal(stored_voice(store, models, ada.persona), expected) and not store.work.failures()


def test_a_lesson_forgotten_during_an_offer_is_in_neither_the_offer_nor_a_checkpoint(
    store, models, new_worker, monkeypatch
):
    ada, train = ChatUser(store), PersonaModel.train
    ada.teaches("Number?", "Call 555-0100")
    monkeypatch.setattr(PersonaModel, "train", lambda *arguments: (train(*arguments), ada.says("/undo", None)))
    monkeypatch.setattr(ada, "says", lambda text, _: ada.does(Said(text, Moment(2))))
    assert not any(each.taught for each in offer_for(ada, "Number?", new_worker()).candidates)
    assert not store.client.exists(keys.checkpoints(ada.persona.id))


def test_a_step_that_stops_halfway_is_taken_again_from_the_checkpoint(store, models, new_worker, monkeypatch):
    ada, worker, train = ChatUser(store), new_worker(), PersonaModel.train

    def step_then_fail(model, lesson):
        monkeypatch.undo()
        train(model, lesson)
        raise RuntimeError

    ada.teaches("Hello", "good day")
    monkeypatch.setattr(PersonaModel, "train", step_then_fail)
    finish(worker)
    assert torch.equal(stored_voice(store, models, ada.persona), replayed_voice(models, ada.lessons))


def test_a_step_that_always_fails_is_set_aside_and_blocks_nothing(store, models, new_worker, monkeypatch):
    ada, train = ChatUser(store), PersonaModel.train
    monkeypatch.setattr(
        PersonaModel, "train", lambda s, lesson: 1 / 0 if lesson.reply == "poison" else train(s, lesson)
    )
    for message, reply in (("A", "good"), ("B", "poison"), ("C", "nice")):
        ada.teaches(message, reply)
    assert offer_for(ada, "B", new_worker()).candidates[0].text == "poison"
    assert [each.what for each in store.work.failures()] == ["the step for lesson 2 of slack:ada/slack"]
    first, second, third = ada.lessons
    expected = replayed_voice(models, [first, replace(second, trains=False), third])
    assert second.trains and torch.equal(stored_voice(store, models, ada.persona), expected)


def test_after_three_tries_the_person_gets_an_apology(store, new_worker, monkeypatch):
    tries = []
    monkeypatch.setattr(PersonaModel, "plan", lambda *_, **__: tries.append(1) or 1 / 0)
    assert offer_for(ChatUser(store), "Hello", new_worker()) is None
    assert len(tries) == 3 and len(store.work.failures()) == 1
    assert "Sorry" in ChatUser(store).unsent()[-1]


def test_a_worker_whose_lease_ran_out_writes_nothing(store, new_worker, monkeypatch, caplog):
    ada, plan = ChatUser(store), PersonaModel.plan
    ada.does(Said("Hello", Moment(1)))
    state = keys.state(ada.place, ada.person.id)
    monkeypatch.setattr(PersonaModel, "plan", lambda *a, **k: store.client.delete(keys.lease(state)) and plan(*a, **k))
    new_worker().take_turn()
    assert store.state(state).request
    assert "failed" not in caplog.text


def test_the_sweep_replaces_a_job_that_rq_lost(store):
    ChatUser(store).does(Said("Hello", Moment(1)))
    work.queue(store.client).empty()
    store.work.sweep()
    store.work.sweep()
    assert work.queue(store.client).count == 1


def test_an_offer_does_not_wait_behind_an_import(store, new_worker):
    lessons = [Lesson(f"Question {number}", "good day") for number in range(2000)]
    persona = store.app.operator.import_lessons("faq", lessons).persona
    ada, worker = ChatUser(store), new_worker()
    worker.take_turn()
    ada.does(Said("Hello", Moment(1)))
    worker.take_turn()
    assert not store.work.waiting_chats() and store.work.is_learning(persona.id)


def test_lessons_outlive_a_change_of_model(store, models, new_worker, tiny, tmp_path):
    ada = ChatUser(store)
    for number in range(6):
        ada.teaches(f"Question {number}", f"good day {number}")
    finish(new_worker())
    other = SharedModels(Settings(_env_file=None, **tiny | {"model": str(save_tiny_backbone(tmp_path, seed=1))}))
    assert offer_for(ada, "Question 3", new_worker(other)).candidates[0].text == "good day 3"
    assert torch.equal(stored_voice(store, other, ada.persona), replayed_voice(other, ada.lessons))


def test_every_key_but_lessons_personas_and_permissions_expires_or_is_bounded(store, new_worker):
    ada = ChatUser(store)
    ada.does(Said("/help", Moment(0)), "event")
    ada.teaches("Hello", "good day")
    offer_for(ada, "Hello", new_worker())
    lasting = {key.decode().split(":")[1] for key in store.client.scan_iter("tutee:*") if store.client.ttl(key) == -1}
    of_a_log = {"log", "by-message", "by-answer", "tallies", "taught", "vectors", "checkpoints"}
    assert lasting == of_a_log | {"persona", "personas", "owned", "room"}


def test_waiting_offers_share_a_batch_which_shrinks_when_memory_runs_out(store, models, new_worker, monkeypatch):
    sizes, write = [], models.backbone.start_decoding

    def write_two_at_most(groups, steps):
        sizes.append(len(groups))
        if len(groups) > 2:
            raise torch.OutOfMemoryError
        return write(groups, steps)

    monkeypatch.setattr(models.backbone, "start_decoding", write_two_at_most)
    people = [ChatUser(store, name) for name in "abcdefgh"]
    for person in people:
        person.does(Said("Hello", Moment(1)))
    finish(new_worker())
    assert sizes[:3] == [8, 4, 2]
    assert all(store.state(keys.state(each.place, each.person.id)).offer for each in people)


def test_a_message_that_always_fails_does_not_take_its_batch_with_it(store, new_worker, monkeypatch):
    plan = PersonaModel.plan
    monkeypatch.setattr(PersonaModel, "plan", lambda s, text, *a, **k: 1 / 0 if text == "b" else plan(s, text, *a, **k))
    people = [ChatUser(store, name) for name in "abc"]
    for person in people:
        person.does(Said(person.person.name, Moment(1)))
    finish(new_worker())
    assert [bool(store.state(keys.state(each.place, each.person.id)).offer) for each in people] == [True, False, True]


def test_a_message_to_a_persona_that_is_being_imported_holds_up_no_other(store, new_worker, monkeypatch):
    monkeypatch.setattr(answering, "SLICE_SECONDS", 0)
    ada, bob, worker = ChatUser(store, "ada"), ChatUser(store, "bob"), new_worker()
    ada.says("/persona")
    lessons = [Lesson(f"Question {number}", f"good day {number}") for number in range(1000)]
    store.app.operator.import_lessons("slack:ada/slack", lessons)
    for person in (ada, bob):
        person.does(Said("Question 999", Moment(1)))
    worker.take_turn()
    assert list(store.work.waiting_chats()) == [state := keys.state(ada.place, ada.person.id)]
    finish(worker)
    assert store.state(state).offer.candidates[0].text == "good day 999"


def test_a_small_import_shapes_the_voice_as_the_same_lessons_do_in_chat(store, models, new_worker):
    pairs, ada = [(f"Question {number}", f"good day {number}") for number in range(5)], ChatUser(store)
    for pair in pairs:
        ada.says("/persona slack")  # clears the history, which a file does not have
        ada.teaches(*pair)
    imported = store.app.operator.import_lessons("faq", [Lesson(*pair) for pair in pairs]).persona
    finish(new_worker())
    assert torch.allclose(stored_voice(store, models, imported), stored_voice(store, models, ada.persona))


def test_an_idle_worker_reads_the_start_of_the_next_prompt(store, models, new_worker, monkeypatch):
    read, asked, write = [], [], models.backbone.start_decoding
    monkeypatch.setattr(models.backbone, "prepare", read.append)
    monkeypatch.setattr(
        models.backbone, "start_decoding", lambda groups, steps: asked.append(groups[0]) or write(groups, steps)
    )
    ada, worker = ChatUser(store), new_worker()
    for number in range(6):
        ada.teaches(f"Question {number}", f"good day {number}")
        finish(worker)
    offer_for(ada, "Something else", worker)
    assert (read[-1].examples, read[-1].context) == (asked[-1].prompt.examples, asked[-1].prompt.context)
    assert len(read[-1].examples) == len(read[-1].context) == 3


def test_a_follow_up_does_not_come_to_apply_anywhere(store, new_worker):
    ada, worker = ChatUser(store), new_worker()
    ada.teaches("we like pizza", "good food")
    ada.teaches("why?", "the cheese")
    ada.says("/forget 1")
    ada.teaches("rain today", "bad")
    assert not any(each.taught and each.text == "the cheese" for each in offer_for(ada, "why?", worker).candidates)
    ada.does(Said("/drill", Moment(2)))
    finish(worker)
    assert store.state(keys.state(ada.place, ada.person.id)).offer.request.message == STARTERS[0]


@pytest.mark.parametrize("field", ["context", "choices"])
def test_a_request_that_was_cleaned_during_its_offer_is_asked_for_again(store, new_worker, monkeypatch, field):
    ada, worker, plan = ChatUser(store), new_worker(), PersonaModel.plan
    ada.teaches("Number?", "Call 555-0100")
    finish(worker)
    ada.does(Said("/drill" if field == "choices" else "/ask Hello", Moment(1)))
    key = keys.state(ada.place, ada.person.id)

    def clean_then_plan(*arguments, **options):
        state = store.state(key)
        cleaned = replace(state.request, **{field: getattr(state.request, field)[1:]})
        store.transact(lambda transaction: transaction.put(key, replace(state, activity=Waiting(cleaned))))
        monkeypatch.setattr(PersonaModel, "plan", plan)
        return plan(*arguments, **options)

    monkeypatch.setattr(PersonaModel, "plan", clean_then_plan)
    worker.take_turn()
    assert not store.state(key).offer
    finish(worker)
    assert store.state(key).offer


def test_a_worker_with_a_generator_alone_gives_offers_and_taught_replies(store, models, new_worker):
    ada, worker = ChatUser(store), new_worker(Models(models.settings, NullGenerator(), models.settings.encoder))
    assert [each.text for each in offer_for(ada, "Lunch?", worker).candidates] == REPLIES[:5]
    ada.teaches("Lunch?", "pizza today")
    first, *others = offer_for(ada, "Lunch?", worker).candidates
    assert (first.text, first.taught, [each.text for each in others]) == ("pizza today", True, REPLIES[:4])
    assert not store.work.depth() and not store.client.exists(keys.checkpoints(ada.persona.id))
    ada.says("/undo")
    assert not any(each.taught for each in offer_for(ada, "Lunch?", worker).candidates)
