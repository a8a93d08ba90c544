"""The bots go on answering with broken text, a full store and errors that nobody foresaw."""

from types import SimpleNamespace

import pytest

from bots.delivery.sender import OutboxSender
from core.store import keys
from core.store.queues.outbox import Outbox
from tests.fakes.server import wait_for
from tests.support.chats import ChatUser


@pytest.fixture(params=["telegram", "slack"])
def bob(request, live):
    return live.telegram_user() if request.param == "telegram" else live.slack_user()


def test_half_a_surrogate_pair_is_answered_and_taught(bob):
    assert len(bob.says("Hello \ud83d").candidates) == 5
    assert "(learned)" in bob.says("\ude00 Hi")
    assert [(each.message, each.reply) for each in bob.world.lessons(bob.persona_name)] == [
        ("Hello \ufffd", "\ufffd Hi")
    ]


@pytest.mark.parametrize("lacks", ["memory", "disk"])
def test_a_full_store_is_named_and_can_be_emptied(bob, lacks):
    client = bob.world.store.client
    bob.teaches("Wifi?", "On the fridge")
    bob.world.wait_until_learned()
    bob.asks("Room?")
    try:
        if lacks == "memory":
            client.config_set("maxmemory", 1)
        else:
            client.set(keys.DISK_FULL, 1)
        assert lacks in bob.says("Upstairs")
        assert lacks in bob.attaches("faq.csv", b"Question,Answer\nLunch?,At noon\n")
        assert "has forgotten everything" in bob.command("forget all yes")
    finally:
        client.config_set("maxmemory", 0)
        client.delete(keys.DISK_FULL)
    assert bob.world.lessons(bob.persona_name) == []


def test_the_senders_unexpected_error_is_logged_and_the_message_is_still_sent(store, monkeypatch, caplog):
    def fail_once(*_):
        monkeypatch.undo()
        raise ZeroDivisionError

    ChatUser(store).says("/help")
    monkeypatch.setattr(Outbox, "next", fail_once)
    sent = []
    sender = OutboxSender(store.app, "slack", SimpleNamespace(send=sent.append))
    sender.start()
    try:
        wait_for(lambda: sent)
    finally:
        sender.stop()
    assert "ZeroDivisionError" in caplog.text and len(sent) == 1
