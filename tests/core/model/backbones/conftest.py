import pytest
import torch


@pytest.fixture(autouse=True)
def one_thread():
    """On a busy machine, torch's threads make these tiny models a hundred times as slow."""
    torch.set_num_threads(1)
