import pytest

from tests.support.helpdesks import Colleague, open_helpdesk


@pytest.fixture
def admin(memory):
    return open_helpdesk(memory)


@pytest.fixture
def bob(memory, admin):
    return Colleague(memory, "bob")


@pytest.fixture
def cy(memory, admin):
    return Colleague(memory, "cy")
