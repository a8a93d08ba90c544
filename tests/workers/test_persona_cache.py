"""Which personas a worker keeps in memory."""

import gc
import math
import weakref

import pytest

from core.domain.lessons import Lesson, Turn
from core.domain.personas import Persona
from tests.support.chats import ChatUser
from workers.personas import cached_persona, persona_cache
from workers.personas.cached_persona import CachedPersona
from workers.personas.persona_cache import PersonaCache

LARGE = 200_000 * 5000  # the bytes of 200,000 lessons that were taught in chats


@pytest.fixture
def cache(services, models):
    return PersonaCache(models, services.caches(models.encoder_id, models.weights_id), lambda: None)


def use(cache, name, size=0):
    """Use a persona whose memory, once it is loaded, takes `size` bytes."""
    cached = cache.get(Persona(name, "owner", name))
    cached.remember = lambda *_: setattr(cached.model, "memory_bytes", size)
    cache.remember(cached, math.inf)
    return cached


def test_a_worker_holds_a_bounded_number_of_personas(cache, monkeypatch):
    monkeypatch.setattr(persona_cache, "MAX_PERSONAS", 2)
    first, _, third = (use(cache, name) for name in "abc")
    assert use(cache, "c") is third and use(cache, "a") is not first


def test_newcomers_do_not_evict_large_personas(cache):
    large = {name: use(cache, name, LARGE) for name in "abc"}
    for number in range(2 * persona_cache.MAX_PERSONAS):
        use(cache, f"newcomer {number}", 10_000)
    assert all(use(cache, name, LARGE) is cached for name, cached in large.items())


def test_among_too_many_large_personas_the_one_that_was_idle_longest_goes(cache):
    large = {name: use(cache, name, LARGE) for name in "abcd"}
    assert [use(cache, name, LARGE) is large[name] for name in "dcba"] == [True, True, True, False]


def test_the_weights_of_all_personas_are_bounded_too(cache, monkeypatch):
    first = use(cache, "a")
    monkeypatch.setattr(persona_cache, "MAX_WEIGHT_BYTES", first.weight_bytes)
    second, _ = use(cache, "b"), use(cache, "c")
    assert use(cache, "b") is second and use(cache, "a") is not first


def test_the_size_of_a_memory_follows_its_lessons_and_their_length(store, cache):
    ada = ChatUser(store)

    def size():
        cache.remember(cached := cache.get(ada.persona), math.inf)
        return cached.model.memory_bytes

    ada.teaches("Hello", "good day")
    before = size()
    ada.teaches("Story?", "very " * 800)
    assert size() > 2 * before + 3900
    ada.says("/undo")
    assert size() == before


def test_forgetting_an_early_lesson_is_spread_over_slices(store, cache, monkeypatch):
    monkeypatch.setattr(cached_persona, "REWIND_AT_ONCE", 2)
    ada = ChatUser(store)
    for number in range(1, 7):
        ada.teaches(f"Question {number}", f"Answer {number}")
    cache.remember(cache.get(ada.persona), math.inf)
    ada.says("/forget 2")
    assert not cache.remember(cached := cache.get(ada.persona), deadline=0)
    assert [lesson.number for lesson in cached.model.memory.lessons] == [1, 2, 3, 4]
    ada.says("/forget 4")
    assert cache.remember(cache.get(ada.persona), math.inf)
    assert cached.model.memory.lessons == ada.lessons


def test_a_dropped_persona_is_freed_without_the_garbage_collector(store, services, models):
    lessons = [Lesson("you like tea", "yes we do"), Lesson("why?", "no idea", (Turn("you like tea", "yes we do"),))]
    persona = store.app.operator.import_lessons("faq", lessons).persona
    cached = CachedPersona(persona, models, services.caches(models.encoder_id, models.weights_id), lambda: None)
    gc.disable()
    try:
        cached.refresh(persona)
        cached.remember(math.inf)
        cached.train(cached.untrained(2), math.inf)
        cached.model.look_up("you like tea and coffee", ())
        cached.model.search("tea")
        cached.review_inbox({"id": "tea?"}, math.inf)
        parts = [weakref.ref(each) for each in (cached.model, cached.model.memory, cached.model.answers)]
        del cached
        assert [each() for each in parts] == [None] * 3
    finally:
        gc.enable()
