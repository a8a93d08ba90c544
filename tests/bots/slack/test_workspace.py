"""The app's manifest and scopes, its connection, and who counts as a member of the workspace."""

import json

import pytest

from bots.slack import blocks, scopes
from bots.slack.bot import tls_context
from tests.fakes import slack
from tests.fakes.server import wait_for

RELEASED_SCOPES = set(scopes.NEEDED) - {"channels:read"}  # those of the first manifest
ADVICE = "lacks the scope channels:read"


def test_the_manifest_has_what_the_bot_uses_and_nothing_else():
    granted = slack.MANIFEST["oauth_config"]["scopes"]["bot"]
    used = {*slack.METHOD_SCOPES.values(), *slack.EVENT_SCOPES.values(), "commands"} - {None}
    assert sorted(granted) == sorted(used) == sorted(scopes.NEEDED)
    assert slack.MANIFEST["settings"]["event_subscriptions"]["bot_events"] == list(slack.EVENT_SCOPES)
    assert [each["callback_id"] for each in slack.MANIFEST["features"]["shortcuts"]] == [blocks.TEACH]


def test_an_app_with_the_first_manifest_works_and_its_owner_is_told_what_it_lacks(world):
    world.slack.scopes = RELEASED_SCOPES
    world.start("worker", "slack")
    ada, bob = world.slack_user(channel="C1", is_admin=True), world.slack_user(channel="C1")
    ada.writes(ada.command("Lunch?"), "At noon")
    assert "At noon" in bob.mentions("Lunch?")

    status = world.run("status")
    inbox = world.slack.acknowledgement(world.slack.deliver(world.slack.command(ada.id, "C1", "inbox")))
    assert status.returncode == 0
    assert all(ADVICE in text for text in (status.stdout, world.logs(), inbox["text"], json.dumps(ada.home())))
    assert ADVICE not in json.dumps(bob.home())

    world.slack.scopes = set(scopes.NEEDED)  # the app is reinstalled
    world.slack_user().command("help")
    assert world.store.app.health.report(["slack"]).advice == []


def test_status_fails_while_the_socket_is_down(world):
    world.start("slack")
    assert wait_for(lambda: world.store.app.health.report(["slack"]).bots)
    world.slack.refuses_sockets = True
    world.slack.drop_sockets()
    wait_for(lambda: world.store.app.health.report(["slack"]).bot_faults)
    status = world.run("status", "--role", "slack")
    assert status.returncode == 1 and "socket is down" in status.stdout
    world.slack.refuses_sockets = False
    wait_for(lambda: world.store.app.health.report(["slack"]).bots)


def test_certificates_are_there_when_the_system_has_none(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    assert tls_context().cert_store_stats()["x509_ca"] > 50


@pytest.mark.parametrize(("organisation", "is_member"), [(slack.ORGANISATION, True), ("E2", False)])
def test_someone_from_a_sibling_workspace_is_a_member_but_no_admin(team, live, organisation, is_member):
    in_grid = {"enterprise_id": organisation, "teams": ["T2"]}
    eve = live.slack_user(channel=team[0].channel, team_id="T2", enterprise_user=in_grid, is_admin=True)
    assert bool(eve.command("Lunch?").candidates) == is_member
    assert "Only the owners" in eve.command("persona lock")


def test_the_workspaces_persona_is_called_team_and_not_team_team(live):
    live.slack_user(channel=f"C{live.new_id()}").command("persona")
    ada = live.slack_user()
    assert "team/team" not in ada.command("persona").text + json.dumps(ada.home())
    for name in ("team", "team/team"):
        assert '"team"' in ada.command(f"persona {name}")
    ada.command("persona new team")  # only now would the short name stand for two
    assert "team/team" in ada.command("persona")
