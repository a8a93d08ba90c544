"""Real processes under faults, and what an operator sees of them."""

import json
import random
import signal
import subprocess
import time
import urllib.request

import pytest

from core.store import keys
from tests.fakes.server import wait_for
from tests.support.faults import audit
from tests.support.faults.chats import SlackChat
from tests.support.faults.run import fault_run
from tests.support.faults.saboteur import without_deduplication
from tests.support.faults.teacher import Entry, State, Teacher
from tests.support.world import RedisServer, free_port


def test_nothing_confirmed_is_lost_or_doubled_whatever_fails(world):
    # With this seed, the faults that take longest to get over come early, so that the run does not wait for them.
    report = fault_run(world, chats=8, lessons=120, faults=22, backups=3, workers=2, longest_pause=2, seed=90)
    assert report.problems == []
    assert report.counts["lessons"] >= 120 and len(report.faults) == 22
    assert all(report.counts[each] for each in ("reactions", "imports", "undos", "forgets", "backups", "lost replies"))
    assert report.counts["questions"] >= 2
    assert report.backbone == "CompiledBackbone"


def test_the_audit_notices_lessons_that_are_doubled_without_deduplication(world):
    bot, ada = world.start("worker", "slack"), world.slack_user()
    teacher = Teacher(SlackChat(ada, patience=180), random.Random(0))
    teacher.give(1)
    edits = [Entry("", text, "edit") for text in ("First", "Second")]
    commands = [world.slack.command(ada.id, ada.channel, f"edit 1 {edit.reply}") for edit in edits]
    teacher.states.append(State((*teacher.states[-1].log, *edits)))

    def problems_after_sending():
        for command in commands:
            ada.does(command)
        return list(audit.check_store(world.store, [teacher]))

    assert problems_after_sending() == problems_after_sending() == []
    bot.terminate()
    bot.wait(60)
    world.wait_until_ready(world.spawn("slack", without_deduplication("slack")))
    assert problems_after_sending() == [f"the log of {ada.persona_name} differs from what was confirmed in {edits}"]


def test_scaling_down_answers_each_waiting_message_once(world):
    *leaving, _ = [world.spawn("worker") for _ in range(3)]
    world.start("telegram")
    for process in world.processes:
        world.wait_until_ready(process)
    people = [world.telegram_user() for _ in range(30)]
    last = [person.sends(text="Hello") for person in people][-1]
    wait_for(lambda: world.telegram.bubbles)
    for worker in leaving:
        worker.terminate()
    assert [worker.wait(60) for worker in leaving] == [0, 0]
    wait_for(lambda: world.telegram.is_confirmed(last))
    world.wait_until_answered("telegram")
    assert [len(world.telegram.bubbles[str(person.chat)]) for person in people] == [1] * 30
    assert len(world.store.workers()) == 1


def test_a_killed_worker_restarts_at_once_with_its_lessons(world):
    worker = world.start("telegram", "worker")
    ada = world.telegram_user()
    ada.teaches("Capital of Germany?", "Berlin")
    worker.send_signal(signal.SIGKILL)
    world.start("worker")
    assert ada.says("Capital of Germany?").candidates[0] == "Berlin"


@pytest.mark.parametrize("command", ["worker", "chat"])
def test_other_learning_settings_than_a_live_workers_are_refused(live, command):
    result = live.run(command, learning_rate=0.5)
    assert result.returncode == 2 and "TUTEE_LEARNING_RATE unset, and here it is 0.5" in result.stderr


def test_data_in_a_newer_format_is_refused_untouched(world):
    world.store.client.set(keys.FORMAT, 3)
    assert "from a newer tutee" in world.run("chat").stderr
    assert world.store.client.keys() == [keys.FORMAT.encode()]


def test_a_worker_joins_over_tls(world, tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "cert.pem", free_port()
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([*request, *subject], check=True, capture_output=True)
    files = ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    server = RedisServer(tmp_path, "--tls-port", str(port), *files)
    try:
        world.start("worker", redis_url=f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}")
        assert "5. " in world.run("chat", input="Hello\n", redis_url=server.url).stdout
        assert not (world.folder / "data/worker.log").exists()  # so it was that worker which answered
    finally:
        server.kill()


def test_status_and_metrics_show_what_waits_and_what_was_done(world):
    ports = {role: free_port() for role in ("telegram", "worker")}
    world.start("telegram", metrics_port=ports["telegram"])
    world.telegram_user().sends(text="Hello")
    wait_for(world.store.work.depth)
    time.sleep(0.1)
    status = world.run("status", "--json")
    assert status.returncode == 1 and json.loads(status.stdout)["queue"]["oldest_wait"] > 0
    assert [world.run("status", "--role", role).returncode for role in ports] == [0, 1]

    world.start("worker", metrics_port=ports["worker"])
    world.wait_until_answered("telegram")
    assert world.run("status").stdout.endswith("Healthy.\n")
    pages = {role: urllib.request.urlopen(f"http://127.0.0.1:{port}").read().decode() for role, port in ports.items()}
    assert 'tutee_events_total{kind="said",platform="telegram"} 1.0' in pages["telegram"]
    assert 'tutee_task_seconds_count{kind="offer"} 1.0' in pages["worker"]
