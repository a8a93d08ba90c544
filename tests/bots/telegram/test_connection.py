"""Proxies, self-hosted servers and conflicts between the bot and Telegram."""

from urllib.parse import urlsplit

from tests.fakes.server import wait_for
from tests.fakes.socks import socks_proxy


def test_it_connects_through_a_socks_proxy(world):
    port = urlsplit(world.telegram.url).port
    with socks_proxy(port) as (address, asked_for):
        world.wait_until_ready(world.spawn("telegram", env=world.environment() | {"ALL_PROXY": address}))
        assert "/undo" in world.telegram_user().command("help")
        assert set(asked_for) == {port}


def test_a_proxy_of_an_unknown_kind_is_named_without_its_password(world):
    bot = world.spawn("telegram", env=world.environment() | {"ALL_PROXY": "socks://ada:hunter2@127.0.0.1:1"})
    assert bot.wait() == 2
    assert "socks5://" in world.logs() and "hunter2" not in world.logs()


def test_a_self_hosted_server_that_serves_no_files_is_named_as_the_cause(live, monkeypatch):
    monkeypatch.setattr(live.telegram, "is_self_hosted", True)
    told = live.telegram_user().attaches("faq.csv", b"Question,Answer\nLunch?,At noon\n")
    assert "does not hand files over" in told and "Please send it again" not in told


def test_status_fails_while_every_poll_conflicts(world):
    world.telegram.has_other_poller = True
    world.start("telegram")
    wait_for(lambda: world.store.app.health.report(["telegram"]).bot_faults)
    status = world.run("status", "--role", "telegram")
    assert status.returncode == 1
    assert all("another program polls" in text and "a webhook" in text for text in (status.stdout, world.logs()))

    world.telegram.has_other_poller = False
    world.telegram_user().command("help")
    assert world.run("status", "--role", "telegram").returncode == 0
