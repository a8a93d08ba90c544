import random
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy

from core.errors import TuteeError
from core.formats import dialogue
from core.model.backbones.protocol import Prompt
from core.model.seq2seq import phase, softmax
from core.model.seq2seq.batches import batches, perplexity, summed_loss
from core.model.seq2seq.corpus import split, tokenize
from core.model.seq2seq.lstm import LstmBackbone
from core.model.seq2seq.trainer import Trainer
from tests.core.model.seq2seq.corpora import conversations, cornell_files, write_zip
from tutee.commands.train import train

CPU = torch.device("cpu")
TOKENS = st.lists(st.integers(0, 9), min_size=1, max_size=6)


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.fixture
def quick(tmp_path):
    """Trains a still smaller model, for at most as long as asked."""
    corpus = write_zip(tmp_path / "small.zip", cornell_files(conversations(30)))

    def run(name, **options):
        train(corpus, out=tmp_path / name, **{"units": 8, "batch_size": 16} | options)
        return tmp_path / name

    return run


@given(st.lists(st.tuples(TOKENS, TOKENS), max_size=40), st.integers(1, 8))
def test_an_epoch_holds_each_pair_once_and_pads_no_message(pairs, size):
    epoch = batches(pairs, size, random.Random(0))

    assert sorted(pair for batch in epoch for pair in batch) == sorted(pairs)
    assert all(len(batch) <= size and len({len(message) for message, _ in batch}) == 1 for batch in epoch)


def test_a_batch_has_the_loss_and_gradients_of_its_pairs_in_chat(seq2seq, monkeypatch):
    monkeypatch.setattr(softmax, "CPU_CHUNK", 4)
    model = LstmBackbone.load(seq2seq, CPU)
    texts = {"Do you like tea?": "Yes.", "Do you like rain?": "Well, I like snow and 猫."}
    plain = 0
    for message, reply in texts.items():
        tokens = torch.tensor([model.end, *model.encode(reply)])
        plain += cross_entropy(model.prefill(Prompt(message)).feed(tokens[None, :-1])[0], tokens[1:], reduction="sum")
    batched = summed_loss(model, [(model.encode_message(m), model.encode(r)) for m, r in texts.items()], torch.float32)

    torch.testing.assert_close(batched, plain)
    gradients = [torch.autograd.grad(loss / 3, list(model.network.parameters())) for loss in (batched, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_each_phase_is_kept_and_is_best_on_its_own_data(seq2seq, corpus, chat_file):
    models = [LstmBackbone.load(seq2seq / name, CPU) for name in ("sl1", "sl2")]
    (films_1, films_2), (chat_1, chat_2) = (
        [perplexity(model, tokenize(model, split(dialogue.read(path), 0)[1])) for model in models]
        for path in (corpus, chat_file)
    )

    assert films_1 < min(films_2, 3)
    assert chat_2 < chat_1 / 2
    assert weights(seq2seq) == weights(seq2seq / "sl2")


def test_phase_two_starts_from_phase_one(seq2seq, corpus, chat_file, tmp_path, capsys):
    shutil.copytree(seq2seq / "sl1", tmp_path / "sl1")
    train(corpus, chat_file, tmp_path, minutes=1e-9, batch_size=32, units=32)
    first, second = (LstmBackbone.load(tmp_path / name, CPU).network.state_dict() for name in ("sl1", "sl2"))

    assert weights(seq2seq / "sl1") == weights(tmp_path / "sl1") != weights(tmp_path / "sl2")
    torch.testing.assert_close(first, second, atol=0.01, rtol=0)
    shown = capsys.readouterr().out
    assert shown.index("validation stopped improving") < shown.index("SL2") < shown.index("time is up")


def test_an_interrupted_run_resumes_to_the_same_weights(quick, monkeypatch):
    monkeypatch.setattr(phase, "MIN_GAIN", 0.5)
    whole, other_seed = quick("whole"), quick("other", seed=1)
    monkeypatch.setattr(phase, "SAVE_SECONDS", 0)
    step, numbers = Trainer.step, []

    def interrupt_once(trainer, batch, number, rate):
        step(trainer, batch, number, rate)
        numbers.append(number)
        if len(numbers) == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(Trainer, "step", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        quick("resumed")

    assert weights(quick("resumed")) == weights(whole) != weights(other_seed)
    assert numbers[5:9] == [5, 6, 6, 7]


def test_more_minutes_go_on_where_time_ran_out(quick, monkeypatch):
    monkeypatch.setattr(phase, "MIN_GAIN", 0.5)
    assert phase.saved_progress(quick("model", minutes=1e-9) / "sl1").steps == 1
    assert phase.saved_progress(quick("model", minutes=1e-9) / "sl1").steps == 1
    assert weights(quick("model")) == weights(quick("whole"))


def test_a_folder_with_other_contents_is_left_alone(quick, tmp_path):
    before = weights(quick("model", minutes=1e-9))
    with pytest.raises(TuteeError, match="a run with another corpus"):
        quick("model", seed=1)
    with pytest.raises(TuteeError, match="holds other files"):
        quick(".")
    with pytest.raises(TuteeError, match="cannot be written"):
        quick("small.zip")
    assert weights(tmp_path / "model") == before


@pytest.mark.parametrize("minutes", [0, -1, float("nan"), float("inf")])
def test_impossible_minutes_are_refused(quick, minutes):
    with pytest.raises(TuteeError, match="--minutes"):
        quick("model", minutes=minutes)
