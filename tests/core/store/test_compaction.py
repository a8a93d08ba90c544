"""Forgotten text leaves the append-only file, and rewrites of that file are spaced."""

import pytest

from core.domain.lessons import Lesson
from core.store import keys
from core.store.maintenance import compaction
from tests.fakes.server import wait_for
from tests.support.chats import ChatUser
from tests.support.stores import InspectedStore
from tests.support.world import RedisServer


@pytest.fixture
def server(folder):
    server = RedisServer(folder, "--rdbcompression", "no", "--appendfsync", "everysec")
    yield server
    server.kill()


@pytest.fixture
def ada(server):
    ada = ChatUser(InspectedStore(server.url))
    ada.says("/persona new faq")
    ada.teaches("Wifi?", "On the fridge")
    return ada


def on_disk(server):
    return b"".join(path.read_bytes() for path in server.folder.rglob("*") if path.is_file())


def let_the_bot_idle(store):
    def is_done():
        store.run_tasks()
        return not store.client.exists(keys.COMPACT)

    wait_for(is_done)


@pytest.mark.parametrize("command", ["/forget 2", "/undo", "/forget all yes", "/persona delete faq yes"])
def test_forgotten_text_leaves_the_disk(server, ada, command):
    ada.teaches("Password?", "quokka-1234")
    wait_for(lambda: b"quokka" in on_disk(server))  # On a busy disk, Redis puts off a write for up to two seconds.
    ada.says(command)
    let_the_bot_idle(ada.store)
    wait_for(lambda: b"quokka" not in on_disk(server))  # Redis deletes the old file in the background


def test_a_rewrite_waits_for_the_pause_after_the_one_before(server, ada):
    store = ada.store
    ada.says("/undo")
    let_the_bot_idle(store)
    assert 0 < store.client.ttl(keys.COMPACT_PAUSE) <= 60

    ada.imports([Lesson("Password?", "quokka-1234")])
    wait_for(lambda: b"quokka" in on_disk(server))
    ada.says("/undo import")
    assert compaction.advance(store.client)
    assert not store.client.info("persistence")["aof_rewrite_in_progress"] and b"quokka" in on_disk(server)

    store.client.delete(keys.COMPACT_PAUSE)
    let_the_bot_idle(store)
    wait_for(lambda: b"quokka" not in on_disk(server))


def test_a_rewrite_that_a_crash_cut_short_is_made_again(server, ada):
    store = ada.store
    ada.teaches("Password?", "quokka-1234")
    ada.says("/undo")
    store.client.config_set("rdb-key-save-delay", 100_000)  # microseconds for each key, so that it cannot finish
    assert compaction.advance(store.client)
    store.client.shutdown(nosave=True)
    server.process.wait()
    server.start()
    store.client.delete(keys.COMPACT_PAUSE)
    let_the_bot_idle(store)
    wait_for(lambda: b"quokka" not in on_disk(server))
