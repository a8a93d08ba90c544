"""Algorithm 1 in real processes. A persona in this process learns the same lessons, for comparison."""

import pytest
import safetensors.torch
import torch

from core.model.shared_models import SharedModels
from core.model.voice.weights import WholeModel
from core.settings import Settings
from core.store.lessons.caches import Caches
from tests.core.model.seq2seq.corpora import OPENINGS, THINGS, write_lessons
from tests.support.world import World

MESSAGE = "Do you like tea?"


@pytest.fixture(scope="module")
def options(seq2seq):
    return {"model": str(seq2seq), "learning": "paper", "learning_rate": 0.02, "max_tokens": 12, "threads": 1}


@pytest.fixture(scope="module")
def models(options):
    return SharedModels(Settings(**options))


@pytest.fixture(scope="module")
def world(tmp_path_factory, options):
    with World(tmp_path_factory.mktemp("paper"), **options) as world:
        world.start("telegram", "worker")
        yield world
        assert "Traceback" not in world.logs()


def taught(models, lessons):
    model = models.new_persona()
    for lesson in lessons:
        model.teach(lesson.message, lesson.reply)
    return model


def offer(model):
    return [candidate.text for candidate in model.propose(MESSAGE)]


def teach_from_file(world, user, count):
    user.asks(MESSAGE)  # This makes the user's persona.
    lessons = [{"message": f"{n} {THINGS[n % 7]}?", "reply": f"{OPENINGS[n % 8]} me too."} for n in range(count)]
    done = world.run("import", write_lessons(world.folder / "lessons.jsonl", lessons), "--persona", user.persona_name)
    assert done.returncode == 0, done.stderr


def assert_checkpoint_follows_the_log(world, models, user):
    world.wait_until_learned()
    caches = Caches(world.store.client, models.encoder_id, models.weights_id)
    persona = world.persona(user.persona_name)
    number = caches.latest(persona.id)
    assert number
    replayed = taught(models, [lesson for lesson in world.lessons(user.persona_name) if lesson.number <= number])
    stored = safetensors.torch.load(caches.checkpoint(persona.id, number))
    torch.testing.assert_close(stored, safetensors.torch.load(replayed.weights.dump()))
    return stored


def test_a_digit_on_telegram_changes_the_workers_weights_and_undo_changes_them_back(world, models):
    ada = world.telegram_user()
    before = ada.says(MESSAGE).candidates
    assert len(set(before)) == 5

    ada.says("5")

    [lesson] = world.lessons(ada.persona_name)
    assert (lesson.message, lesson.reply) == (MESSAGE, before[4])
    assert ada.asks(MESSAGE).candidates == offer(taught(models, [lesson])) != before
    assert world.telegram_user().says(MESSAGE).candidates == before

    ada.command("undo")

    assert ada.asks(MESSAGE).candidates == before


def test_a_pick_reaches_every_tensor_of_the_checkpoint(world, models):
    ada = world.telegram_user()
    teach_from_file(world, ada, WholeModel.save_every - 1)
    before = taught(models, world.lessons(ada.persona_name)).weights.tensors
    ada.asks(MESSAGE)
    ada.says("3")

    stored = assert_checkpoint_follows_the_log(world, models, ada)
    assert not any(torch.equal(stored[f"weights/{name}"], tensor) for name, tensor in before.items())

    ada.command("undo")

    assert ada.asks(MESSAGE).candidates == offer(taught(models, world.lessons(ada.persona_name)))


def test_two_new_workers_take_over_from_a_killed_one_and_count_each_lesson_once(world, models):
    ada = world.telegram_user()
    teach_from_file(world, ada, WholeModel.save_every + 10)
    before = ada.asks(MESSAGE).candidates
    world.processes[-1].kill()
    world.start("worker", "worker")

    assert ada.asks(MESSAGE).candidates == before

    for thing in THINGS:
        ada.teaches(f"And {thing}?", f"Oh, {thing} forever!")
        assert ada.asks(MESSAGE).candidates == offer(taught(models, world.lessons(ada.persona_name)))
    teach_from_file(world, ada, WholeModel.save_every)
    assert_checkpoint_follows_the_log(world, models, ada)
