"""The choice of a device and of threads. No test here needs a GPU."""

import copy

import pytest
import torch

from core.errors import TuteeError
from core.model import device
from core.model.device import choose_device, usable_cores
from core.model.seq2seq.lstm import Seq2Seq
from core.settings import Settings


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's card works")
def test_a_card_that_is_counted_but_does_not_work_is_passed_over_or_named(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert choose_device("auto") == torch.device("cpu") and "runs on the CPU" in caplog.text
    with pytest.raises(TuteeError, match=r"cannot use cuda.*TUTEE_DEVICE"):
        choose_device("cuda")


def test_threads_stay_within_a_containers_quota(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 64)
    monkeypatch.setattr(device, "cpu_count", lambda: 3)
    assert usable_cores.__wrapped__() == 3


def test_a_copy_of_the_seq2seq_flattens_its_own_lstms(monkeypatch):
    network, flattened = Seq2Seq(10, 4), []
    monkeypatch.setattr(torch.nn.LSTM, "flatten_parameters", lambda lstm: flattened.append(lstm))
    own = copy.deepcopy(network)
    assert flattened == [own.encoder, own.decoder]


@pytest.mark.parametrize(
    ("name", "model"),
    [("small", "SmolLM2-360M-Instruct"), ("Medium", "SmolLM2-1.7B-Instruct"), ("large", "SmolLM3-3B")],
)
def test_a_size_names_a_model_and_a_folder_of_that_name_stays_a_folder(name, model):
    assert Settings(_env_file=None, model=name).model == f"HuggingFaceTB/{model}"
    assert Settings(_env_file=None, model=f"./{name}").model == f"./{name}"
