import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import T5Config, T5ForConditionalGeneration

from core.domain.lessons import Candidate, Turn
from core.domain.text.plain import normalized
from core.errors import TuteeError
from core.model.backbones.protocol import Prompt
from core.model.seq2seq.lstm import LstmBackbone
from core.model.shared_models import SharedModels
from core.settings import Settings
from tests.support.tiny import tiny_tokenizer

MESSAGE = "Do you like tea?"


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("t5"), tiny_tokenizer()
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
    config = T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, eos_token_id=0, **sizes)
    model = T5ForConditionalGeneration(config)
    with torch.no_grad():  # so that it babbles in words, and does not repeat the token that it is fed
        model.lm_head.weight[1:257] = 0
        model.decoder.final_layer_norm.weight[::2] = -1
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(params=["seq2seq", "t5"])
def model(request):
    return request.getfixturevalue(request.param)


def load(folder, **options):
    return SharedModels(Settings(**{"model": str(folder), "learning": "paper", "max_tokens": 12} | options))


@pytest.fixture(scope="module")
def lstm(seq2seq):
    return LstmBackbone.load(seq2seq, torch.device("cpu"))


@given(text=st.text(max_size=40))
def test_the_seq2seq_can_spell_any_text(lstm, text):
    *tokens, end = lstm.encode(text)

    assert lstm.decode([*tokens, end]) == " ".join(text.split())
    assert lstm.ends[end] and not lstm.ends[tokens].any()


@torch.no_grad()
def test_a_reply_scores_the_same_fed_whole_or_forked_midway(model):
    backbone = load(model).backbone
    prompt = backbone.prefill(Prompt(MESSAGE, (Turn("Hi.", "Hello."),), description="A pirate."))
    tokens = torch.tensor([[prompt.start, *backbone.encode("Yes, I like tea.")]])
    whole = prompt.fork(1).feed(tokens)
    prompt.feed(tokens[:, :2])

    torch.testing.assert_close(prompt.fork(3).feed(tokens[:, 2:].repeat(3, 1))[2], whole[0, 2:], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("message", [MESSAGE, "🙂", " ", "tea " * 1000])
def test_any_message_gets_five_different_candidates(model, message):
    assert len({normalized(candidate.text) for candidate in load(model).new_persona().propose(message)}) == 5


def test_the_seq2seq_learns_in_training_mode_which_cudnn_needs(seq2seq):
    assert all(module.training for module in load(seq2seq).weights().backbone.network.modules())


def test_a_paper_lesson_is_one_adam_step_on_all_of_one_personas_weights(seq2seq):
    shared = load(seq2seq, learning_rate=0.005)
    persona_model = shared.new_persona()
    persona_model.teach(MESSAGE, "Oh, me too.")

    assert persona_model.memory is None
    for name, before in shared.backbone.network.named_parameters():
        # Adam's first step moves a weight by the learning rate, whatever its gradient.
        assert (persona_model.weights.tensors[name] - before).abs().max().item() == pytest.approx(0.005, rel=0.01)


def test_paper_lessons_teach_a_word_and_an_emoji_that_the_corpus_lacks(seq2seq):
    persona_model = load(seq2seq, learning_rate=0.02, max_tokens=20).new_persona()
    for _ in range(40):
        persona_model.teach(MESSAGE, "Grüß 🦜")

    assert persona_model.propose(MESSAGE, [Turn(MESSAGE, "Grüß 🦜")])[0] == Candidate("Grüß 🦜")


def test_voice_learning_recalls_a_lesson_and_makes_its_reply_likelier(model, tiny):
    reply = "NO, 100%"  # An untrained model sees little difference between an ordinary reply and the plain turns.
    persona_model = load(model, learning="voice", encoder=tiny["encoder"]).new_persona()
    before = persona_model.loss(Prompt(MESSAGE), reply).item()
    for _ in range(5):
        persona_model.teach(MESSAGE, reply)

    assert persona_model.propose(MESSAGE)[0] == Candidate(reply, taught=True, answer=1)
    assert persona_model.loss(Prompt(MESSAGE), reply).item() < before


@pytest.mark.parametrize("piece", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_broken_folder_names_the_piece(seq2seq, tmp_path, piece):
    broken = shutil.copytree(seq2seq, tmp_path / "model")
    (broken / piece).write_bytes((broken / piece).read_bytes()[:20])
    with pytest.raises(TuteeError, match=piece):
        load(broken)
    (broken / piece).unlink()
    with pytest.raises(TuteeError, match=f"lacks .*{piece}"):
        load(broken)
