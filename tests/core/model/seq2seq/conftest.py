import pytest
import torch

from tests.core.model.seq2seq.corpora import conversations, cornell_files, write_chat, write_zip
from tutee.commands.train import train


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """On a busy machine, threads make models this small many times slower."""
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_zip(tmp_path_factory.mktemp("corpus") / "cornell.zip", cornell_files(conversations()))


@pytest.fixture(scope="session")
def chat_file(tmp_path_factory):
    return write_chat(tmp_path_factory.mktemp("chat") / "chat.jsonl")


@pytest.fixture(scope="session")
def seq2seq(tmp_path_factory, corpus, chat_file):
    """A tiny Seq2Seq, trained through both phases."""
    out = tmp_path_factory.mktemp("seq2seq")
    train(corpus, chat_file, out, batch_size=32, units=32)
    return out
