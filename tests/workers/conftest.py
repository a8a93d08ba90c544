import pytest

from core.app.work.services import WorkerServices
from core.model.shared_models import SharedModels
from core.settings import Settings
from workers import tasks
from workers.watchdog import Watchdog


@pytest.fixture(scope="session")
def models(tiny):
    return SharedModels(Settings(_env_file=None, **tiny))


@pytest.fixture
def services(store):
    return WorkerServices(store)


@pytest.fixture
def new_worker(services, models):
    """Make workers that run in this process, and that try a failed task again without a pause."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "RETRY_PAUSES", {})
        yield lambda models=models: tasks.Tasks(services, models, Watchdog())
