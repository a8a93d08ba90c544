"""A Redis that someone else runs, which tutee may not be allowed to configure."""

import pytest
from redis.exceptions import ReadOnlyError

from benchmarks.null_worker import NullGenerator
from core.app.server import Server
from core.app.work.services import WorkerServices
from core.errors import TuteeError
from core.model.shared_models import Models
from core.settings import Settings
from core.store import keys
from core.store.connection import connect
from tests.support.chats import ChatUser
from tests.support.stores import InspectedStore
from tests.support.world import RedisServer, free_port
from tests.workers.helpers import offer_for
from workers.tasks import Tasks
from workers.watchdog import Watchdog

MANAGED = ("--appendonly", "no", "--rename-command", "CONFIG", "", "--rename-command", "BGREWRITEAOF", "")
UNSAFE = {"maxmemory-policy": "allkeys-lru", "appendonly": "no"}


@pytest.fixture
def start_redis(tmp_path):
    servers = []

    def start(*options):
        servers.append(RedisServer(tmp_path, *options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


def test_only_a_command_that_writes_configures_the_server(world):
    client, sheet = world.store.client, world.folder / "faq.csv"
    sheet.write_text("message,reply\nLunch?,Pizza\n")
    world.store.app.operator.find("faq", create=True)
    client.config_set(*(word for setting in UNSAFE.items() for word in setting))
    reading = [["export"], ["backup", "copy"], ["import", sheet, "--persona", "faq", "--dry-run"]]
    for command in (*reading, ["ask", "--persona", "faq", "Hello"]):
        assert (result := world.run(*command)).returncode == 0, result.stderr
    assert client.config_get(*UNSAFE) == UNSAFE
    assert "`appendonly yes`" in Server(world.redis.url).preview_preparing(may_lose_lessons=False)

    assert world.run("invite").returncode == 0
    assert client.config_get(*UNSAFE) == {"maxmemory-policy": "noeviction", "appendonly": "yes"}
    assert Server(world.redis.url).preview_preparing(may_lose_lessons=False) is None


def test_a_managed_server_works_once_its_risk_is_accepted(world, start_redis):
    world.settings["redis_url"] = start_redis(*MANAGED).url
    refused = world.run("chat")
    assert refused.returncode == 2 and "TUTEE_REDIS_MAY_LOSE_LESSONS=true" in refused.stderr

    chat = world.run("chat", input="Hello\nHi there\nhello\n", redis_may_lose_lessons=True)
    assert "1. Hi there   (taught)" in chat.stdout
    assert "run `tutee backup` regularly" in (world.folder / "data/tutee.log").read_text()
    assert "Hi there" in world.run("export").stdout


def test_accepting_the_risk_turns_no_append_only_file_on_and_none_is_written(start_redis, tmp_path):
    redis = start_redis("--appendonly", "no", "--maxmemory-policy", "volatile-lru")
    Server(redis.url).prepare(may_lose_lessons=True)
    ada = ChatUser(InspectedStore(redis.url))
    assert ada.store.client.config_get(*UNSAFE) == {"maxmemory-policy": "noeviction", "appendonly": "no"}
    ada.teaches("Lunch?", "Pizza")
    ada.says("/undo")
    ada.store.app.finish_forgetting()
    assert not ada.store.client.exists(keys.COMPACT) and not ada.store.client.info()["aof_rewrites"]


@pytest.mark.parametrize("method", [Server.prepare, Server.preview_preparing])
def test_a_server_that_evicts_is_refused_whatever_is_accepted(start_redis, method):
    redis = start_redis(*MANAGED, "--maxmemory-policy", "volatile-lru")
    with pytest.raises(TuteeError, match="maxmemory-policy noeviction"):
        method(Server(redis.url), may_lose_lessons=True)


@pytest.mark.parametrize("database", ["", "/1"])
def test_cluster_mode_is_refused_by_name(start_redis, database):
    redis = start_redis("--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    with pytest.raises(TuteeError, match="is in cluster mode"):
        Server(redis.url + database).check()


def test_a_replica_is_refused_and_a_client_leaves_a_server_that_becomes_one(start_redis):
    primary, redis = start_redis("--appendonly", "no"), start_redis("--appendonly", "no")
    client = connect(redis.url)
    connection = client.client_id()
    client.replicaof("127.0.0.1", primary.port)
    with pytest.raises(ReadOnlyError):
        client.set("key", 1)
    assert client.client_id() != connection
    with pytest.raises(TuteeError, match="is a replica"):
        Server(redis.url).prepare(may_lose_lessons=True)


def test_a_worker_drops_a_lesson_that_redis_has_lost_though_another_takes_its_number(start_redis, tiny):
    redis = start_redis("--appendonly", "no")
    ada = ChatUser(store := InspectedStore(redis.url))
    models = Models(Settings(_env_file=None, redis_may_lose_lessons=True, **tiny), NullGenerator(), [tiny["encoder"]])
    worker = Tasks(WorkerServices(store), models, Watchdog())
    ada.teaches("Hello", "Hi there")
    store.client.save()
    ada.teaches("Lunch?", "Pizza")
    assert offer_for(ada, "Lunch?", worker).candidates[0].text == "Pizza"

    redis.kill()
    redis.start()
    ada.teaches("Where is the train?", "Gone")
    assert offer_for(ada, "Where is the train?", worker).candidates[0].text == "Gone"
