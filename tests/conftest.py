import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests.fakes.model_server import FakeModelServer
from tests.support.people import TerminalUser
from tests.support.stores import InspectedStore, MemoryStore
from tests.support.tiny import save_tiny_backbone, save_tiny_encoder
from tests.support.world import RedisServer, World

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Settings for the tiny models."""
    folder = tmp_path_factory.mktemp("models")
    model, encoder = save_tiny_backbone(folder / "backbone"), save_tiny_encoder(folder / "encoder")
    return {"model": str(model), "encoder": str(encoder), "max_tokens": 8, "threads": 1, "device": "cpu"}


@pytest.fixture
def folder():
    """Shorter than tmp_path, which can be too long for a Unix socket."""
    path = Path(tempfile.mkdtemp(prefix="tutee"))
    yield path
    shutil.rmtree(path, ignore_errors=True)


@pytest.fixture(scope="session")
def live(tmp_path_factory, tiny):
    """A worker and both bots, shared by the tests that break nothing. Each test brings its own people."""
    with World(tmp_path_factory.mktemp("live"), **tiny) as world:
        world.start("worker", "telegram", "slack")
        yield world
        assert "Traceback" not in world.logs()


@pytest.fixture(params=["terminal", "telegram", "slack"])
def ada(request, live):
    """A new person, on each platform in turn."""
    if request.param == "terminal":
        user = TerminalUser(live)
        yield user
        user.session.__exit__()
    else:
        yield live.telegram_user() if request.param == "telegram" else live.slack_user()


@pytest.fixture
def world(folder, tiny):
    """A Redis and the fake platforms for one test, with nothing started yet."""
    with World(folder, **tiny) as world:
        yield world


@pytest.fixture
def model_server():
    server = FakeModelServer()
    yield server
    server.close()
    assert not server.violations


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis"), "--appendonly", "no")
    yield server
    server.kill()


@pytest.fixture
def store(redis_server):
    """An empty store, with no bot or worker."""
    store = InspectedStore(redis_server.url)
    store.client.flushall()
    return store


@pytest.fixture
def memory():
    """An empty store in memory, for tests of the pure rules."""
    return MemoryStore()
