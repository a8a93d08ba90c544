import pytest

from core.app.work.services import WorkerServices
from core.model.shared_models import SharedModels
from core.settings import Settings
from core.store.queues import leases
from workers import learning, reviewing, tasks
from workers.offers import answering, server_offers
from workers.personas import persona_cache
from workers.watchdog import Watchdog


@pytest.fixture(scope="session")
def models(tiny):
    return SharedModels(Settings(_env_file=None, **tiny))


@pytest.fixture(autouse=True)
def time_to_spare(monkeypatch):
    """Keep the machine's speed from deciding where a task stops. A test of running out of time sets a limit of 0."""
    for task in (answering, learning, reviewing):
        monkeypatch.setattr(task, "SLICE_SECONDS", 600)
    monkeypatch.setattr(persona_cache, "MOMENT_SECONDS", 600)
    monkeypatch.setattr(server_offers, "TAUGHT_SECONDS", 600)
    monkeypatch.setattr(leases, "LEASE_SECONDS", 600)  # A worker in this process has no heartbeat to extend them.


@pytest.fixture
def services(store):
    return WorkerServices(store)


@pytest.fixture
def new_worker(services, models):
    """Make workers that run in this process, and that try a failed task again without a pause."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "RETRY_PAUSES", {})
        yield lambda models=models: tasks.Tasks(services, models, Watchdog())
