import pytest

from core.model.shared_models import SharedModels
from core.settings import Settings


@pytest.fixture(scope="package")
def default_models():
    """The default backbone and encoders, loaded once for all the tests in this folder. Mark their users as slow."""
    return SharedModels(Settings(_env_file=None))
