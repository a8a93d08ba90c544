"""A persona that is made in a private Slack channel belongs to that channel until it is shared."""

import json

import pytest


@pytest.fixture
def private(live):
    """Ada, in a private channel with a persona that has one lesson, and the persona's name."""
    name = f"secret{live.new_id()}"
    ada = live.slack_user(channel=f"C{live.new_id()}")
    live.slack.private.add(ada.channel)
    assert "Only this channel can see it" in ada.command(f"persona new {name}")
    ada.writes(ada.command("Who is leaving?"), "The quokka")
    return ada, name


def test_it_cannot_be_listed_used_or_read_from_outside(live, private):
    ada, name = private
    admin = live.slack_user(is_admin=True)
    for outsider in (admin, live.slack_user(channel=f"C{live.new_id()}", user_id=admin.id)):
        assert name not in outsider.command("persona")
        assert "no such persona" in outsider.command(f"persona {name}")
    assert name not in json.dumps(admin.home())
    assert "The quokka" in live.slack_user(channel=ada.channel).command("lessons")


def test_its_owner_opens_it_to_the_workspace_and_takes_that_back(live, private):
    ada, name = private
    bob = live.slack_user()
    assert "Only the owners" in live.slack_user(channel=ada.channel).command("persona share workspace")
    assert "whole workspace" in ada.command("persona share workspace")
    bob.command(f"persona {name}")
    assert "The quokka" in bob.command("lessons") and "The quokka" in json.dumps(bob.home())

    assert "belongs to this channel" in ada.command("persona unshare workspace")
    home = json.dumps(bob.home())
    assert name not in home and "The quokka" not in home
    assert "The quokka" not in bob.command("lessons")
    assert "The quokka" in ada.command("lessons")


def test_without_the_scope_to_ask_every_channel_counts_as_private(live, monkeypatch):
    monkeypatch.setattr(live.slack, "scopes", live.slack.scopes - {"channels:read"})
    name = f"secret{live.new_id()}"
    assert "Only this channel" in live.slack_user(channel=f"C{live.new_id()}").command(f"persona new {name}")
    assert name not in live.slack_user().command("persona")
    assert "lacks the scope channels:read" in live.logs()
